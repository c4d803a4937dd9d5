"""A race under way: the tick loop that joins its rules to a clock, policies and people."""

import asyncio
import itertools
from collections.abc import Callable, Sequence
from time import perf_counter_ns

from hotlap.race import Race
from hotlap.race_plan import RacePlan
from hotlap.result import ClockReport
from hotlap.wire.pacing import sleep_until
from hotlap.wire.stream import Frame
from hotlap_server import frames
from hotlap_server.clock import Clock, first_beat_ns
from hotlap_server.metrics import Metrics
from hotlap_server.pit_wall import PitWall
from hotlap_server.seats import Seat

MAX_PAUSE_S = 600

_race_numbers = itertools.count()


class LiveRace:
    def __init__(self, plan: RacePlan, seats: Sequence[Seat]) -> None:
        self.race = Race(plan)
        self.unpaused = asyncio.Event()
        self.unpaused.set()
        self._people = [
            (car, seat.person, seat.service is not None)
            for car, seat in enumerate(seats)
            if seat.person is not None
        ]
        self._leader = frames.Leader()
        self._clock: Clock | None = None
        self._stopping = False

    def stop(self) -> None:
        """Ends the race before its next tick. Cars that have not finished stay `running`."""
        self._stopping = True
        self.unpaused.set()

    @property
    def clock_report(self) -> ClockReport:
        return self._clock.report() if self._clock else ClockReport()

    async def run(
        self, pit: PitWall, metrics: Metrics, on_tick: Callable[[], None], *, lockstep: bool
    ) -> None:
        pit.race = race = self.race
        clock = self._clock = (
            None if lockstep else Clock(first_beat_ns(perf_counter_ns(), next(_race_numbers)))
        )
        while not race.is_over and not self._stopping:
            await pit.ask(race)
            on_tick()  # after the requests, so that viewers are served while policies think
            await sleep_until(clock.due_ns if clock else 0)
            woke_ns = stepped_ns = perf_counter_ns()
            for link in pit.awaited(race):
                await link.verdict()
                stepped_ns = perf_counter_ns()
            if clock:
                metrics.tick(clock.tick(woke_ns, stepped_ns))
            if not self.unpaused.is_set():
                await self._pause()
            self._step()

    def frame(self) -> Frame:
        race = self.race
        frame = frames.frame(
            race.world,
            self._leader,
            race.actions,
            race.controls.stopped(race.tick - 1),
            race.turns.latest_ms.tolist(),
            race.turns.misses,
        )
        for car, person, _ in self._people:
            frame.cars[car].recorded_ticks = person.recorder.ticks
            frame.cars[car].input_id = person.applied_id
        return frame

    def _step(self) -> None:
        race = self.race
        driving = [p.drive(race, car, correcting=pupil) for car, p, pupil in self._people]
        race.step()
        self._leader.note(race.world)
        for (car, person, _), has_wheel in zip(self._people, driving, strict=True):
            person.recorder.note(race, car, driving=has_wheel)
        if self._people and all(race.world.scores[c].status == "retired" for c, *_ in self._people):
            self.stop()  # everyone has left

    async def _pause(self) -> None:
        try:
            await asyncio.wait_for(self.unpaused.wait(), MAX_PAUSE_S)
        except TimeoutError:
            self.stop()
        if self._clock:
            self._clock.resume(perf_counter_ns())
