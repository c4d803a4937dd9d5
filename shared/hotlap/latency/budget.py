"""The latency budget, and the rhythm of turns that follows from it."""

from dataclasses import dataclass

from hotlap.errors import HotlapError
from hotlap.setting import TICK_RATE

MIN_BUDGET_MS = 1.0
MAX_BUDGET_MS = 1000.0
HOLD_TICKS = TICK_RATE // 2
HOLD_TURNS = 3
HOLDING_MISS_RATE = 0.01  # a policy that misses no more of its turns is said to hold its budget


@dataclass(frozen=True, slots=True)
class Budget:
    ms: float = 10.0

    def __post_init__(self) -> None:
        if not MIN_BUDGET_MS <= self.ms <= MAX_BUDGET_MS:
            raise HotlapError(
                f"a budget must be {MIN_BUDGET_MS:g} to {MAX_BUDGET_MS:g} ms, not {self.ms:g}"
            )

    @property
    def microseconds(self) -> int:
        return round(self.ms * 1000)

    @property
    def turn_ticks(self) -> int:
        """Ticks from one turn to the next. Whole numbers keep 50 ms at exactly 3."""
        return -(-TICK_RATE * self.microseconds // 10**6)


def hold_ticks(turn_ticks: int) -> int:
    """For how long an answer drives a car if no other follows. Then the car brakes."""
    return max(HOLD_TICKS, HOLD_TURNS * turn_ticks)


DEFAULT_BUDGET = Budget()
