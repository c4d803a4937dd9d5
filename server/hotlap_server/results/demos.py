"""Cuts a person's demo from their race. Each gives the file, and a stem for its name."""

from hotlap.files.action_log import ActionLog
from hotlap.files.demo import Demo
from hotlap.race.recorder import Span
from hotlap.wire.refusal import Refused
from hotlap_server.results.store import Results


def cut(log: ActionLog, car: int, spans: list[Span]) -> tuple[bytes, str]:
    if not spans:
        raise Refused("nothing_recorded", "nothing has been recorded")
    demo = Demo.cut(log, car, spans, "human", log.label.entries[car].name)
    return demo.pack(), demo.stem


def of_stored_race(results: Results, race: str, driver: str, *, driven: bool) -> tuple[bytes, str]:
    """What they recorded, or all that they have `driven` cleanly."""
    log = results.replay(race).log
    return cut(log, *results.drivers.ticks(race, driver, "driven" if driven else "spans"))
