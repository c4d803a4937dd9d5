"""A race under way: the tick loop that joins its rules to a clock, policies and people."""

import asyncio
from collections.abc import Callable, Sequence
from time import perf_counter_ns

from hotlap.latency.verdict import Outcome, Verdict
from hotlap.race.plan import RacePlan
from hotlap.race.result import ClockReport
from hotlap.race.rules import Race
from hotlap.setting import SPEED
from hotlap.wire.stream import CarFrame
from hotlap_server.match.beat import Beat
from hotlap_server.match.clock import Clock, next_beat
from hotlap_server.match.policy_connections import PolicyConnections
from hotlap_server.match.runtime import Runtime
from hotlap_server.match.seats import Seat
from hotlap_server.streaming.frames import Leader, car_frames

MAX_PAUSE_S = 600


class LiveRace:
    def __init__(self, plan: RacePlan, seats: Sequence[Seat]) -> None:
        self.race = Race(plan)
        self.unpaused = asyncio.Event()
        self.unpaused.set()
        self.milestone = asyncio.Event()  # set when a person ends a lap, or their race
        self._milestones = 0
        self._people = [
            (car, seat.person, seat.service is not None)
            for car, seat in enumerate(seats)
            if seat.person is not None
        ]
        self._leader = Leader()
        self._clock: Clock | None = None
        self._stopping = False

    def stop(self) -> None:
        """Ends the race before its next tick. Cars that have not finished stay `running`."""
        self._stopping = True
        self.unpaused.set()

    @property
    def is_deserted(self) -> bool:
        """Whether it had people, and all of them have retired."""
        retired = self.race.retired_at
        return bool(self._people) and all(car in retired for car, *_ in self._people)

    @property
    def clock_report(self) -> ClockReport:
        return self._clock.report() if self._clock else ClockReport()

    async def run(
        self, policies: PolicyConnections, runtime: Runtime, show: Callable[[], None]
    ) -> None:
        """In real time."""
        race, beat = self.race, runtime.beat
        await beat.wait(next_beat(perf_counter_ns()))
        clock = self._clock = Clock(perf_counter_ns())
        while not race.is_over and not self._stopping:
            policies.ask(race)
            show()  # after the requests, so that viewers are served while policies think
            await beat.wait(clock.beat)
            woke_ns = stepped_ns = perf_counter_ns()
            for question in policies.awaited(race):
                await question.judged.wait()
                stepped_ns = perf_counter_ns()
                beat.resume()
            runtime.metrics.tick(clock.tick(woke_ns, stepped_ns))
            if not self.unpaused.is_set():
                await self._pause(clock, beat)
            for event in policies.collect():
                race.rule(event)
            self._step()

    async def run_in_lockstep(self, policies: PolicyConnections, show: Callable[[], None]) -> None:
        """As fast as the answers come. A car whose service hangs or stays away retires at once."""
        race = self.race
        while not race.is_over and not self._stopping:
            lost = await policies.reconnect(race)
            policies.ask(race)
            show()
            if not (questions := policies.awaited(race)):
                await asyncio.sleep(0)
            for question in questions:
                await question.judged.wait()
            for event in policies.collect():
                race.rule(event)
                if isinstance(event, Verdict) and event.outcome is Outcome.LATE:
                    lost += event.cars.tolist()
            for car in lost:
                race.retire(car)
            self._step()

    def car_frames(self) -> list[CarFrame]:
        race, turns, tick = self.race, self.race.turns, self.race.tick - 1
        cars = car_frames(race.world, self._leader, race.actions)
        for car, shown in enumerate(cars):
            shown.stopped = race.controls.is_stopped(car, tick) and shown.status == "running"
            shown.latency_ms, shown.misses = turns.latest_ms[car], turns.misses[car]
            shown.unverified, shown.gone = turns.unverified[car], turns.gone[car]
        for car, person, _ in self._people:
            cars[car].recorded_ticks, cars[car].input_id = person.recorder.ticks, person.applied_id
        return cars

    def _step(self) -> None:
        race = self.race
        driving = [p.drive(race, car, correcting=pupil) for car, p, pupil in self._people]
        race.step()
        self._leader.note(race.world)
        milestones = 0
        for (car, person, _), has_wheel in zip(self._people, driving, strict=True):
            person.recorder.note(race, car, driving=has_wheel)
            person.driving.note(race, car, driving=has_wheel and race.states[car, SPEED] > 0)
            milestones += len(race.world.scores[car].laps_s) + (car in race.left_at)
        if milestones != self._milestones:
            self._milestones = milestones
            self.milestone.set()
            if self.is_deserted:
                self.stop()

    async def _pause(self, clock: Clock, beat: Beat) -> None:
        try:
            await asyncio.wait_for(self.unpaused.wait(), MAX_PAUSE_S)
        except TimeoutError:
            for car, person, _ in self._people:
                person.retired_because = f"the pause lasted over {MAX_PAUSE_S // 60} minutes"
                self.race.retire(car)
            self.unpaused.set()
        await beat.wait(next_beat(perf_counter_ns()))
        clock.resume(perf_counter_ns())
