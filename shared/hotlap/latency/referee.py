"""Judges the turns of one connection. Times and replies go in, and outcomes come out.

An answer is good only if it is known to have come within the budget, and late only if it is known
not to have. There is no clock and no socket here. Times are nanoseconds on any one steady clock.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

from hotlap.arrays import Bools, Floats
from hotlap.latency.budget import Budget
from hotlap.latency.verdict import Outcome, Turn
from hotlap.setting import TICK_RATE

REDIAL_AFTER_TICKS = 2 * TICK_RATE
REDIAL_AFTER_TURNS = 3
LOCKSTEP_LIMIT_S = 10
FIRST_ANSWER_S = 60  # in lockstep; a policy may compile when it is first asked
# A late answer's latency is its upper bound only if the lower one is this near. Otherwise the upper
# one may be mostly the reader's own delay, and the lower one is reported.
CLOSE_BOUNDS_NS = 4_000_000


class Moment(NamedTuple):
    """The bounds on when something happened. A kernel's timestamp makes them equal."""

    earliest_ns: int
    latest_ns: int


@dataclass(slots=True)
class Reply:
    """A frame from a service: `plans`, or else a `fault` and its `reason`."""

    plans: Floats | None = None
    non_finite: Bools | None = None  # which cars' plans, if any are
    unclipped: NDArray[Any] | None = None  # the plans as they came
    id: object = None
    infer_ms: float | None = None
    fault: Outcome = Outcome.MALFORMED
    reason: str = ""


class Referee:
    def __init__(self, budget: Budget, *, lockstep: bool = False) -> None:
        self.budget, self.lockstep = budget, lockstep
        self.connected = False  # if it falls to False, the caller hangs up and dials again
        self.down_reason = "not connected"
        self.has_heard = False  # any answer, on any connection
        patience_ticks = max(REDIAL_AFTER_TICKS, REDIAL_AFTER_TURNS * budget.turn_ticks)
        self._patience_ns = patience_ticks * 10**9 // TICK_RATE
        self._asked: Turn | None = None
        self._id = 0
        self._sent = Moment(0, 0)
        self._missing_at_ns = 0  # the latest time at which the answer is known not to have come
        self._skipped: list[tuple[Turn, int]] = []  # turns that fell due while it was owed
        self._unasked_reply = False

    @property
    def is_owed(self) -> bool:
        """Whether a request has not been answered, be it in time or not."""
        return self._asked is not None

    @property
    def is_open(self) -> bool:
        """Whether a request awaits its outcome."""
        return self._asked is not None and not self._asked.owed

    @property
    def allowed_ns(self) -> int:
        if self.lockstep:
            return (LOCKSTEP_LIMIT_S if self.has_heard else FIRST_ANSWER_S) * 10**9
        return self.budget.microseconds * 1000

    @property
    def look_at_ns(self) -> int:
        """From when a look that finds nothing decides something, while an answer is owed."""
        return self._sent.latest_ns + (self.allowed_ns if self.is_open else self._patience_ns)

    def connect(self) -> None:
        self.connected = True

    def begin(self, turn: Turn, request_id: int, now_ns: int) -> bool:
        """Whether to send this turn's request, and then call `written`. If not, it is a miss."""
        if self._unasked_reply:
            self._unasked_reply = False
            turn.outcome, turn.reason = Outcome.UNASKED, _UNASKED
        elif not self.connected:
            turn.outcome, turn.reason = Outcome.DOWN, self.down_reason
        elif self._asked is not None:
            turn.outcome, turn.owed = Outcome.OWED, True
            self._skipped.append((turn, now_ns))
        else:
            self._asked, self._id = turn, request_id
            return True
        return False

    def written(self, sent: Moment) -> None:
        """The budget runs from when the request left, however long the writing took."""
        self._sent, self._missing_at_ns = sent, sent.earliest_ns

    def found_nothing(self, looked_ns: int) -> None:
        """A look at the socket, begun at that time, found no reply."""
        turn, self._missing_at_ns = self._asked, max(looked_ns, self._missing_at_ns)
        if turn is None or looked_ns < self.look_at_ns:
            return
        if turn.owed:
            self.disconnect(NEVER_CAME, looked_ns)
        else:
            turn.outcome, turn.reason, turn.owed = Outcome.LATE, self._lateness(), True

    def reply(self, reply: Reply, arrived: Moment) -> None:
        turn = self._asked
        if turn is None:
            self._unasked_reply = self.connected
            self.disconnect(_UNASKED, arrived.latest_ns)
            return
        if reply.id is not None and reply.id != self._id:
            reason = f"the reply has id {reply.id!r:.20}, not {self._id}"
            reply = Reply(fault=Outcome.UNASKED, reason=reason)
        earliest_ns, latest_ns = max(arrived.earliest_ns, self._missing_at_ns), arrived.latest_ns
        most_ns, turn.infer_ms = latest_ns - self._sent.earliest_ns, reply.infer_ms
        allowed_ns = self.allowed_ns

        if turn.owed or earliest_ns - self._sent.latest_ns > allowed_ns:
            turn.outcome = Outcome.LATE
            turn.reason = ", and ".join(filter(None, [self._lateness(), reply.reason]))
            is_close = earliest_ns < latest_ns <= earliest_ns + CLOSE_BOUNDS_NS
            self._settle(turn, latest_ns if is_close else earliest_ns, latest_ns)
        else:
            in_time = most_ns <= allowed_ns
            turn.latency_ms = most_ns / 1e6 if in_time else None
            if reply.plans is None:
                turn.outcome, turn.reason = reply.fault, reply.reason
            else:
                turn.outcome = Outcome.GOOD if in_time else Outcome.UNVERIFIED
                turn.plans, turn.non_finite = reply.plans, reply.non_finite
                turn.unclipped = reply.unclipped
        self._asked, self.has_heard = None, True
        if reply.plans is None and reply.fault in (Outcome.UNASKED, Outcome.ERROR):
            self.disconnect(reply.reason, latest_ns)

    def disconnect(self, reason: str, now_ns: int) -> None:
        turn, self._asked = self._asked, None
        if turn is not None and turn.owed:  # the true wait is at least this long
            self._settle(turn, now_ns, now_ns)
        elif turn is not None:
            turn.outcome, turn.reason = Outcome.DOWN, reason
        self.connected, self.down_reason = False, reason

    def _settle(self, late: Turn, came_ns: int, latest_ns: int) -> None:
        late.latency_ms, late.owed = (came_ns - self._sent.latest_ns) / 1e6, False
        for turn, due_ns in self._skipped:
            turn.owed = False
            if due_ns > latest_ns:
                turn.outcome = Outcome.UNVERIFIED  # nothing was owed: the answer lay unread
            elif came_ns > due_ns:
                turn.waited_ms = (came_ns - due_ns) / 1e6
        self._skipped = []

    def _lateness(self) -> str:
        if self.lockstep:
            return f"no answer within {self.allowed_ns / 1e9:g} s"
        return f"no answer within {self.budget.ms:g} ms"


NEVER_CAME = "an answer never came"
_UNASKED = "a reply came that nothing had asked for"
