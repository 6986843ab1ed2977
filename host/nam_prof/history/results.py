"""The results CSV: a row for each metric of each benchmark. docs/history.md gives the columns.

A fork controls every byte of its results, so the reader bounds all that it takes in.
"""

import csv
import hashlib
import io
import re
import statistics
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from nam_prof.errors import Error
from nam_prof.history.atomic import write_atomically
from nam_prof.history.cells import Table
from nam_prof.text import printable, spreadsheet

MAX_BYTES = 8_000_000
MAX_ROWS = 20_000
MAX_NAME_CHARS = 200
MAX_MAGNITUDE = 1e30

# What a capture's rows are called.
BLOCK = "(whole block)"  # the benchmark that holds the block time
WITH_NESTED = "runtime with nested"  # the metric of each layer
PER_CALL = "runtime per call"  # the metric of each category, in firmware with no blocks

_FORMULA_GUARD = re.compile(r"^['\s]+(?=[=+\-@])")


class Key(NamedTuple):
    """What makes rows of different commits the same measurement."""

    target: str
    suite: str
    test: str = ""
    parameters: str = ""
    metric: str = ""

    @property
    def benchmark(self) -> str:
        return f"{self.test}[{self.parameters}]" if self.parameters else self.test

    @property
    def of_suite(self) -> "Key":
        """The key that stands for the whole suite."""
        return Key(self.target, self.suite)


# The suite of a file that had no rows, and so could not name its own.
UNNAMED_SUITE = Key("", "")


class Result(NamedTuple):
    """One row. With no metric, it says only that its suite ran."""

    commit: str = ""
    date: str = ""  # ISO 8601
    target: str = ""
    suite: str = ""
    test: str = ""
    parameters: str = ""
    metric: str = ""
    unit: str = ""
    clock_hz: int = 0  # 0 where it is unknown, or has no bearing on the metric
    samples: int = 0
    mean: float = 0.0
    median: float = 0.0
    min: float = 0.0
    max: float = 0.0
    deviation: float = 0.0

    @property
    def key(self) -> Key:
        return Key(self.target, self.suite, self.test, self.parameters, self.metric)

    @property
    def scale(self) -> str:
        """The unit and the clock rate. Rows can be compared only where this is equal."""
        if self.clock_hz and self.unit != "ns":
            return f"{self.unit} at {self.clock_hz / 1e6:.9g} MHz"
        return self.unit

    def with_samples(self, samples: Sequence[float]) -> "Result":
        """This row, with the statistics of one or more samples."""
        values = [float(sample) for sample in samples]
        if not values or not all(abs(value) <= MAX_MAGNITUDE for value in values):
            raise Error(f"the metric {self.metric!r} needs one or more samples, all finite.")
        return self._replace(
            samples=len(values),
            mean=statistics.mean(values),
            median=statistics.median(values),
            min=min(values),
            max=max(values),
            deviation=statistics.stdev(values) if len(values) > 1 else 0.0,
        )


COLUMNS = Result._fields
_TEXTS, _NUMBERS = COLUMNS[:8], COLUMNS[8:]


@lru_cache(maxsize=4096)
def tidy(name: str) -> str:
    """A name as it is kept: printable, and cut to length without merging it with another."""
    name = printable(name.strip())
    # Cut first: normalising takes quadratic time on a long run of accents.
    head, rest = name[: 4 * MAX_NAME_CHARS], name[4 * MAX_NAME_CHARS :]
    head = _FORMULA_GUARD.sub("", unicodedata.normalize("NFC", head))
    if len(head) <= MAX_NAME_CHARS and not rest:
        return head
    digest = hashlib.sha256((head + rest).encode()).hexdigest()
    return f"{head[: MAX_NAME_CHARS - 9]}…{digest[:8]}"


def to_csv(results: Iterable[Result]) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(COLUMNS)
    for result in results:
        texts = (spreadsheet(tidy(getattr(result, column))) for column in _TEXTS)
        writer.writerow([*texts, *(f"{getattr(result, column):.12g}" for column in _NUMBERS)])
    return out.getvalue()


def from_csv(data: bytes) -> list[Result]:
    """The rows of a results CSV. An Error gives the cause only, for the caller to complete."""
    if len(data) > MAX_BYTES:
        raise Error(f"it is over {MAX_BYTES // 1_000_000} MB")
    table = Table(data, COLUMNS, MAX_ROWS)
    texts = zip(*(map(tidy, table.text(column)) for column in _TEXTS), strict=True)
    numbers = zip(*table.numbers(_NUMBERS), strict=True)
    results = []
    seen: dict[Key, int] = {}
    for line, names, values in zip(table.line_numbers, texts, numbers, strict=True):
        if not all(abs(value) <= MAX_MAGNITUDE for value in values):
            raise Error(f"line {line} has a number that is not finite, or is absurdly large")
        result = Result._make((*names, round(values[0]), round(values[1]), *values[2:]))
        if fault := _fault(result):
            raise Error(f"line {line} has {fault}")
        if seen.setdefault(result.key, line) != line:
            raise Error(f"lines {seen[result.key]} and {line} give the same benchmark and metric")
        results.append(result)
    return results


def _fault(result: Result) -> str | None:
    if min(result.clock_hz, result.samples, result.deviation) < 0:
        return "a negative clock_hz, samples or deviation"
    if result.min > result.max:
        return "a min above its max"
    if bool(result.metric) != bool(result.samples):
        return "a metric with no samples" if result.metric else "samples with no metric"
    if result.metric and not result.test:
        return "a metric with no test"
    return None


def write(path: Path, results: Iterable[Result]) -> None:
    write_atomically(path, to_csv(results))


def read(path: Path) -> list[Result]:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    try:
        return from_csv(data)
    except Error as error:
        raise Error(
            f"cannot read results from {path}: {error}. Give the file as it was written, "
            "or mend it and save it as UTF-8 CSV with plain numbers."
        ) from error
