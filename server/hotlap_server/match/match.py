"""A race from its lobby to its result: waiting, countdown, running, finished."""

import asyncio
import contextlib
import logging
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic, perf_counter_ns

from hotlap.errors import HotlapError
from hotlap.files.replay import Replay
from hotlap.race.plan import Entry, RacePlan, distinct
from hotlap.setting import Setting
from hotlap.tracks.track import Track
from hotlap.wire.api import ENDED, MAX_LOBBY_CARS, CarInfo, Phase, RaceInfo
from hotlap.wire.channel import Message
from hotlap.wire.policy.link import QUIET_WAIT_S, first_answer_notice
from hotlap.wire.stream import Format, encode_frame
from hotlap_server.match.beat import Beat
from hotlap_server.match.live_race import LiveRace
from hotlap_server.match.policy_connections import PolicyConnections
from hotlap_server.match.record import Record
from hotlap_server.match.runtime import Runtime
from hotlap_server.match.seats import Person, Seat
from hotlap_server.streaming.audience import Audience

COUNTDOWN_S = 3.0
COUNTDOWN_FRAME_S = 0.05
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
    """One with people waits for `start`, which is their party's to call."""

    def __init__(self, conditions: Conditions, seats: list[Seat]) -> None:
        self.id = secrets.token_hex(6)
        self.conditions, self.seats = conditions, seats
        if conditions.lockstep and self.people:
            raise HotlapError("a person cannot drive in lockstep, which has no clock")
        self.owner: str | None = None  # the id of the driver who may end it
        self.held = False  # someone is still at it, so it must not be forgotten
        self.on_change: Callable[[], object] = lambda: None
        self.phase: Phase = "waiting"
        self.notices: list[str] = []
        self.next_race: str | None = None
        self.ended_because: str | None = None
        self.replay: Replay | None = None  # of the whole race
        self.record = Record(self.id, lockstep=conditions.lockstep, changed=self._changed)
        self.live = self._line_up(seats, {})
        self.audience = Audience(self._frame)
        self.ended = asyncio.Event()
        self._waiting_for: list[str] = []  # notices that go when the wait is over
        self._info: tuple[int, RaceInfo] | None = None
        self._go_at_ns = 0
        self._closed = asyncio.Event()
        self._stopping = self._called_off = self._concluding = False
        if not self.people:
            self.start()

    @property
    def people(self) -> list[Person]:
        return [seat.person for seat in self.seats if seat.person is not None]

    @property
    def has_begun(self) -> bool:
        return self.live.race.tick > 0 and not self._called_off

    def car_of(self, driver: str) -> int | None:
        for car, seat in enumerate(self.seats):
            if seat.person is not None and seat.person.driver.id == driver:
                return car
        return None

    def person(self, driver: str) -> Person | None:
        return None if (car := self.car_of(driver)) is None else self.seats[car].person

    def is_over_for(self, car: int) -> bool:
        """Only once that is stored, so that what anyone is told survives a crash of the server."""
        return self.phase in ENDED or self.record.has_end_of(car)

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
                    connected=seat.person is None or seat.person.connected,
                )
                for seat, entry in zip(self.seats, self.live.race.plan.entries, strict=True)
            ],
            joinable=not self._closed.is_set() and len(self.seats) < MAX_LOBBY_CARS,
            notices=[*self.notices, *self._waiting_for, *filter(None, [self.record.problem])],
            ended_because=self.ended_because,
            stored=self.record.stored,
            next_race=self.next_race,
            result=self.replay.result if self.replay else None,
        )

    def reseat(self, seats: list[Seat]) -> None:
        """Before the start. If they do not fit, nothing changes."""
        self.live, self.seats = self._line_up(seats, {}), seats
        self.audience.new_info()

    def retire(self, driver: str, because: str) -> None:
        car, person = self.car_of(driver), self.person(driver)
        if person and car is not None and car in self.live.race.running and not self._concluding:
            person.retired_because = because
            self.live.race.retire(car)
            self.pause(False)

    def start(self) -> None:
        self._closed.set()

    def pause(self, paused: bool) -> None:
        is_driving = any(self.seats[car].person for car in self.live.race.running)
        may = len(self.people) == 1 and (is_driving or not paused)
        if may and self.phase in ("running", "paused") and not self._concluding:
            (self.live.unpaused.clear if paused else self.live.unpaused.set)()
            self._enter("paused" if paused else "running")

    def stop(self, because: str) -> None:
        """One that has not begun is called off, and leaves no result."""
        if not (self._stopping or self._concluding):
            self._stopping, self._called_off = True, not self.has_begun
            self.ended_because = because
            self._closed.set()
            self.live.stop()

    def notify(self, notice: str) -> None:
        log.warning("%s", notice)
        self.notices.append(notice)
        self.audience.new_info()

    async def run(self, runtime: Runtime) -> None:
        self.record.results = runtime.results
        try:
            await self._closed.wait()
            if not self._stopping:
                await self._race(runtime)
            if self.has_begun:
                await self._conclude()
        except Exception:
            self.ended_because = "the server failed; its log says how"
            raise
        finally:
            self._concluding = True
            self.ended.set()
            self._enter("finished" if self.replay else "cancelled")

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
            self.live = self._line_up(self.seats, policies.model_hashes())
            self._enter("running")
            if lockstep:
                await self.live.run_in_lockstep(policies, show)
            else:
                storing = self.record.keep_up(self.live, self.seats)
                stack.callback(asyncio.create_task(storing).cancel)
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
                self.stop(SERVER_FULL)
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

    async def _conclude(self) -> None:
        self._concluding = True
        if self.live.race.running and self.ended_because is None:
            deserted = self.live.is_deserted
            self.ended_because = "every person had retired" if deserted else "its time was up"
        await self.record.store(self.live, self.seats, self.ended_because)
        if self.record.problem:
            log.warning("%s", self.record.problem)
        self.replay = self.record.replay

    def _line_up(self, seats: list[Seat], model_hashes: dict[int, str | None]) -> LiveRace:
        names = distinct(seat.name for seat in seats)
        entries = tuple(
            seat.entry(names[car], model_hashes.get(car)) for car, seat in enumerate(seats)
        )
        return LiveRace(self.conditions.plan(entries), seats)

    def _enter(self, phase: Phase) -> None:
        self.phase = phase
        self._changed()

    def _changed(self) -> None:
        self.on_change()
        self.audience.new_info()

    def _frame(self, format: Format) -> Message:
        is_counting = self.phase == "countdown" and not self._waiting_for
        left_ns = max(self._go_at_ns - perf_counter_ns(), 0) if is_counting else 0
        return encode_frame(self.live.race.tick, left_ns / 1e9, self.live.car_frames(), format)
