"""A race from its lobby to its result: waiting, countdown, running, finished."""

import asyncio
import contextlib
import logging
import secrets
from dataclasses import dataclass, replace
from time import monotonic, perf_counter_ns

from hotlap.errors import HotlapError
from hotlap.files.replay import Replay
from hotlap.race.plan import Entry, RacePlan, distinct
from hotlap.race.recorder import Recorder
from hotlap.race.result import RaceResult
from hotlap.setting import Setting
from hotlap.tracks.track import Track
from hotlap.wire.api import MAX_LOBBY_CARS, CarInfo, Phase, RaceInfo
from hotlap.wire.channel import Message
from hotlap.wire.policy.link import QUIET_WAIT_S, first_answer_notice
from hotlap.wire.refusal import Refused
from hotlap.wire.stream import Format, encode_frame
from hotlap_server.admission.tokens import new_token, same_token
from hotlap_server.match.beat import Beat
from hotlap_server.match.live_race import LiveRace
from hotlap_server.match.policy_connections import PolicyConnections
from hotlap_server.match.runtime import Runtime
from hotlap_server.match.seats import Person, Seat
from hotlap_server.results.store import Results
from hotlap_server.streaming.audience import Audience

COUNTDOWN_S = 3.0
COUNTDOWN_FRAME_S = 0.05
MAX_WAITING_S = 1800.0
MAX_ROOM_WAIT_S = 10.0
SERVER_FULL = "the server is full, and cannot run another race on time; try again in a minute"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Conditions:
    track: Track
    setting: Setting
    laps: int
    seed: int = 0
    time_limit_s: float | None = None
    contact: bool = False
    lockstep: bool = False

    def plan(self, entries: tuple[Entry, ...]) -> RacePlan:
        limit_s, contact = self.time_limit_s, self.contact
        return RacePlan(self.track, entries, self.laps, self.seed, limit_s, contact, self.setting)


class Match:
    def __init__(self, conditions: Conditions, seats: list[Seat]) -> None:
        self.id = secrets.token_hex(6)
        self.conditions, self.seats = conditions, seats
        people = self.people
        if conditions.lockstep and people:
            raise HotlapError("a person cannot drive in lockstep, which has no clock")
        self.token = people[0].token if people else new_token()
        self.phase: Phase = "waiting"
        self.notices: list[str] = []
        self.next_race: str | None = None
        self.result: RaceResult | None = None
        self.replay: Replay | None = None
        self.live = self._line_up({})
        self.audience = Audience(self._frame)
        self.ended = asyncio.Event()
        self._waiting_for: list[str] = []  # notices that go when the wait is over
        self._info: tuple[int, RaceInfo] | None = None
        self._cancelled_because: str | None = None
        self._go_at_ns = 0
        self._closed = self._stopping = self._concluding = False

    @property
    def people(self) -> list[Person]:
        return [seat.person for seat in self.seats if seat.person is not None]

    def car_of(self, token: str) -> int | None:
        for car, seat in enumerate(self.seats):
            if seat.person is not None and same_token(seat.person.token, token):
                return car
        return None

    def info(self) -> RaceInfo:
        """Kept until it changes, since the lobby lists every race for every visitor."""
        if self._info is None or self._info[0] != self.audience.info_version:
            self._info = self.audience.info_version, self._describe()
        return self._info[1]

    def _describe(self) -> RaceInfo:
        conditions = self.conditions
        return RaceInfo(
            id=self.id,
            phase=self.phase,
            track=conditions.track.name,
            laps=conditions.laps,
            contact=conditions.contact,
            lockstep=conditions.lockstep,
            cars=[
                CarInfo(
                    name=entry.name,
                    human=seat.person is not None,
                    pupil=entry.corrected,
                    budget_ms=seat.budget_ms,
                    throttle_cap=seat.throttle_cap,
                    ready=seat.person is None or seat.person.ready,
                    connected=seat.person is None or seat.person.connections > 0,
                )
                for seat, entry in zip(self.seats, self.live.race.plan.entries, strict=True)
            ],
            joinable=self._join_refusal() is None,
            notices=self.notices + self._waiting_for,
            cancelled_because=self._cancelled_because,
            next_race=self.next_race,
            result=self.result,
        )

    def join(self, seat: Seat) -> None:
        if refusal := self._join_refusal():
            raise refusal
        self._reseat([*self.seats, seat])

    def leave(self, car: int) -> None:
        if self.phase == "waiting" and not self._closed:
            rest = [seat for other, seat in enumerate(self.seats) if other != car]
            if any(seat.person for seat in rest):
                self._reseat(rest)
            else:
                self.stop()
        elif not (self.ended.is_set() or self._concluding) and car in self.live.race.world.running:
            self.live.race.retire(car)
            self.pause(False)

    def start(self) -> None:
        """Starts without waiting for those who are not ready."""
        self._closed = True

    def pause(self, paused: bool) -> None:
        if len(self.people) == 1 and self.phase in ("running", "paused"):
            (self.live.unpaused.clear if paused else self.live.unpaused.set)()
            self._enter("paused" if paused else "running")

    def stop(self) -> None:
        self._stopping = True
        self.live.stop()

    def notify(self, notice: str) -> None:
        log.warning("%s", notice)
        self.notices.append(notice)
        self.audience.new_info()

    async def run(self, runtime: Runtime) -> None:
        try:
            await self._wait_for_people()
            if not self._stopping:
                await self._race(runtime)
            if self.live.race.tick:
                await self._conclude(runtime.results)
        finally:
            self._enter("finished" if self.result else "cancelled")
            self.ended.set()

    async def _wait_for_people(self) -> None:
        began = monotonic()
        while not (self._closed or self._stopping or all(p.ready for p in self.people)):
            await asyncio.sleep(COUNTDOWN_FRAME_S)
            for car, seat in enumerate(self.seats):
                if seat.person is not None and seat.person.has_gone:
                    self.leave(car)
                    break
            if monotonic() - began > MAX_WAITING_S:
                self.stop()
        self._closed = True

    async def _race(self, runtime: Runtime) -> None:
        lockstep, show = self.conditions.lockstep, self.audience.new_frame
        policies = PolicyConnections(
            self.seats, self.conditions.setting, runtime, lockstep=lockstep
        )
        async with contextlib.AsyncExitStack() as stack:
            await self._prepare(policies, stack)
            if not lockstep:
                await self._wait_for_room(runtime.beat, stack)
            if self._stopping:
                return
            gone = list(self.live.race.left_at)
            self.live = self._line_up(policies.model_hashes())
            for car in gone:
                self.live.race.retire(car)
            self._enter("running")
            if lockstep:
                await self.live.run_in_lockstep(policies, show)
            else:
                await self.live.run(policies, runtime, show)

    async def _prepare(self, policies: PolicyConnections, stack: contextlib.AsyncExitStack) -> None:
        """Connects during the countdown."""
        began = monotonic()
        self._restart_countdown()
        self._enter("countdown")
        preparing = asyncio.create_task(policies.prepare(stack, self.notify))
        try:
            while not (preparing.done() or self._stopping):
                if monotonic() - began > QUIET_WAIT_S:
                    self._say_waiting([first_answer_notice(n) for n in sorted(policies.waking)])
                self.audience.new_frame()
                await asyncio.wait([preparing], timeout=COUNTDOWN_FRAME_S)
        finally:
            preparing.cancel()
            await asyncio.wait([preparing])
            self._say_waiting([])
        if not preparing.cancelled():
            preparing.result()
        await self._finish_countdown()

    async def _wait_for_room(self, beat: Beat, stack: contextlib.AsyncExitStack) -> None:
        """Races that were made together all found room, since none of them had begun."""
        began = monotonic()
        while not (beat.has_room or self._stopping):
            if monotonic() - began > MAX_ROOM_WAIT_S:
                self._cancelled_because = SERVER_FULL
                self.stop()
            elif monotonic() - began > QUIET_WAIT_S:
                self._say_waiting(["the server is busy; waiting for room"])
            await asyncio.sleep(COUNTDOWN_FRAME_S)
        self._say_waiting([])
        stack.enter_context(beat.joined())
        await self._finish_countdown()

    def _restart_countdown(self) -> None:
        self._go_at_ns = perf_counter_ns() + int(COUNTDOWN_S * 1e9 if self.people else 0)

    async def _finish_countdown(self) -> None:
        while perf_counter_ns() < self._go_at_ns and not self._stopping:
            self.audience.new_frame()
            await asyncio.sleep(COUNTDOWN_FRAME_S)

    def _say_waiting(self, notices: list[str]) -> None:
        """The countdown stops while there is such a notice, and then begins again."""
        if notices != self._waiting_for:
            self._waiting_for = notices
            self._restart_countdown()
            self.audience.new_info()

    async def _conclude(self, results: Results | None) -> None:
        live, self._concluding = self.live, True
        self.replay = await asyncio.to_thread(
            lambda: Replay.of(live.race, live.race.result(live.clock_report))
        )
        # Stored before it is announced, so a race that anyone saw finish survives a crash.
        if results is not None:
            try:
                await asyncio.to_thread(
                    results.store, self.id, self.replay, lockstep=self.conditions.lockstep
                )
            except HotlapError as error:
                self.notify(f"the result was not stored: {error}")
        self.result = self.replay.result

    def _join_refusal(self) -> Refused | None:
        if self.phase != "waiting" or self._closed or not self.people:
            return Refused("race_started", "this race has already started")
        is_full = len(self.seats) >= MAX_LOBBY_CARS
        return Refused("race_full", "this race is full") if is_full else None

    def _reseat(self, seats: list[Seat]) -> None:
        before, self.seats = self.seats, seats
        try:
            self.live = self._line_up({})
        except HotlapError:
            self.seats = before
            raise
        self.audience.new_info()

    def _line_up(self, model_hashes: dict[int, str | None]) -> LiveRace:
        names = distinct(seat.name for seat in self.seats)
        entries = tuple(
            seat.entry(names[car], model_hashes.get(car)) for car, seat in enumerate(self.seats)
        )
        return LiveRace(self.conditions.plan(entries), self.seats)

    def _enter(self, phase: Phase) -> None:
        self.phase = phase
        self.audience.new_info()

    def _frame(self, format: Format) -> Message:
        is_counting = self.phase == "countdown" and not self._waiting_for
        left_ns = max(self._go_at_ns - perf_counter_ns(), 0) if is_counting else 0
        return encode_frame(self.live.race.tick, left_ns / 1e9, self.live.car_frames(), format)

    def rematch_seats(self) -> list[Seat]:
        """The same cars. Each person keeps the token, and goes on recording if they were."""
        return [
            seat
            if seat.person is None
            else replace(
                seat,
                person=Person(seat.person.token, recorder=Recorder(on=seat.person.recorder.on)),
            )
            for seat in self.seats
        ]
