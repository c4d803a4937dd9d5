"""Small pieces of the sentences that the server says to people."""

from collections.abc import Sequence

from hotlap.wire.api import RaceSettings


def listed(names: Sequence[str]) -> str:
    """Such as "Ann, Bo and 3 more"."""
    if len(names) > 3:
        names = [*names[:2], f"{len(names) - 2} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def ordinal(place: int) -> str:
    suffix = "th" if 10 < place % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(place % 10, "th")
    return f"{place}{suffix}"


def lap_time(seconds: float) -> str:
    minutes, rest = divmod(round(seconds, 2), 60)
    return f"{minutes:.0f}:{rest:05.2f}"


def describe(settings: RaceSettings) -> str:
    laps = f"{settings.laps} lap{'s' * (settings.laps > 1)} of {settings.track}"
    rivals = listed([f"{one.name} ({one.pace})" for one in settings.opponents])
    return laps + f" against {rivals}" * bool(rivals) + ", with contact" * settings.contact
