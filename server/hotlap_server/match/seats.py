"""Who sits in a car: a policy service, a person, or a person who corrects a policy."""

from dataclasses import dataclass, field, replace

from hotlap.latency.budget import HOLD_TICKS
from hotlap.race.plan import Entry
from hotlap.race.recorder import Recorder, without_run_ups
from hotlap.race.rules import Action, Race
from hotlap.wire.api import THROTTLE_CAPS, Pace
from hotlap.wire.policy.link import Service
from hotlap.wire.stream import Input
from hotlap_server.results.store import Driver, Participant


@dataclass(eq=False)
class Person:
    """A driver in one race."""

    driver: Driver
    ready: bool = False
    connected: bool = False
    retired_because: str | None = None  # unless it was for their silence
    recorder: Recorder = field(default_factory=Recorder)
    # All that they drive, whether or not they record, for a clone to learn from.
    driving: Recorder = field(default_factory=lambda: Recorder(on=True))
    applied_id: int = 0
    _input: tuple[Action, bool, int] | None = None  # with its `hands_on` and `id`
    _action: Action | None = None
    _heard_tick: int = 0

    def so_far(self) -> Participant:
        clean = without_run_ups(self.driving.spans, self.driving.crashes)
        return Participant(self.driver, list(self.recorder.spans), clean)

    def hear(self, message: Input) -> None:
        action = min(max(message.steer, -1.0), 1.0), min(max(message.throttle, 0.0), 1.0)
        self._input = action, message.hands_on, message.id

    def drive(self, race: Race, car: int, *, correcting: bool) -> bool:
        """Gives the latest input to the coming step. Returns whether the person has the wheel."""
        if self._input is not None:
            (action, hands_on, self.applied_id), self._input = self._input, None
            self._action = action if hands_on or not correcting else None
            self._heard_tick = race.tick
            if not correcting:
                race.steer(car, action)
        if self._action is None or race.tick - self._heard_tick >= HOLD_TICKS:
            return False
        if correcting:
            race.override(car, self._action)
        return True


@dataclass(frozen=True, eq=False)
class Seat:
    name: str
    service: Service | None = None
    budget_ms: float | None = None
    throttle_cap: float = 1.0
    person: Person | None = None

    def entry(self, name: str, model_sha256: str | None) -> Entry:
        return Entry(
            name=name,
            budget_ms=self.budget_ms,
            throttle_cap=self.throttle_cap,
            model_sha256=model_sha256,
            corrected=self.service is not None and self.person is not None,
        )


def policy_seat(service: Service, budget_ms: float, pace: Pace = "full") -> Seat:
    name = service.name if pace == "full" else f"{service.name} ({pace})"
    return Seat(name, service, budget_ms, THROTTLE_CAPS[pace])


def person_seat(driver: Driver, pupil: Seat | None = None) -> Seat:
    """A `pupil` drives the car until the person takes the wheel."""
    if pupil is None:
        return Seat(driver.name, person=Person(driver))
    return replace(pupil, name=f"{pupil.name} corrected by {driver.name}", person=Person(driver))
