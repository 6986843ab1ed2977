"""What durations are counted in."""

from dataclasses import dataclass
from typing import Literal

Unit = Literal["cycles", "instructions", "ns"]

EMULATED_NOTE = "Emulated: these are instruction counts, not silicon cycles."


@dataclass(frozen=True)
class Clock:
    """What a duration is counted in, and how fast that count runs."""

    unit: Unit
    hz: int

    @property
    def emulated(self) -> bool:
        return self.unit == "instructions"

    def microseconds(self, duration: float) -> float:
        return duration * 1e6 / self.hz

    def __str__(self) -> str:
        if self.unit == "ns":
            return "desktop clock, in ns"
        if not self.hz:
            return "cycles, at an unknown rate"
        rate = f"{self.hz / 1e6:g} MHz"
        if self.emulated:
            return f"emulated instructions, each counted as one cycle at {rate}"
        return f"cycles at {rate}"
