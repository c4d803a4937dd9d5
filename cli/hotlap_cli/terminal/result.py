"""Prints the result of a race."""

from hotlap.race.result import RaceResult
from hotlap_cli.terminal.output import fixed, print_table


def print_result(result: RaceResult) -> None:
    cars = sorted(result.cars, key=lambda car: car.position)
    print_table(
        f"{result.track}, {result.laps} lap{'s' * (result.laps > 1)}",
        ["", "<driver", "time s", "best lap", "crashes", "budget", "p50 ms", "p99 ms", "misses"],
        (
            [
                car.position,
                car.name,
                fixed(car.time_s, 3) if car.time_s else f"{car.status} at {car.distance_m:.0f} m",
                fixed(min(car.laps_s, default=None), 3),
                car.crashes,
                car.budget_ms and f"{car.budget_ms:g} ms",
                fixed(car.latency_ms.p50),
                fixed(car.latency_ms.p99),
                f"{car.misses}/{car.requests}" if car.budget_ms else None,
            ]
            for car in cars
        ),
    )
    for car in cars:
        if car.problem:
            print(f"{car.name} last missed because {car.problem}")
        if car.unverified:
            fate = (
                "were applied" if result.unverified_applied else "were neither applied nor misses"
            )
            print(f"{car.name}: {car.unverified} turns could not be timed, and {fate}")
    print(f"{result.ticks} ticks, {result.overruns} overruns, state hash {result.state_hash}")
