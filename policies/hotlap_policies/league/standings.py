"""From heat results to standings, with how sure each place is."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from hotlap.race.result import CarResult, RaceResult
from hotlap_policies.league.draw import Heat, League

RESAMPLES = 2000
INTERVAL = (0.025, 0.975)


class Standing(BaseModel):
    position: int
    name: str
    score: float  # mean share of rivals beaten, from 0 to 100
    score_low: float | None  # one round gives no ranges
    score_high: float | None
    position_best: int | None
    position_worst: int | None
    heats: int
    finished: int
    wins: int
    time_ratio: float | None  # mean over its finishes of its time over the winner's
    crashes: int
    misses: int
    problem: str | None
    clean: int  # heats that it finished without a crash
    contacts: int
    notes: str | None


def standings(
    league: League, results: Sequence[tuple[Heat, RaceResult]], crash_penalty_s: float = 0
) -> list[Standing]:
    # Ghosts on one track and seed ran the same race, whichever heat they were in.
    contests: dict[tuple[int, str], list[CarResult]] = defaultdict(list)
    for heat, result in results:
        contests[heat.round, heat.name if league.contact else ""] += result.cars

    column = {competitor.name: index for index, competitor in enumerate(league.competitors)}
    shape = (len(league.tracks) * league.seeds, len(column))
    scores, ratios = np.zeros(shape), np.full(shape, np.nan)
    cars: dict[str, list[CarResult]] = defaultdict(list)
    for (number, _), field in contests.items():
        times = np.array([(car.time_s or np.inf) + crash_penalty_s * car.crashes for car in field])
        for car, time in zip(field, times, strict=True):
            cars[car.name].append(car)
            if car.time_s is not None:
                beaten = (times > time).sum() + ((times == time).sum() - 1) / 2
                scores[number, column[car.name]] = (
                    100 * beaten / (len(field) - 1) if len(field) > 1 else 100
                )
                ratios[number, column[car.name]] = time / times.min()

    rounds = len(scores)
    draws = np.random.default_rng(0).multinomial(rounds, np.full(rounds, 1 / rounds), RESAMPLES)
    resampled = (draws @ scores / rounds).round(9)
    low, high = np.quantile(resampled, INTERVAL, axis=0)
    best, worst = np.quantile(
        [_places(row) for row in resampled], INTERVAL, axis=0, method="nearest"
    )
    means = scores.mean(axis=0).round(9)

    table = []
    for index, (competitor, place) in enumerate(
        zip(league.competitors, _places(means), strict=True)
    ):
        own, finishes = cars[competitor.name], ratios[~np.isnan(ratios[:, index]), index]
        table.append(
            Standing(
                position=place,
                name=competitor.name,
                score=round(means[index], 2),
                score_low=round(low[index], 2) if rounds > 1 else None,
                score_high=round(high[index], 2) if rounds > 1 else None,
                position_best=best[index] if rounds > 1 else None,
                position_worst=worst[index] if rounds > 1 else None,
                heats=len(own),
                finished=len(finishes),
                wins=int((finishes == 1).sum()),
                time_ratio=round(finishes.mean(), 4) if len(finishes) else None,
                crashes=sum(car.crashes for car in own),
                misses=sum(car.misses for car in own),
                problem=competitor.problem or _problem(own),
                clean=sum(car.time_s is not None and not car.crashes for car in own),
                contacts=sum(car.contacts for car in own),
                notes="; ".join(competitor.notes) or None,
            )
        )
    return sorted(table, key=lambda standing: (standing.position, standing.name))


def _places(scores: np.ndarray) -> np.ndarray:
    """Equal scores share the better place."""
    return np.asarray(np.searchsorted(np.sort(-scores), -scores) + 1)


def _problem(cars: list[CarResult]) -> str | None:
    missed = [car.problem for car in cars if car.problem]
    slow = sum(car.status == "running" for car in cars)
    return missed[0] if missed else f"out of time in {slow} of its heats" if slow else None
