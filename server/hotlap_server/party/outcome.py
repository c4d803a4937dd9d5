"""How a race came out, in words, for one who drove in it or one who watched."""

from hotlap.race.controls import RETIRE_AFTER_TICKS
from hotlap.setting import TICK_RATE
from hotlap.wire.party import Card
from hotlap_server.match.match import Match
from hotlap_server.party.wording import lap_time, listed, ordinal, sentence
from hotlap_server.results.duel import absent_models

SILENCE = f"nothing came from you for {RETIRE_AFTER_TICKS // TICK_RATE} s, as when a line is lost"


def outcome(match: Match, car: int | None) -> Card:
    """It is read from what has been stored, so it says nothing that a crash could take back."""
    replay, because = match.record.replay, match.ended_because
    if replay is None or match.phase == "cancelled":
        detail = sentence(because) if because else ""
        return Card(kind="notice", headline="The race was called off", detail=detail)

    cars = replay.result.cars
    winners = [one for one in cars if one.position == 1 and one.time_s]
    cut_short = f"The race ended because {because}." if because else ""
    if car is None:
        headline = f"{winners[0].name} wins" if len(winners) == 1 else "A dead heat"
        return Card(
            kind="result", headline=headline if winners else "The race is over", detail=cut_short
        )

    own, person = cars[car], match.seats[car].person
    if own.time_s is None:
        headline, detail = "You did not finish", cut_short
        if own.status == "retired":
            detail = f"Your car retired because {(person and person.retired_because) or SILENCE}."
    elif own.position > 1:
        headline = f"{ordinal(own.position)} place"
        detail = f"{own.time_s - (winners[0].time_s or 0):.2f} s behind {winners[0].name}"
    else:
        absent = [other for other in absent_models(replay) if other != car]
        detail = f"Best lap {lap_time(min(own.laps_s))}"
        if len(cars) == len(absent) + 1:
            headline = "Finished"
        elif len(winners) > 1:
            headline = "A dead heat"
        else:
            headline = "You and the model win!" if own.budget_ms else "You win!"
        if absent:
            names = listed([cars[other].name for other in absent])
            detail += f". Beating {names} does not count: it was down or late."
    return Card(kind="result", headline=headline, detail=detail, laps_s=own.laps_s)
