"""Runs STM32H7 firmware on Renode, with a USART on a pty."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

START_TIMEOUT_S = 180

# Renode has no DWT of its own. This one counts one per instruction, and as its timers tick at
# 250 MHz where the board's tick at 200, the 1 ms timer fires every 400,000 of them, as it should.
SCRIPT = """\
mach create
machine LoadPlatformDescription @{prefix}/share/renode-cli/platforms/cpus/stm32h743.repl
machine LoadPlatformDescriptionFromString \
"dwt: Miscellaneous.DWT @ sysbus 0xE0001000 {{ frequency: 500000000 }}"
logLevel 3
cpu PerformanceInMips 500
cpu MaximumBlockSize 1
sysbus LoadELF @{elf}
cpu VectorTableOffset 0x08000000
emulation CreateUartPtyTerminal "term" "{port}" true
connector Connect {usart} term
"""


def _prefix():
    if prefix := os.environ.get("RENODE_PREFIX"):
        return Path(prefix)
    if program := shutil.which("renode"):
        prefix = Path(program).parents[1]
        if (prefix / "share" / "renode-cli").is_dir():
            return prefix
    return pytest.skip("Renode is absent: install conda-forge's renode-cli, and set RENODE_PREFIX")


@dataclass(frozen=True)
class Renode:
    port: Path
    process: subprocess.Popen

    def start(self):
        """A pty loses what is sent before it is opened, so open `port` first."""
        self.process.stdin.write(b"start\n")
        self.process.stdin.flush()


@contextmanager
def renode(elf, folder, usart="usart3"):
    prefix, port, script, log = _prefix(), folder / "uart", folder / "run.resc", folder / "log"
    script.write_text(SCRIPT.format(prefix=prefix, elf=elf, port=port, usart=usart))
    settings = {
        "CONDA_PREFIX": prefix,
        "DOTNET_ROOT": prefix / "lib" / "dotnet",
        "XDG_CONFIG_HOME": folder,
        "TMPDIR": folder,
    }
    with (
        log.open("wb") as output,
        subprocess.Popen(
            # Without --console it listens on every network interface.
            [prefix / "bin" / "renode", "--disable-gui", "--console", "--plain", script],
            env=os.environ | {name: str(value) for name, value in settings.items()},
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as process,
    ):
        try:
            deadline = time.monotonic() + START_TIMEOUT_S
            while not port.exists():
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
            yield Renode(port, process)
        finally:
            process.kill()
