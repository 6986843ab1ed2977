"""Times `history check` on a year of history, against the csv module reading the same store."""

import csv
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

from nam_prof.history.results import Result
from nam_prof.history.store import Store

BENCHMARKS = 200
COMMITS = 1000
REPEATS = 5


def build_store(folder: Path) -> None:
    store, chance = Store(folder), random.Random(0)
    start = datetime(2026, 1, 1, tzinfo=UTC)
    for number in range(COMMITS):
        date = start + timedelta(days=365 * number / COMMITS)
        common = Result(f"{chance.getrandbits(160):040x}", date.isoformat(timespec="seconds"))
        common = common._replace(target="board", suite="dsp", metric="runtime", unit="cycles")
        rows = []
        for benchmark in range(BENCHMARKS):
            mean = 1000 * (benchmark + 1) * chance.uniform(0.99, 1.01)
            row = common._replace(
                test=f"tests/test_dsp.py::test_kernel_{benchmark // 4}",
                parameters=f"block={16 << benchmark % 4}",
                clock_hz=480_000_000,
                samples=5,
            )
            rows.append(
                row._replace(mean=mean, median=mean, min=mean - 9, max=mean + 9, deviation=6.5)
            )
        store.add(rows)


def read_with_csv(folder: Path) -> None:
    for path in folder.rglob("*.csv"):
        with path.open(newline="", encoding="utf-8") as file:
            for _ in csv.reader(file):
                pass


def best_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def figures() -> list[tuple[str, str, str]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        build_store(folder)
        command = [sys.executable, "-m", "nam_prof", "history", "check", name]
        check = best_seconds(
            lambda: subprocess.run(command, check=True, capture_output=True, cwd=folder)
        )
        reading = best_seconds(lambda: read_with_csv(folder))
    return [
        (
            f"`history check` on {BENCHMARKS} benchmarks and {COMMITS:,} commits",
            f"{check / reading:.2f} times the csv module, start-up included ({check:.2f} s)",
            "3 times, plus start-up",
        )
    ]
