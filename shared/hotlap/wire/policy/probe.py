"""Wakes and times a service before a race, on a connection that no car's memory depends on."""

import asyncio
import contextlib
import statistics
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from hotlap.arrays import Floats
from hotlap.errors import HotlapError
from hotlap.latency.budget import Budget
from hotlap.latency.referee import Referee
from hotlap.latency.verdict import Outcome, Turn
from hotlap.setting import Setting
from hotlap.wire.policy.link import Link, Service
from hotlap.wire.policy.messages import Metadata

TRIES = 5
TIMING_S = 1.5
HEADROOM = 1.25
SUGGESTIONS_MS = (10, 16, 33, 50, 100, 200, 500, 1000)


@dataclass(frozen=True)
class Trouble:
    """What will keep a service from making its budget."""

    what: str
    is_slow: bool = False
    enough_ms: int | None = None  # a budget that would do

    @property
    def remedy(self) -> str:
        """For someone at a command line."""
        if not self.is_slow:
            return "its car misses every turn until that is mended"
        return f"try --budget-ms {self.enough_ms}" if self.enough_ms else "try a quicker policy"


def made_up_state(setting: Setting, cars: int | None = None) -> Floats:
    """A batch for so many cars, or else one flat state."""
    return np.full((cars, setting.state_size) if cars else setting.state_size, 0.25, np.float32)


async def wake(link: Link, setting: Setting, cars: int = 1) -> Turn:
    """Waits for a first answer. Under a lockstep referee, that may take as long as compiling."""
    return await link.verdict(0, _state_for(link, setting, cars))


async def probe(
    service: Service, budget: Budget, setting: Setting, cars: int = 1, *, patient: bool = True
) -> tuple[Metadata | None, Trouble | None]:
    """Unless `patient`, the first answer gets no more time than the others."""
    link = Link(service, Referee(budget, lockstep=patient), setting)
    turns: list[Turn] = []
    try:
        async with link.connected():
            if patient and (first := await wake(link, setting, cars)).outcome.is_miss:
                return link.metadata, Trouble(first.reason)
            link.referee.lockstep = False
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(TIMING_S):
                    while len(turns) < TRIES and link.up.is_set():
                        turns.append(link.ask(0, _state_for(link, setting, cars)))
                        await link.answered()
            return link.metadata, trouble_in(turns, budget)
    except HotlapError as error:
        return link.metadata, Trouble(str(error))


def trouble_in(turns: Iterable[Turn], budget: Budget) -> Trouble | None:
    """Blames a service only if most of these turns are known to have missed."""
    judged = [turn for turn in turns if turn.outcome not in (Outcome.OPEN, Outcome.OWED)]
    missed = [turn for turn in judged if turn.outcome.is_miss]
    if 2 * len(missed) <= len(judged):
        return None
    late_ms = [turn.latency_ms for turn in missed if turn.latency_ms is not None]
    if missed[-1].outcome is not Outcome.LATE or not late_ms:
        return Trouble(missed[-1].reason, missed[-1].outcome is Outcome.LATE)
    takes_ms = statistics.median_low(late_ms)
    return Trouble(
        f"round trip {takes_ms:.1f} ms exceeds {budget.ms:g} ms",
        True,
        next((ms for ms in SUGGESTIONS_MS if ms >= HEADROOM * takes_ms), None),
    )


def _state_for(link: Link, setting: Setting, cars: int) -> Floats:
    return made_up_state(setting, cars if link.metadata and link.metadata.batch else None)
