"""A driver behind the policy protocol, as a web app."""

import random
import secrets
from dataclasses import dataclass
from time import perf_counter_ns, sleep

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.applications import Starlette
from starlette.routing import WebSocketRoute
from starlette.types import ASGIApp
from starlette.websockets import WebSocket

from hotlap.errors import HotlapError
from hotlap.policy import Driver
from hotlap.wire.channel import MAX_FRAME_BYTES
from hotlap.wire.guard import Guard
from hotlap.wire.hosting import LATENCY_BUCKETS_S, accept, health_routes
from hotlap.wire.pacing import sleep_until
from hotlap.wire.policy.answering import Answerer
from hotlap.wire.refusal import Refused

MAX_DELAY_MS = 60_000


@dataclass
class Slowness:
    """Makes a service slow on purpose."""

    delay_ms: float = 0.0
    jitter_ms: float = 0.0  # up to this much more, evenly spread
    stall_s: float = 0.0  # the whole service freezes for this long...
    stall_every_s: float = 10.0  # ...this often, first after half of that time under load

    def __post_init__(self) -> None:
        if not (0 <= self.delay_ms <= MAX_DELAY_MS and 0 <= self.jitter_ms <= MAX_DELAY_MS):
            raise HotlapError(f"a delay and a jitter must be 0 to {MAX_DELAY_MS} ms")
        if not 0 <= self.stall_s < self.stall_every_s <= 3600:
            raise HotlapError("a stall must be shorter than the time between stalls")
        self._rng = random.Random(0)
        self._stall_at_ns = self._last_ns = 0

    async def linger(self) -> None:
        now, every_ns = perf_counter_ns(), int(self.stall_every_s * 1e9)
        if not self._last_ns or now - self._last_ns > 2e9:  # a new run gets the same stalls
            self._stall_at_ns = now + every_ns // 2
        if self.stall_s and now >= self._stall_at_ns:
            self._stall_at_ns += every_ns
            sleep(self.stall_s)  # blocks the event loop, as a real freeze would
        self._last_ns = perf_counter_ns()
        if delay_ms := self.delay_ms + self._rng.uniform(0, self.jitter_ms):
            await sleep_until(self._last_ns + int(delay_ms * 1e6), exactly=True)


def create_app(
    driver: Driver, slowness: Slowness | None = None, api_key: str | None = None
) -> ASGIApp:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    clients = Gauge("hotlap_policy_clients", "Open connections", registry=registry)
    cars_answered = Counter("hotlap_policy_actions", "Cars answered for", registry=registry)
    inference = Histogram(
        "hotlap_policy_infer_seconds",
        "Time in the policy",
        buckets=LATENCY_BUCKETS_S,
        registry=registry,
    )

    def answered(cars: int, infer_ms: float) -> None:
        cars_answered.inc(cars)
        inference.observe(infer_ms / 1000)

    answerer = Answerer(driver, slowness.linger if slowness else None, answered)

    async def converse(websocket: WebSocket) -> None:
        offered = websocket.headers.get("authorization", "").encode()
        channel = await accept(websocket, MAX_FRAME_BYTES)
        if api_key and not secrets.compare_digest(offered, f"Api-Key {api_key}".encode()):
            await channel.close(Refused("no_token", "the service needs its API key"))
            return
        with clients.track_inprogress():
            await answerer.converse(channel)

    # Not FastAPI, which would add a third of a second to the start of every service.
    routes = [*health_routes(registry), WebSocketRoute("/{path:path}", converse)]
    return Guard(Starlette(routes=routes))
