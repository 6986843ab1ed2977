"""What all commands share: results go to standard output, the rest to standard error."""

import json
from pathlib import Path

import click
from rich.console import Console

from nam_prof.errors import Error
from nam_prof.text import printable

GATE_FAILED = 1

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def console(*, stderr: bool = False) -> Console:
    """A console that reads no markup in strings, and wraps only on a terminal."""
    result = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not result.is_terminal:
        result.width = max(result.width, 120)
    return result


def print_json(result: object) -> None:
    click.echo(json.dumps(result, indent=2, allow_nan=False))


def note(message: str) -> None:
    click.echo(printable(message), err=True)


def warn(message: str) -> None:
    note(f"warning: {message}")


def write_result(content: str | bytes, path: Path | None) -> None:
    """Write to the file that -o named, or else to standard output."""
    data = content.encode() if isinstance(content, str) else content
    if path is None:
        click.echo(data, nl=False)
        return
    try:
        path.write_bytes(data)
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror}. Give -o another path.") from error
    note(f"Wrote {path}")
