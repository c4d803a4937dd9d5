"""Who is in a party, who is its host, and when it starts. It is told the time, and has no I/O."""

import collections
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from hotlap.wire.party import MemberState

FIRST_ARRIVAL_S = 60.0  # from joining to connecting
AWAY_S = 1800.0  # the absence that ends a membership
HOST_AWAY_S = 20.0  # after this, the next member stands in until the host is back
KEPT_NEWS, KEPT_LEAVERS = 3, 8


@dataclass(eq=False)
class Member:
    driver: str  # their id
    name: str
    away_since: float | None
    patience_s: float
    # In the `room`, a member waits for the next race. One whom a start left out is at its `result`.
    place: Literal["room", "race", "result"] = "room"
    ready: bool = False
    excused: bool = False  # left out while away, and not waited for until they are back
    news: collections.deque[str] = field(
        default_factory=lambda: collections.deque(maxlen=KEPT_NEWS)
    )

    @property
    def is_here(self) -> bool:
        return self.away_since is None

    @property
    def state(self) -> MemberState:
        if not self.is_here:
            return "away"
        if self.place == "room":
            return "ready" if self.ready else "not ready"
        return "racing" if self.place == "race" else "at the result"


class Party:
    """Call `due` after any event, and `begin` with whom it names."""

    def __init__(self, *, expects_company: bool) -> None:
        self.members: dict[str, Member] = {}  # in the order in which they joined
        self.leavers: dict[str, str] = {}  # names, since the last start
        self.host: Member | None = None
        self._expects_company = expects_company

    @property
    def awaited(self) -> list[Member]:
        """Those for whom the start waits."""
        return [m for m in self.members.values() if m.state != "ready" and not m.excused]

    @property
    def in_room(self) -> list[Member]:
        return [m for m in self.members.values() if m.state in ("ready", "not ready")]

    def join(self, driver: str, name: str, now: float, patience_s: float = FIRST_ARRIVAL_S) -> None:
        if driver in self.members:
            self.members[driver].name = name
            return
        self._expects_company |= bool(self.members)
        self.tell(f"{name} has joined")
        self.leavers.pop(driver, None)
        self.members[driver] = Member(driver, name, now, patience_s)
        self._choose_host(now)

    def leave(self, driver: str, now: float, how: str = "has left") -> None:
        member = self.members.pop(driver)
        self.leavers = dict([*self.leavers.items(), (driver, member.name)][-KEPT_LEAVERS:])
        self.tell(f"{member.name} {how}")
        self._choose_host(now)

    def note_presence(self, present: Iterable[str], now: float) -> None:
        """Takes all who are connected now. Call it also when time passes while anyone is away."""
        here = set(present)
        for member in self.members.values():
            if member.driver in here:
                self._expects_company |= member.excused and len(self.members) > 1
                member.away_since, member.patience_s, member.excused = None, AWAY_S, False
            elif member.is_here:
                member.away_since = now
        self._choose_host(now)

    def overdue(self, now: float) -> list[Member]:
        """Those who have been away too long to stay members."""
        return [m for m in self.members.values() if _away_s(m, now) > m.patience_s]

    def enter_room(self, driver: str) -> None:
        member = self.members[driver]
        if member.place != "room":
            member.place, member.ready = "room", False

    def set_ready(self, driver: str, ready: bool) -> None:
        self.members[driver].ready = ready and self.members[driver].place == "room"

    def change_race(self, by: str, description: str) -> None:
        """Nobody stays ready for a race that they have not seen."""
        for member in self.members.values():
            member.ready = False
            if member.driver != by:
                member.news.append(f"The next race is now {description}")

    def close_room(self) -> None:
        for member in self.members.values():
            if member.place == "room":
                member.place, member.ready = "result", False

    def due(self) -> list[Member]:
        """Who start now, because all are ready. Nobody who expects company starts alone."""
        grid = self.in_room
        return [] if self.awaited or (len(grid) < 2 and self._expects_company) else grid

    def hurry(self, driver: str) -> list[Member]:
        """Who start now, because this member will not wait."""
        member = self.members[driver]
        return self.in_room if member is self.host and member in self.in_room else []

    def begin(self, grid: list[Member]) -> None:
        self._expects_company, self.leavers = len(grid) > 1, {}
        self.close_room()
        for member in self.members.values():
            if member in grid:
                member.place = "race"
            elif not member.excused:
                member.excused = not member.is_here
                member.news.append("A race has started without you; you can join the next")

    def call_off(self, drivers: Iterable[str]) -> None:
        """These were in a countdown, and are as ready as they were."""
        for driver in drivers:
            self.members[driver].place, self.members[driver].ready = "room", True

    def finish(self, driver: str) -> None:
        if self.members[driver].place == "race":
            self.members[driver].place = "result"

    def tell(self, news: str) -> None:
        for member in self.members.values():
            member.news.append(news)

    def _choose_host(self, now: float) -> None:
        members = list(self.members.values())
        able = [member for member in members if _away_s(member, now) <= HOST_AWAY_S]
        before, self.host = self.host, next(iter(able or members), None)
        if before is not None and self.host is not None and self.host is not before:
            for member in members:
                who = "You are" if member is self.host else f"{self.host.name} is"
                member.news.append(f"{who} the host now")


def _away_s(member: Member, now: float) -> float:
    return 0.0 if member.away_since is None else now - member.away_since
