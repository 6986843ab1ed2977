"""Builds test firmware with the library, as a user's project would."""

import hashlib
import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from nam_prof import sdk

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests" / "firmware"
BOARDS = sdk.FIRMWARE / "boards"
GATE = "-DNAM_PROFILING"

CPUS = {
    "m7": ["-mcpu=cortex-m7", "-mfloat-abi=hard", "-mfpu=fpv5-d16"],
    "m7-soft": ["-mcpu=cortex-m7", "-mfloat-abi=soft"],
    "m4": ["-mcpu=cortex-m4", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"],
    "m33": ["-mcpu=cortex-m33", "-mfloat-abi=hard", "-mfpu=fpv5-sp-d16"],
}
WARNINGS = ["-Wall", "-Wextra", "-Wshadow", "-Werror"]


def run_tool(*command):
    done = subprocess.run(
        [str(part) for part in command], capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, f"{' '.join(map(str, command))}\n{done.stdout}{done.stderr}"
    return done.stdout


@cache
def _workspace():
    return tempfile.TemporaryDirectory(prefix="nam-prof-tests-")


def _output(suffix, *key):
    name = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
    return Path(_workspace().name) / f"{name}{suffix}"


@cache
def _object(compiler, source, flags):
    language = ["-std=gnu++17"] if source.suffix == ".cpp" else ["-std=c99"]
    path = _output(".o", compiler, source, flags)
    run_tool(compiler, *language, *WARNINGS, *flags, "-c", source, "-o", path)
    return path


def _driver(sources, c, cxx):
    return cxx if any(source.suffix == ".cpp" for source in sources) else c


@cache
def firmware(*sources, flags=(GATE,), clock="qemu", board="mps2_an500", cpu="m7", link=()):
    """An ELF from files under tests/firmware (or absolute paths), the library and a board.

    `flags` follow the defaults, so they can override them. Equal calls share one build.
    """
    own = [FIXTURES / source for source in sources]
    machine = ["-mthumb", *CPUS[cpu]]
    options = (
        *machine,
        *("-O2", "-g", "-ffunction-sections", "-fdata-sections"),
        *sdk.cflags(clock),
        *(f"-I{folder}" for folder in (BOARDS, BOARDS / board, FIXTURES)),
        *flags,
    )
    files = [*own, BOARDS / "startup.c", *sorted((BOARDS / board).glob("*.c"))]
    files += sdk.sources(clock)
    objects = [_object("arm-none-eabi-gcc", file, options) for file in files]
    path = _output(f"-{own[0].stem}.elf", sources, options, link)
    run_tool(
        _driver(own, "arm-none-eabi-gcc", "arm-none-eabi-g++"),
        *options,
        *objects,
        *("-nostartfiles", "--specs=nosys.specs", "-Wl,--gc-sections"),
        *(f"-L{sdk.LINKER}", f"-T{board}.ld", "-lm", *link, "-o", path),
    )
    return path


@cache
def desktop(*sources, flags=(GATE,), compiler="gcc"):
    """A program for this computer, on the desktop clock."""
    own = [FIXTURES / source for source in sources]
    options = ("-O2", "-g", *sdk.cflags("desktop"), f"-I{FIXTURES}", *flags)
    objects = [_object(compiler, file, options) for file in (*own, *sdk.sources("desktop"))]
    path = _output(f"-{own[0].stem}{'.exe' if os.name == 'nt' else ''}", sources, options, compiler)
    cxx = {"gcc": "g++", "clang": "clang++"}[compiler]
    run_tool(_driver(own, compiler, cxx), *options, *objects, "-lm", "-o", path)
    return path
