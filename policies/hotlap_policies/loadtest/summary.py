"""A run in statistics, with a judgement of whether they can be trusted."""

from typing import Self

import numpy as np
from pydantic import BaseModel
from scipy.special import betaincinv

from hotlap.arrays import Doubles
from hotlap.latency.verdict import Outcome
from hotlap_policies.loadtest.load import Arrivals, Load
from hotlap_policies.loadtest.samples import Samples

HOLDING_MISS_RATE = 0.01
MAX_UNVERIFIED = 0.01
CONFIDENCE = 0.95


class Spread(BaseModel):
    """In milliseconds; null where nothing was measured."""

    p50: float | None = None
    p90: float | None = None
    p99: float | None = None
    p999: float | None = None
    max: float | None = None

    @classmethod
    def of(cls, values: Doubles, weights: Doubles | None = None) -> Self:
        known = ~np.isnan(values)
        if not known.any():
            return cls()
        shares = [0.5, 0.9, 0.99, 0.999, 1]
        counts = None if weights is None else weights[known]
        statistics = np.quantile(values[known], shares, weights=counts, method="inverted_cdf")
        return cls(**dict(zip(cls.model_fields, statistics.round(3), strict=True)))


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
    latency_ms: Spread
    infer_ms: Spread  # as the service reports it
    other_ms: Spread  # the rest: network, queues, packing
    generator_lateness_ms: Spread
    generator_load: float  # share of a core
    valid: bool
    invalid_because: str | None
    max_cars: int | None = None  # these two are set by a search
    max_cars_limited_by: str | None = None

    @property
    def holds(self) -> bool:
        return self.valid and self.miss_rate <= HOLDING_MISS_RATE


def summarise(name: str, load: Load, samples: Samples) -> Summary:
    _, cars, latency, infer = samples.latencies()
    requests, misses = samples.requests, samples.misses
    unverified = samples.outcomes[Outcome.UNVERIFIED]
    lateness = Spread.of(np.array(samples.lateness_ms))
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
        # Cars that share a moment share their luck, so each round of turns is one trial.
        miss_rate_bound=upper_bound(rate, max(requests / load.cars, 1)),
        offered_per_s=load.cars / load.period_s,
        achieved_per_s=(requests - misses - unverified) / seconds,
        latency_ms=Spread.of(latency, cars),
        infer_ms=Spread.of(infer, cars),
        other_ms=Spread.of(np.maximum(latency - infer, 0), cars),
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
