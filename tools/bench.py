"""Prints every figure of docs/performance.md: `python tools/bench.py [NAME...]`."""

import sys
from importlib import import_module
from pathlib import Path


def main(names: list[str]) -> None:
    known = sorted(
        path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
    )
    if unknown := set(names) - set(known):
        sys.exit(f"error: there is no benchmark {min(unknown)!r}. Choose from {', '.join(known)}.")
    print("Instructions are counted on emulators, and are not silicon cycles.\n")
    print("| Figure | Measured | Target |\n|---|---|---|")
    for name in names or known:
        for row in import_module(f"bench_{name}").figures():
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
