"""The statistics of a run, with a judgement of whether they can be trusted."""

import numpy as np
from pydantic import BaseModel, computed_field
from scipy.special import betaincinv

from hotlap.latency.percentiles import Percentiles
from hotlap.latency.verdict import Outcome
from hotlap_policies.loadtest.load import Arrivals, Load
from hotlap_policies.loadtest.samples import Samples

MAX_UNVERIFIED = 0.01
CONFIDENCE = 0.95
QUANTILES = 1000


class Summary(BaseModel):
    name: str
    cars: int
    connections: int
    arrivals: Arrivals
    budget_ms: float
    seconds: float
    requests: int  # turns of cars, sent or not
    misses: int
    miss_causes: dict[str, int]
    problem: str | None
    unverified: int
    miss_rate: float
    miss_rate_bound: float  # upper, at 95%
    offered_per_s: float
    achieved_per_s: float  # answers in time
    latency_ms: Percentiles  # of answers, in time or late
    skipped_wait_ms: Percentiles  # of turns that were skipped, until the answer that was owed came
    turn_ms: Percentiles  # of both: what a car waits
    infer_ms: Percentiles  # as the service reports it
    other_ms: Percentiles  # the rest: network, queues, packing
    generator_lateness_ms: Percentiles
    generator_load: float  # share of a core
    valid: bool
    invalid_because: str | None
    latency_quantiles_ms: list[float]  # evenly spaced, for `hotlap eval --latencies`
    max_miss_rate: float  # with which it holds
    max_cars: int | None = None  # these two are set by a search
    max_cars_limited_by: str | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def holds(self) -> bool | None:
        """None if the run is not valid."""
        return self.miss_rate <= self.max_miss_rate if self.valid else None


def summarise(name: str, load: Load, samples: Samples) -> Summary:
    _, cars, latency, infer = samples.latencies()
    skipped_cars, waits = samples.waits()
    shares = (np.arange(QUANTILES) + 0.5) / QUANTILES
    quantiles = (
        [np.quantile(latency, shares, weights=cars, method="inverted_cdf")] if len(latency) else []
    )
    requests, misses = samples.requests, samples.misses
    unverified = samples.outcomes[Outcome.UNVERIFIED]
    lateness = Percentiles.of(samples.lateness_ms)
    seconds = max(load.seconds, samples.elapsed_s)

    flaw = None
    if (lateness.p99 or 0) > load.period_s * 1000:
        flaw = f"the generator fell {lateness.p99:.0f} ms behind its schedule (p99)"
    elif unverified > MAX_UNVERIFIED * requests:
        flaw = (
            f"the generator saw {unverified / requests:.1%} of the answers too late to judge them"
        )

    rate = misses / max(requests, 1)
    return Summary(
        name=name,
        cars=load.cars,
        connections=samples.connections,
        arrivals=load.arrivals,
        budget_ms=load.budget.ms,
        seconds=load.seconds,
        requests=requests,
        misses=misses,
        miss_causes={o.name.lower(): n for o, n in samples.outcomes.items() if o.is_miss},
        problem=samples.problem,
        unverified=unverified,
        miss_rate=rate,
        # Cars that ask together tend to miss together, so each round of turns counts as one trial.
        miss_rate_bound=upper_bound(rate, max(requests / load.cars, 1)),
        offered_per_s=load.cars / load.period_s,
        achieved_per_s=(requests - misses - unverified) / seconds,
        latency_ms=Percentiles.of(latency, cars),
        skipped_wait_ms=Percentiles.of(waits, skipped_cars),
        turn_ms=Percentiles.of(np.append(latency, waits), np.append(cars, skipped_cars)),
        latency_quantiles_ms=np.ravel(quantiles).round(3).tolist(),
        max_miss_rate=load.max_miss_rate,
        infer_ms=Percentiles.of(infer, cars),
        other_ms=Percentiles.of(np.maximum(latency - infer, 0), cars),
        generator_lateness_ms=lateness,
        generator_load=round(samples.processor_s / seconds, 3),
        valid=flaw is None,
        invalid_because=flaw,
    )


def upper_bound(rate: float, trials: float) -> float:
    """Clopper and Pearson's one-sided bound on a probability."""
    if rate >= 1:
        return 1.0
    return float(betaincinv(rate * trials + 1, (1 - rate) * trials, CONFIDENCE))
