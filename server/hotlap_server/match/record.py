"""Stores a race as it goes on, so that no lap or win that anyone was told of can be lost."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence

from hotlap.errors import HotlapError
from hotlap.files.replay import Replay
from hotlap_server.match.live_race import LiveRace
from hotlap_server.match.seats import Person, Seat
from hotlap_server.results.store import Results

# Each time, the whole race is written. So a mere lap is stored only if it adds this share.
MIN_GROWTH = 0.1
SERVER_LOST = "the server stopped during the race"  # stands until the real end replaces it


class Record:
    def __init__(self, race: str, *, lockstep: bool, changed: Callable[[], None]) -> None:
        self.results: Results | None = None
        self.replay: Replay | None = None  # the race so far, once storing it has been tried
        self.stored = False
        self.problem: str | None = None  # why the latest try failed
        self._race, self._lockstep, self._changed = race, lockstep, changed
        self._writing = asyncio.Lock()
        self._amendments: set[asyncio.Task[None]] = set()

    def has_end_of(self, car: int) -> bool:
        return self.replay is not None and self.replay.result.cars[car].status != "running"

    async def keep_up(self, live: LiveRace, seats: Sequence[Seat]) -> None:
        """Stores at each milestone of a person, until it is cancelled."""
        people = [car for car, seat in enumerate(seats) if seat.person]
        while await live.milestone.wait():
            live.milestone.clear()
            race, kept = live.race, self.replay.result.ticks if self.replay else 0
            ended = any(car in race.left_at and not self.has_end_of(car) for car in people)
            is_due = ended or race.tick > (1 + MIN_GROWTH) * kept
            if is_due and not (race.is_over or live.is_deserted):
                await asyncio.shield(self.store(live, seats, SERVER_LOST))
                self._changed()

    async def store(self, live: LiveRace, seats: Sequence[Seat], because: str | None) -> None:
        async with self._writing:
            race = live.race.so_far()
            people = {car: seat.person.so_far() for car, seat in enumerate(seats) if seat.person}
            replay = await asyncio.to_thread(
                lambda: Replay.of(race, race.result(live.clock_report))
            )
            if self.results is not None:
                try:
                    await asyncio.to_thread(
                        self.results.store,
                        self._race,
                        replay,
                        lockstep=self._lockstep,
                        people=people,
                        ended_because=because,
                    )
                    self.stored, self.problem = True, None
                except HotlapError as error:
                    self.problem = f"the result was not stored: {error}"
            self.replay = replay

    def amend(self, person: Person) -> None:
        """Brings a stored recording up to date, after some of it was discarded."""

        async def write() -> None:
            async with self._writing:
                if self.results is not None and self.stored:
                    spans = self._race, person.driver.id, list(person.recorder.spans)
                    with contextlib.suppress(HotlapError):  # the longer recording stands
                        await asyncio.to_thread(self.results.drivers.amend_recording, *spans)

        self._amendments.add(task := asyncio.create_task(write()))
        task.add_done_callback(self._amendments.discard)
