"""Runs the command line, and checks what every failure must look like."""

import json
import subprocess
import sys
from dataclasses import dataclass

from click.testing import CliRunner

from nam_prof.cli import main

COMMAND = [sys.executable, "-m", "nam_prof"]


@dataclass(frozen=True)
class Outcome:
    status: int
    stdout: str
    stderr: str

    def json(self, status=0):
        assert self.status == status, self.stderr
        return json.loads(self.stdout)

    def error(self):
        """The one line of a refusal."""
        assert self.status == 2, (self.status, self.stdout, self.stderr)
        assert "Traceback" not in self.stderr
        lines = self.stderr.splitlines()
        assert [line for line in lines if line.startswith("error: ")] == lines[-1:], self.stderr
        return lines[-1]


def nam_prof(*arguments):
    """In this process: quick, and open to monkeypatching."""
    with CliRunner().isolation() as (stdout, stderr, _):
        status = main.run([str(argument) for argument in arguments])
        sys.stdout.flush()
        sys.stderr.flush()
        return Outcome(status, stdout.getvalue().decode(), stderr.getvalue().decode())


def nam_prof_process(*arguments, timeout=120, **options):
    """In a process of its own, as a user runs it."""
    command = [*COMMAND, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)
    return Outcome(done.returncode, done.stdout, done.stderr)
