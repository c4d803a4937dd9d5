"""The server's races, and who and what a new one may be made of."""

import asyncio
import contextlib
import functools
import itertools
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from hotlap.errors import HotlapError
from hotlap.race.plan import MAX_CARS, patience_s
from hotlap.tracks.track import Track
from hotlap.wire.api import OpponentChoice, RaceSettings
from hotlap.wire.policy.link import Service
from hotlap.wire.refusal import Refused
from hotlap_server.admission.quota import Quota
from hotlap_server.admission.tokens import driver_id
from hotlap_server.admission.visitors import SERVER_ITSELF, Visitor
from hotlap_server.config import ServerConfig
from hotlap_server.lobby import availability
from hotlap_server.match.match import SERVER_FULL, Conditions, Match
from hotlap_server.match.runtime import Runtime
from hotlap_server.match.seats import Seat, policy_seat
from hotlap_server.results.resimulation import Resimulation
from hotlap_server.results.store import Driver

MAX_RACES, VISITORS_RACES = 200, 3
VISITORS_LAPS, VISITORS_RACE_S = 20, 1800
MAX_LOCKSTEP_RACES = 2  # each takes all the processor time that it can get
KEPT_ENDED = 200
KEEP_ENDED_S = 600.0  # after that, only its stored result is left
INTERVAL_S = 4.0  # between the races that are always on
FAREWELL_S = 5.0
SERVER_STOPPED = "the server was stopped"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Lineup:
    """A race without its people."""

    conditions: Conditions
    opponents: list[Seat]
    pupil: Seat | None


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
        self.on_guest: Callable[[], None] = lambda: None  # when a visitor's model comes or goes
        self.garage_is_up: bool | None = None  # None without one
        results = self.runtime.results
        self.imposed_names = results.drivers.imposed_names() if results else {}  # by driver
        self.closing = False
        self._opened_by: dict[Match, Visitor] = {}
        self._running: dict[asyncio.Task[None], Match] = {}
        self._races = Quota("races", MAX_RACES, VISITORS_RACES)
        self.runtime.metrics.races.set_function(lambda: len(self._running))

    def match(self, race: str) -> Match:
        if race not in self.matches:
            raise Refused("not_found", "no such race; it may be over")
        return self.matches[race]

    def line_up(
        self, settings: RaceSettings, visitor: Visitor, *, lockstep: bool = False
    ) -> Lineup:
        if settings.track not in self.tracks:
            raise Refused("not_found", f"no such track; this server has {', '.join(self.tracks)}")
        opponents = [self._seat(choice, settings.budget_ms) for choice in settings.opponents]
        pupil = None
        if settings.pupil is not None:
            pupil = self._seat(OpponentChoice(name=settings.pupil), settings.budget_ms)
        conditions = Conditions(
            self.tracks[settings.track],
            self.config.setting,
            settings.laps,
            settings.seed,
            settings.time_limit_s,
            settings.contact,
            lockstep,
        )
        return Lineup(allowed(conditions, visitor), opponents, pupil)

    def driver(self, key: str, name: str, *, lasting: bool) -> Driver:
        id = driver_id(key)
        return Driver(id, self.imposed_names.get(id, name), lasting)

    def has_lost(self, service: Service) -> bool:
        """Whether it has left or been deleted. Another of its name does not stand in for it."""
        return service.is_passing and self.services.get(service.name) is not service

    def open(
        self, match: Match, visitor: Visitor = SERVER_ITSELF, *, replacing: Match | None = None
    ) -> Match:
        """One that is `replacing` a race that has not ended takes over its place in the limits."""
        if self.closing:
            raise Refused("unavailable", SERVER_STOPPED)
        if replacing is not None and replacing in self._opened_by:
            self._opened_by[match] = self._opened_by.pop(replacing)
        else:
            lockstep_races = sum(other.conditions.lockstep for other in self._running.values())
            if match.conditions.lockstep and lockstep_races >= MAX_LOCKSTEP_RACES:
                reason = f"at most {MAX_LOCKSTEP_RACES} lockstep races run at once"
                raise Refused("server_full", reason)
            if self.runtime.beat.is_full:
                raise Refused("server_full", SERVER_FULL)
            self._races.take(visitor)
            self._opened_by[match] = visitor
        self._start(match)
        return match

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
                if not service.is_passing:
                    changed = functools.partial(report, service)
                    group.create_task(availability.watch(service, self.config.setting, changed))

    async def keep_a_race_on(self) -> None:
        """Races the configured services on each track in turn, until it is cancelled."""
        config = self.config
        names = [name for name, service in self.services.items() if not service.is_passing][
            :MAX_CARS
        ]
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
        self.closing = True
        self.resimulation.close()
        for match in self._running.values():
            match.stop(SERVER_STOPPED)
        if self._running:
            _, slow = await asyncio.wait(list(self._running), timeout=FAREWELL_S)
            for task in slow:
                task.cancel()
                with contextlib.suppress(asyncio.CancelledError):
                    await task

    def _seat(self, choice: OpponentChoice, budget_ms: float | None) -> Seat:
        service = self.services.get(choice.name)
        if service is None:
            names = ", ".join(name for name, one in self.services.items() if one.owner is None)
            raise Refused("not_found", f"no such opponent; this server has {names}")
        budget_ms = choice.budget_ms or budget_ms or service.budget_ms or self.config.budget_ms
        return policy_seat(service, budget_ms, choice.pace)

    def _start(self, match: Match) -> None:
        self.matches[match.id] = match
        task = asyncio.create_task(match.run(self.runtime))
        self._running[task] = match
        task.add_done_callback(self._ended)

    def _ended(self, task: asyncio.Task[None]) -> None:
        match = self._running.pop(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("race %s failed", match.id, exc_info=error)
        if visitor := self._opened_by.pop(match, None):
            self._races.give_back(visitor)
        asyncio.get_running_loop().call_later(KEEP_ENDED_S, self._forget, match.id)
        # It moves to the end of the dictionary, so that the first to end are the first forgotten.
        self.matches[match.id] = self.matches.pop(match.id, match)
        ended = [one.id for one in self.matches.values() if one.ended.is_set() and not one.held]
        for race in ended[:-KEPT_ENDED]:
            del self.matches[race]

    def _forget(self, race: str) -> None:
        if race in self.matches and self.matches[race].held:
            asyncio.get_running_loop().call_later(KEEP_ENDED_S, self._forget, race)
        else:
            self.matches.pop(race, None)


def allowed(conditions: Conditions, visitor: Visitor) -> Conditions:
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
