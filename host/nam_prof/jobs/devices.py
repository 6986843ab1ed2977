"""Finds what is plugged in."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from nam_prof.errors import Error
from nam_prof.targets import probe
from nam_prof.targets.dfu import DfuDevice, dfu_devices
from nam_prof.targets.serial_port import Port, serial_ports

_Found = TypeVar("_Found")


@dataclass(frozen=True)
class Probe:
    id: str
    description: str


@dataclass(frozen=True)
class Devices:
    """A list is None where we could not look, and a warning says why."""

    ports: list[Port] | None
    probes: list[Probe] | None
    dfu: list[DfuDevice] | None
    warnings: list[str]


def find_devices() -> Devices:
    """Nothing is opened for longer than it takes to read its name, and no board is reset."""
    warnings: list[str] = []

    def look(find: Callable[[], list[_Found]]) -> list[_Found] | None:
        try:
            return find()
        except Error as error:
            warnings.append(str(error))
            return None

    return Devices(look(serial_ports), look(_probes), look(dfu_devices), warnings)


def _probes() -> list[Probe]:
    return [Probe(each.unique_id, each.description) for each in probe.connected_probes()]
