"""Reads what `compare` and `history add` take: a capture or a results CSV."""

from collections.abc import Callable
from pathlib import Path

from nam_prof.history import results
from nam_prof.history.results import Result


def load_results(path: Path, warn: Callable[[str], None]) -> list[Result]:
    return results.read(path)
