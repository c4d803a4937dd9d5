"""The server's races, and who and what a new one may be made of."""

import asyncio
import contextlib
import functools
import itertools
import logging
from collections.abc import Sequence
from dataclasses import replace

from hotlap.errors import HotlapError
from hotlap.race.plan import MAX_CARS, patience_s
from hotlap.tracks.track import Track
from hotlap.wire.api import MAX_LOBBY_CARS, MatchRequest, OpponentChoice
from hotlap.wire.policy.link import Service
from hotlap.wire.refusal import Refused
from hotlap_server.admission.quota import Quota
from hotlap_server.admission.visitors import SERVER_ITSELF, Visitor
from hotlap_server.config import ServerConfig
from hotlap_server.lobby import availability
from hotlap_server.match.match import SERVER_FULL, Conditions, Match
from hotlap_server.match.runtime import Runtime
from hotlap_server.match.seats import Seat, person_seat, policy_seat
from hotlap_server.results.resimulation import Resimulation

MAX_RACES, VISITORS_RACES = 200, 3
VISITORS_LAPS, VISITORS_RACE_S = 20, 1800
MAX_LOCKSTEP_RACES = 2  # each takes all the processor time that it can get
KEPT_ENDED = 200
KEEP_ENDED_S = 600.0  # for results, rematches and demos; replays are stored for longer
INTERVAL_S = 4.0  # between the races that are always on
FAREWELL_S = 5.0

log = logging.getLogger(__name__)


class Lobby:
    def __init__(
        self, config: ServerConfig, tracks: Sequence[Track], runtime: Runtime | None = None
    ) -> None:
        self.config, self.runtime, self.resimulation = config, runtime or Runtime(), Resimulation()
        self.tracks = {track.name: track for track in tracks}
        if len(self.tracks) < len(tracks):
            raise HotlapError("two tracks have the same name; rename one of the files")
        self.services: dict[str, Service] = {}
        self.down: set[Service] = set()
        self.matches: dict[str, Match] = {}
        self.featured: Match | None = None
        self._running: dict[asyncio.Task[None], Match] = {}
        self._races = Quota("races", MAX_RACES, VISITORS_RACES)
        self.runtime.metrics.races.set_function(lambda: len(self._running))

    def match(self, race: str) -> Match:
        if race not in self.matches:
            raise Refused("not_found", "no such race; it may be over")
        return self.matches[race]

    def create(self, request: MatchRequest, visitor: Visitor) -> Match:
        if request.track not in self.tracks:
            raise Refused("not_found", f"no such track; this server has {', '.join(self.tracks)}")
        # The person comes last, and so starts a race with contact from the back.
        seats = [self._seat(choice, request.budget_ms) for choice in request.opponents]
        pupil = None
        if request.pupil is not None:
            if request.driver is None:
                raise HotlapError("a pupil needs a driver to correct it")
            pupil = self._seat(OpponentChoice(name=request.pupil), request.budget_ms)
        if request.driver is not None:
            seats.append(person_seat(request.driver, pupil))
        if len(seats) > MAX_LOBBY_CARS:
            raise HotlapError(f"a match takes at most {MAX_LOBBY_CARS} cars")
        conditions = Conditions(
            self.tracks[request.track],
            self.config.setting,
            request.laps,
            request.seed,
            request.time_limit_s,
            request.contact,
            request.lockstep,
        )
        return self.open(Match(_allowed(conditions, visitor), seats), visitor)

    def open(self, match: Match, visitor: Visitor = SERVER_ITSELF) -> Match:
        lockstep_races = sum(other.conditions.lockstep for other in self._running.values())
        if match.conditions.lockstep and lockstep_races >= MAX_LOCKSTEP_RACES:
            raise Refused("server_full", f"at most {MAX_LOCKSTEP_RACES} lockstep races run at once")
        if self.runtime.beat.is_full:
            raise Refused("server_full", SERVER_FULL)
        self._races.take(visitor)
        self._start(match).add_done_callback(lambda _: self._races.give_back(visitor))
        return match

    def rematch(self, match: Match, car: int, visitor: Visitor) -> Match:
        """The next race of the same cars. Whoever asks first makes it, and the others follow."""
        follower = self.matches.get(match.next_race or "")
        if follower is None or follower.ended.is_set():
            conditions = _allowed(match.conditions, visitor)
            follower = self.open(Match(conditions, match.rematch_seats()), visitor)
            match.next_race = follower.id
            match.audience.new_info()
        match.leave(car)
        return follower

    async def watch_services(self) -> None:
        """Keeps `down` up to date, until it is cancelled."""

        def report(service: Service, is_up: bool) -> None:
            if is_up:
                self.down.discard(service)
            else:
                self.down.add(service)
                self.runtime.woken.pop(service, None)  # it may have to compile again

        async with asyncio.TaskGroup() as group:
            for service in self.services.values():
                if not service.guest:
                    changed = functools.partial(report, service)
                    group.create_task(availability.watch(service, self.config.setting, changed))

    async def keep_a_race_on(self) -> None:
        """Races the configured services on each track in turn, until it is cancelled."""
        config = self.config
        names = [name for name, service in self.services.items() if not service.guest][:MAX_CARS]
        for track in itertools.cycle(self.tracks.values() if names and config.always_on else ()):
            seats = [self._seat(OpponentChoice(name=name), None) for name in names]
            match = Match(
                Conditions(track, config.setting, config.laps, contact=config.contact), seats
            )
            self._start(match)
            if self.featured is not None:
                self.featured.next_race = match.id
                self.featured.audience.new_info()
            self.featured = match
            await match.ended.wait()
            await asyncio.sleep(INTERVAL_S)

    async def close(self) -> None:
        """Ends every race where it stands, and stores what it came to."""
        self.resimulation.close()
        for match in self._running.values():
            match.stop()
        if self._running:
            _, slow = await asyncio.wait(list(self._running), timeout=FAREWELL_S)
            for task in slow:
                task.cancel()
                with contextlib.suppress(asyncio.CancelledError):
                    await task

    def _seat(self, choice: OpponentChoice, budget_ms: float | None) -> Seat:
        service = self.services.get(choice.name)
        if service is None:
            raise Refused(
                "not_found", f"no such opponent; this server has {', '.join(self.services)}"
            )
        budget_ms = choice.budget_ms or budget_ms or service.budget_ms or self.config.budget_ms
        return policy_seat(service, budget_ms, choice.pace)

    def _start(self, match: Match) -> asyncio.Task[None]:
        self.matches[match.id] = match
        task = asyncio.create_task(match.run(self.runtime))
        self._running[task] = match
        task.add_done_callback(self._ended)
        return task

    def _ended(self, task: asyncio.Task[None]) -> None:
        match = self._running.pop(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("race %s failed", match.id, exc_info=error)
        asyncio.get_running_loop().call_later(KEEP_ENDED_S, self.matches.pop, match.id, None)
        # It moves to the end of the dictionary, so that the first to end are the first forgotten.
        self.matches[match.id] = self.matches.pop(match.id, match)
        ended = [race for race, other in self.matches.items() if other.ended.is_set()]
        for race in ended[:-KEPT_ENDED]:
            del self.matches[race]


def _allowed(conditions: Conditions, visitor: Visitor) -> Conditions:
    """Refuses what a visitor may not ask for, and cuts the usual time limit down to theirs."""
    if visitor.trusted:
        return conditions
    if conditions.lockstep:
        raise Refused("forbidden", "on a network, a lockstep race needs the operator's token")
    asked_s = conditions.time_limit_s
    if conditions.laps > VISITORS_LAPS or (asked_s or 0) > VISITORS_RACE_S:
        raise HotlapError(
            f"a visitor's race has at most {VISITORS_LAPS} laps and {VISITORS_RACE_S} s"
        )
    if not asked_s and patience_s(conditions.track, conditions.laps) > VISITORS_RACE_S:
        return replace(conditions, time_limit_s=VISITORS_RACE_S)
    return conditions
