"""Judges the turns of one connection. Times and replies go in, and verdicts come out.

It has no clock and no socket. Times are nanoseconds on any one steady clock.
"""

from dataclasses import dataclass

from hotlap.arrays import Bools, Floats, Ints
from hotlap.budget import Budget
from hotlap.setting import TICK_RATE
from hotlap.verdict import Outcome, Overdue, Verdict

REDIAL_AFTER_TICKS = 2 * TICK_RATE
REDIAL_AFTER_TURNS = 3
LOCKSTEP_LIMIT_S = 10


@dataclass(slots=True)
class Reply:
    """A frame from a service: `plans` and `finite`, or else a `fault` and its `reason`."""

    plans: Floats | None = None
    finite: Bools | None = None
    id: object = None
    infer_ms: float | None = None
    fault: Outcome = Outcome.MALFORMED
    reason: str = ""


@dataclass(slots=True)
class _Turn:
    tick: int
    cars: Ints
    at_ns: int


def rule_on(turn: int, cars: Ints, reply: Reply, outcome: Outcome) -> list[Verdict]:
    """The verdicts on a reply that came in time. A bad row misses only its own car."""
    if reply.plans is None or reply.finite is None:
        return [Verdict(turn, cars, reply.fault, reason=reply.reason)]
    if reply.finite.all():
        return [Verdict(turn, cars, outcome, reply.plans)]
    good = reply.finite
    verdicts = [
        Verdict(turn, cars[good], outcome, reply.plans[good]),
        Verdict(turn, cars[~good], Outcome.NON_FINITE, reason="an action is not a finite pair"),
    ]
    return [verdict for verdict in verdicts if len(verdict.cars)]


class Referee:
    def __init__(self, budget: Budget, *, lockstep: bool = False) -> None:
        self.budget = budget
        self.connected = False  # if it falls to False, the caller hangs up and dials again
        self.deadline_ns: int | None = None  # of the request that has no verdict yet
        self._allowed_ns = LOCKSTEP_LIMIT_S * 10**9 if lockstep else budget.microseconds * 1000
        self._patience = max(REDIAL_AFTER_TICKS, REDIAL_AFTER_TURNS * budget.turn_ticks)
        self._asked: _Turn | None = None
        self._skipped: list[_Turn] = []  # turns that fell due while an answer was owed
        self._unasked_reply = False
        self._down_reason = "not connected"
        self._events: list[Verdict | Overdue] = []

    @property
    def is_owed(self) -> bool:
        return self._asked is not None

    def events(self) -> list[Verdict | Overdue]:
        events, self._events = self._events, []
        return events

    def connect(self) -> None:
        self.connected = True

    def turn(self, tick: int, cars: Ints, now_ns: int) -> bool:
        """Whether to send this turn's request, with the tick as its id. If not, it is a miss."""
        turn = _Turn(tick, cars, now_ns)
        if self._asked is not None and tick - self._asked.tick >= self._patience:
            self.disconnect(now_ns, "an answer never came")
        if self._unasked_reply:
            self._unasked_reply = False
            self._miss(turn, Outcome.UNASKED, "a reply came that nothing had asked for")
        elif not self.connected:
            self._miss(turn, Outcome.DOWN, self._down_reason)
        elif self._asked is not None:
            self._skipped.append(turn)
            self._miss(turn, Outcome.OWED, "an earlier answer was still owed")
        else:
            self._asked, self.deadline_ns = turn, now_ns + self._allowed_ns
            return True
        return False

    def written(self, now_ns: int) -> None:
        """The request has left. The budget runs from now, however long the writing took."""
        if self.deadline_ns is not None:
            self.deadline_ns = now_ns + self._allowed_ns

    def found_nothing(self, looked_ns: int) -> None:
        """A look at the socket, begun at that time, found no reply."""
        if self._asked and self.deadline_ns is not None and looked_ns >= self.deadline_ns:
            self._miss(self._asked, Outcome.LATE, self._lateness())
            self.deadline_ns = None

    def reply(self, reply: Reply, now_ns: int) -> None:
        asked = self._asked
        if asked is None:
            self._unasked_reply = self.connected
            self.disconnect(now_ns, "a reply came that nothing had asked for")
            return
        if reply.id is not None and reply.id != asked.tick:
            reason = f"the reply has id {reply.id!r:.20}, not {asked.tick}"
            reply = Reply(fault=Outcome.UNASKED, reason=reason)
        if self.deadline_ns is None:
            self._events.append(self._overdue(asked, now_ns, reply.infer_ms))
        else:
            self._judge(asked, reply, now_ns)
        self._clear(now_ns)
        if reply.plans is None and reply.fault in (Outcome.UNASKED, Outcome.ERROR):
            self.disconnect(now_ns, reply.reason)

    def disconnect(self, now_ns: int, reason: str) -> None:
        if self._asked is not None and self.deadline_ns is not None:
            self._miss(self._asked, Outcome.DOWN, reason)
        elif self._asked is not None:  # the true wait is at least this long
            self._events.append(self._overdue(self._asked, now_ns))
        self._clear(now_ns)
        self.connected, self._down_reason = False, reason

    def _judge(self, asked: _Turn, reply: Reply, now_ns: int) -> None:
        waited_ns = now_ns - asked.at_ns
        if waited_ns <= self._allowed_ns:
            verdicts = rule_on(asked.tick, asked.cars, reply, Outcome.GOOD)
        elif (reply.infer_ms or 0.0) * 1e6 <= self._allowed_ns:
            # No look after the deadline came up empty, so the delay may be the server's own.
            verdicts = rule_on(asked.tick, asked.cars, reply, Outcome.UNVERIFIED)
        else:
            verdicts = [Verdict(asked.tick, asked.cars, Outcome.LATE, reason=self._lateness())]
        for verdict in verdicts:
            verdict.latency_ms, verdict.infer_ms = waited_ns / 1e6, reply.infer_ms
        self._events += verdicts

    def _clear(self, now_ns: int) -> None:
        # A skipped turn has waited too, so a stall shows in the percentiles at its true weight.
        self._events += [self._overdue(turn, now_ns) for turn in self._skipped]
        self._asked, self.deadline_ns, self._skipped = None, None, []

    def _overdue(self, turn: _Turn, now_ns: int, infer_ms: float | None = None) -> Overdue:
        return Overdue(turn.tick, turn.cars, (now_ns - turn.at_ns) / 1e6, infer_ms)

    def _miss(self, turn: _Turn, outcome: Outcome, reason: str) -> None:
        self._events.append(Verdict(turn.tick, turn.cars, outcome, reason=reason))

    def _lateness(self) -> str:
        return f"no answer within {self._allowed_ns / 1e6:g} ms"
