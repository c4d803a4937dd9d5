"""The rules of a race. Verdicts go in and ticks come out; there is no clock and no socket."""

import copy
from array import array
from typing import Self, TypeAlias

import numpy as np

from hotlap.arrays import Floats, Ints
from hotlap.latency.percentiles import Percentiles
from hotlap.latency.turn_log import TurnLog
from hotlap.latency.verdict import Outcome, Overdue, Verdict
from hotlap.race.controls import Controls
from hotlap.race.plan import RacePlan
from hotlap.race.result import CarResult, ClockReport, RaceResult
from hotlap.race.scoring import positions
from hotlap.race.world import World

Action: TypeAlias = tuple[float, float]  # steer and throttle


class Race:
    def __init__(self, plan: RacePlan) -> None:
        count = len(plan.entries)
        self.plan, self.world = plan, World(plan)
        self.controls = Controls(
            [entry.turn_ticks for entry in plan.entries],
            [entry.throttle_cap for entry in plan.entries],
        )
        self.turns = TurnLog(count)
        self.actions: Floats = np.zeros(
            (count, 2), np.float32
        )  # of the latest step, until the next
        self.applied = bytearray()  # every step's actions
        self.checks = array("I")
        self.left_at: dict[int, int] = {}  # the tick at which a car finished or retired
        self._overrides: dict[int, Action] = {}
        self._overridden: dict[int, Action] = {}
        self._limit_ticks = plan.limit_ticks
        self._alone = list(np.arange(count)[:, None])
        self._input: Floats = np.zeros((1, 1, 2), np.float32)

    @property
    def tick(self) -> int:
        return self.world.tick

    @property
    def states(self) -> Floats:
        return self.world.states

    @property
    def running(self) -> list[int]:
        return self.world.running

    @property
    def is_over(self) -> bool:
        return not self.world.running or self.world.tick >= self._limit_ticks

    @property
    def retired_at(self) -> dict[int, int]:
        scores = self.world.scores
        return {car: tick for car, tick in self.left_at.items() if scores[car].status == "retired"}

    def was_driven(self, car: int) -> bool:
        """Whether the latest step took the car's action from a driver, not from the rules."""
        tick = self.tick - 1
        if tick >= self.left_at.get(car, self.tick):
            return False
        return car in self._overridden or not self.controls.is_stopped(car, tick)

    def still_running(self, cars: Ints) -> Ints:
        """Those of these cars that still take turns."""
        if self.left_at:
            return np.array([car for car in cars.tolist() if car not in self.left_at], np.int64)
        return cars

    def rule(self, event: Verdict | Overdue) -> None:
        self.turns.record(event)
        if isinstance(event, Overdue):
            return
        if event.plans is not None:
            self.controls.answer(event.cars, event.turn, event.plans)
        elif event.outcome is Outcome.UNVERIFIED:
            self.controls.excuse(event.cars, event.turn)

    def steer(self, car: int, action: Action) -> None:
        """A person's input, already in range, for the coming step."""
        self._input[0, 0, 0], self._input[0, 0, 1] = action
        self.controls.answer(self._alone[car], self.world.tick, self._input)

    def override(self, car: int, action: Action) -> None:
        """A person takes a policy's wheel for the coming step. The policy goes on being asked."""
        self._overrides[car] = action

    def retire(self, car: int) -> None:
        self.world.retire(car)
        self.left_at.setdefault(car, self.tick)

    def step(self) -> None:
        world = self.world
        self.actions = self.controls.actions(world.tick)
        self._overridden, self._overrides = self._overrides, {}
        for car, action in self._overridden.items():
            self.actions[car] = action
        for car in self.left_at:
            self.actions[car] = 0.0
        running = world.running
        world.step(self.actions)
        self.applied += self.actions.tobytes()
        self.checks.append(world.check)
        self.turns.reserve(world.tick)
        if world.running is not running:
            self.left_at |= {car: world.tick for car in running if car not in world.running}
        for car in self.controls.abandoned(world.tick):
            self.retire(car)

    def so_far(self) -> Self:
        """A copy that later steps leave alone, to make a result and a replay of. It cannot step."""
        frozen = copy.copy(self)
        frozen.world, frozen.turns = self.world.so_far(), self.turns.so_far()
        frozen.applied, frozen.checks = self.applied[:], self.checks[:]
        frozen.left_at = dict(self.left_at)
        return frozen

    def result(self, clock: ClockReport | None = None) -> RaceResult:
        plan = self.plan
        return RaceResult(
            **dict(clock or ClockReport()),
            track=plan.track.name,
            laps=plan.laps,
            seed=plan.seed,
            contact=plan.contact,
            ticks=self.tick,
            unverified_applied=False,
            state_hash=self.world.state_hash,
            cars=[self._car_result(*placed) for placed in enumerate(positions(self.world.scores))],
        )

    def _car_result(self, car: int, position: int) -> CarResult:
        entry, score = self.plan.entries[car], self.world.scores[car]
        counts = self.turns.counts(car)
        # A car that is retired at a turn has had that turn too.
        ticks = self.left_at.get(car, self.tick)
        ticks += self.turns.outcomes[ticks, car] != Outcome.OPEN
        return CarResult(
            name=entry.name,
            position=position,
            status=score.status,
            time_s=score.time_s,
            laps_s=score.laps_s,
            distance_m=score.distance_m,
            crashes=score.crashes,
            contacts=score.contacts,
            budget_ms=entry.budget_ms,
            requests=0 if entry.is_human else -(-int(ticks) // entry.turn_ticks),
            misses=self.turns.misses[car],
            miss_causes={o.name.lower(): n for o, n in counts.items() if o.is_miss and n},
            problem=self.turns.problems[car],
            unverified=self.turns.unverified[car],
            latency_ms=Percentiles.of(self.turns.latencies_ms[:, car]),
        )
