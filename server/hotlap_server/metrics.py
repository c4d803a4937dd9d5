"""The server's Prometheus metrics."""

import functools

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from hotlap.verdict import Overdue, Verdict
from hotlap.wire.hosting import LATENCY_BUCKETS_S
from hotlap_server.clock import TICK_NS


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.clients = Gauge("hotlap_clients", "Open connections", ["kind"], registry=registry)
        self.races = Gauge("hotlap_races", "Races that have not ended", registry=registry)
        self.tasks = Gauge("hotlap_tasks", "Tasks on the event loop", registry=registry)
        self._lateness = Histogram(
            "hotlap_tick_lateness_seconds",
            "How late the server came to a tick, waits for policies aside",
            buckets=LATENCY_BUCKETS_S,
            registry=registry,
        )
        self._overruns = Counter(
            "hotlap_overruns", "Ticks begun more than a tick late", registry=registry
        )
        latency = Histogram(
            "hotlap_latency_seconds",
            "From a turn to its answer, once for a batch",
            ["service"],
            buckets=LATENCY_BUCKETS_S,
            registry=registry,
        )
        turns = Counter(
            "hotlap_turns", "Turns of cars, by outcome", ["service", "outcome"], registry=registry
        )
        # Looking up labels costs more than counting.
        self._latency, self._turns = functools.cache(latency.labels), functools.cache(turns.labels)

    def tick(self, lateness_ns: float) -> None:
        self._lateness.observe(lateness_ns / 1e9)
        if lateness_ns > TICK_NS:
            self._overruns.inc()

    def turn(self, service: str, event: Verdict | Overdue) -> None:
        if event.latency_ms is not None:
            self._latency(service).observe(event.latency_ms / 1000)
        if isinstance(event, Verdict):
            self._turns(service, event.outcome.name.lower()).inc(len(event.cars))
