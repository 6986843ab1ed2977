"""What sending costs the idle loop, for library and pump together, on the simulated STM32H7."""

import sys
from importlib import import_module
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1] / "tests"


def figures() -> list[tuple[str, str, str]]:
    sys.path.insert(0, str(TESTS))
    boards = import_module("support.boards")
    links = {"USART": boards.USART1, "SWO": boards.SWO, "RTT": boards.RTT}
    return [
        (f"Instructions per byte sent, {name}", f"{boards.instructions_per_byte(link):.1f}", "25")
        for name, link in links.items()
    ]
