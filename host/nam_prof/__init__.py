"""A profiler for real-time firmware on Cortex-M7. The names here are the whole public API."""

from importlib import import_module
from typing import TYPE_CHECKING

from nam_prof.errors import Error

if TYPE_CHECKING:
    from nam_prof.jobs.capture import capture
    from nam_prof.jobs.compare import compare
    from nam_prof.jobs.device import Device, connect
    from nam_prof.jobs.flash import flash
    from nam_prof.jobs.load import load
    from nam_prof.jobs.memory import estimate_memory
    from nam_prof.jobs.overhead import overhead
    from nam_prof.profile import Profile

__all__ = [
    "Device",
    "Error",
    "Profile",
    "capture",
    "compare",
    "connect",
    "estimate_memory",
    "flash",
    "load",
    "overhead",
]

# Imported on first use: numpy alone would triple the time of `nam-prof --help`.
_HOMES = {
    "Device": "jobs.device",
    "Profile": "profile",
    "capture": "jobs.capture",
    "compare": "jobs.compare",
    "connect": "jobs.device",
    "estimate_memory": "jobs.memory",
    "flash": "jobs.flash",
    "load": "jobs.load",
    "overhead": "jobs.overhead",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
