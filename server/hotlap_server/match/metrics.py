"""The server's Prometheus metrics."""

import bisect
import collections
import itertools
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Gauge, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily
from prometheus_client.utils import floatToGoString

from hotlap.latency.verdict import Outcome, Overdue, Verdict
from hotlap.wire.hosting import LATENCY_BUCKETS_S
from hotlap_server.match.clock import TICK_NS

_BOUNDS = [*map(floatToGoString, LATENCY_BUCKETS_S), "+Inf"]


class _Histogram:
    def __init__(self) -> None:
        self._counts, self._sum_s = [0] * len(_BOUNDS), 0.0

    def observe(self, seconds: float) -> None:
        self._counts[bisect.bisect_left(LATENCY_BUCKETS_S, seconds)] += 1
        self._sum_s += seconds

    def add_to(self, family: HistogramMetricFamily, *labels: str) -> None:
        buckets = list(zip(_BOUNDS, itertools.accumulate(self._counts), strict=True))
        family.add_metric(labels, buckets, self._sum_s)


class Metrics:
    """It does the counting for each tick itself, since the library's counters take a lock."""

    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.clients = Gauge("hotlap_clients", "Open connections", ["kind"], registry=registry)
        self.races = Gauge("hotlap_races", "Races that have not ended", registry=registry)
        self.tasks = Gauge("hotlap_tasks", "Tasks on the event loop", registry=registry)
        self._lateness, self._overruns = _Histogram(), 0
        self._latency: dict[str, _Histogram] = collections.defaultdict(_Histogram)
        self._turns: dict[str, list[int]] = collections.defaultdict(lambda: [0] * len(Outcome))
        registry.register(self)

    def tick(self, lateness_ns: float) -> None:
        self._lateness.observe(lateness_ns / 1e9)
        self._overruns += lateness_ns > TICK_NS

    def turn(self, service: str, event: Verdict | Overdue) -> None:
        if event.latency_ms is not None:
            self._latency[service].observe(event.latency_ms / 1000)
        if type(event) is Verdict:
            self._turns[service][event.outcome] += len(event.cars)

    def collect(self) -> Iterator[Metric]:
        lateness = HistogramMetricFamily(
            "hotlap_tick_lateness_seconds",
            "How late the server came to a tick, waits for policies aside",
        )
        self._lateness.add_to(lateness)
        latency = HistogramMetricFamily(
            "hotlap_latency_seconds",
            "From a turn to its answer, once for a race's batch",
            labels=["service"],
        )
        for service, histogram in self._latency.items():
            histogram.add_to(latency, service)
        turns = CounterMetricFamily(
            "hotlap_turns", "Turns of cars, by outcome", labels=["service", "outcome"]
        )
        for (service, counts), outcome in itertools.product(self._turns.items(), Outcome):
            if counts[outcome]:
                turns.add_metric([service, outcome.name.lower()], counts[outcome])
        yield from (lateness, latency, turns)
        yield CounterMetricFamily(
            "hotlap_overruns", "Ticks begun more than a tick late", self._overruns
        )
