"""What the stream tells a person of their party, and of what they may do now.

Clients show these as they are and decide nothing, so the page and the window cannot disagree.
"""

from typing import Literal, TypeAlias

from pydantic import BaseModel

from hotlap.wire.api import RaceSettings

MemberState: TypeAlias = Literal["ready", "not ready", "racing", "at the result", "away", "left"]

# The first five are messages of the stream, and the others are calls of the API.
Action: TypeAlias = Literal[
    "ready", "unready", "start", "resume", "take_wheel", "join", "rematch", "change"
]


class MemberInfo(BaseModel):
    name: str
    state: MemberState
    host: bool = False
    you: bool = False


class PartyInfo(BaseModel):
    id: str  # secret from strangers: whoever has it can join at any time
    members: list[MemberInfo]  # and those who have left since the last start
    settings: RaceSettings | None  # of the next race, unless a command line made the party
    open: bool  # others can be invited


class Offer(BaseModel):
    action: Action
    label: str
    settings: RaceSettings | None = None  # for `change`; without them, ask the person


class Card(BaseModel):
    """What stands over the track while the receiver is not racing."""

    kind: Literal["room", "paused", "result", "notice"]
    headline: str
    detail: str = ""
    note: str = ""  # what comes next, or what is being waited for
    laps_s: list[float] = []  # the receiver's own
    main: Offer | None = None  # what Enter does
    others: list[Offer] = []

    @property
    def offers(self) -> list[Offer]:
        return [self.main, *self.others] if self.main else self.others
