"""Takes the turns of an evaluation's cars, and judges their latency as the trial says."""

from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from hotlap.arrays import Floats, Ints
from hotlap.latency.percentiles import Percentiles
from hotlap.latency.verdict import Outcome, Turn, Verdict
from hotlap.policy import Driver, usable
from hotlap.setting import TICK_RATE
from hotlap_policies.evaluation.fleet import LocalFleet
from hotlap_policies.evaluation.runs import Trial


class Answers(BaseModel):
    """Over all tracks."""

    count: int
    not_finite: int
    steer_clipped: int
    throttle_negative: int
    throttle_above_1: int
    latency_ms: Percentiles  # where it was really timed


class Turns:
    """A trial runs as fast as its answers come, and its many cars would queue behind each other.

    So a timed trial asks one car alone on each turn, and the referee's verdict on that answer
    stands for all cars. As in a race, turns that fall due before a late answer are skipped.
    """

    def __init__(self, driver: Driver, trial: Trial, count: int) -> None:
        self._trial, budget = trial, trial.budget
        self._fleet = driver.fleet(budget) if driver.fleet else LocalFleet(driver, budget)
        self._rng = np.random.default_rng(trial.seed)
        self._owed_until = np.zeros(count)  # a tick
        self._latencies_ms = array("d")
        self._counts = np.zeros(5, np.int64)

    @property
    def answers(self) -> Answers:
        counts = dict(zip(Answers.model_fields, self._counts.tolist(), strict=False))
        return Answers(**counts, latency_ms=Percentiles.of(self._latencies_ms))

    def ask(self, tick: int, running: Sequence[int] | Ints, states: Floats) -> list[Verdict]:
        if tick % self._trial.budget.turn_ticks:
            return []
        cars = np.asarray(running)
        owed = self._owed_until[cars] > tick
        verdicts, cars = (
            [Verdict(tick, cars[owed], Outcome.OWED)] if owed.any() else [],
            cars[~owed],
        )
        if not len(cars):
            return verdicts
        # A first answer may take long, as it may before a race.
        if not self._trial.timed or tick == 0:
            return verdicts + self._judge(tick, cars, self._fleet.ask(cars, states[cars]))

        lead = self._fleet.ask_timed(cars, states[cars])
        if lead.latency_ms is not None:
            self._latencies_ms.append(lead.latency_ms)
        if lead.outcome is not Outcome.GOOD or lead.unclipped is None:
            self._owed_until[cars] = tick + (lead.latency_ms or 0) * TICK_RATE / 1000
            return [*verdicts, Verdict(tick, cars, lead.outcome)]
        return verdicts + self._judge(tick, cars, lead.unclipped)

    def _judge(self, tick: int, cars: Ints, plans: NDArray[Any]) -> list[Verdict]:
        trial, turn = self._trial, Turn(Outcome.GOOD, *usable(plans))
        steer, throttle = plans[:, 0].T
        faults = turn.non_finite, np.abs(steer) > 1, throttle < 0, throttle > 1
        self._counts += [len(cars), *(0 if f is None else int(np.count_nonzero(f)) for f in faults)]
        if not trial.miss_rate and trial.delays is None:
            return turn.verdicts(tick, cars)

        # Drawn by start, so that a track's result does not depend on the other tracks.
        starts, delays = cars % trial.starts, trial.delays
        kept = (1 - trial.miss_rate) * (1 - delays.lost if delays else 1)
        missed = self._rng.random(trial.starts)[starts] < 1 - kept
        if delays is not None:
            ms = delays.draw(self._rng, trial.starts)[starts]
            self._owed_until[cars] = tick + ms * TICK_RATE / 1000
            missed |= ms > trial.budget.ms
        in_time = Turn(Outcome.GOOD, *usable(plans[~missed])).verdicts(tick, cars[~missed])
        return [*in_time, Verdict(tick, cars[missed], Outcome.LATE)]
