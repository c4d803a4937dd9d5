"""What load to offer: how many cars, when their turns fall, and the states that they send."""

import functools
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from hotlap.arrays import Doubles, Floats
from hotlap.errors import HotlapError
from hotlap.latency.budget import DEFAULT_BUDGET, HOLDING_MISS_RATE, Budget
from hotlap.race.plan import Entry, RacePlan
from hotlap.race.rollout import race_rollout
from hotlap.race.rules import Race
from hotlap.setting import DEFAULT_SETTING, TICK_RATE, Setting
from hotlap.system.open_files import require_sockets
from hotlap.tracks.catalog import load_track
from hotlap_policies.drivers import load_driver

MAX_BATCHED_CARS = 65_536
MAX_CONNECTIONS = 512
MAX_SECONDS = 3600
MAX_TURNS = 20_000_000  # over all connections; each is kept until the end

Arrivals: TypeAlias = Literal["aligned", "staggered", "poisson"]


@dataclass(frozen=True)
class Load:
    cars: int = 1
    budget: Budget = DEFAULT_BUDGET
    seconds: float = 10.0
    arrivals: Arrivals = "aligned"
    may_batch: bool = True
    seed: int = 0
    setting: Setting = DEFAULT_SETTING
    max_miss_rate: float = HOLDING_MISS_RATE

    def __post_init__(self) -> None:
        if not 1 <= self.cars <= MAX_BATCHED_CARS:
            raise HotlapError(f"a load has 1 to {MAX_BATCHED_CARS} cars, not {self.cars}")
        if not 0 < self.seconds <= MAX_SECONDS:
            raise HotlapError(f"a load lasts up to {MAX_SECONDS} s, not {self.seconds:g}")

    @property
    def period_s(self) -> float:
        return self.budget.turn_ticks / TICK_RATE

    def schedule(self, connections: int) -> Doubles:
        """When each connection's turns fall due, as (connections, turns) seconds from the start."""
        count = max(round(self.seconds / self.period_s), 1)
        if connections > MAX_CONNECTIONS:
            raise HotlapError(f"without batching, a load has at most {MAX_CONNECTIONS} cars")
        require_sockets(connections, f"a load of {connections} connections")
        if connections * count > MAX_TURNS:
            raise HotlapError(f"a load has at most {MAX_TURNS:,} requests; shorten it")
        # One stream of arrivals, dealt to the connections in turn.
        order = np.arange(connections * count)
        if self.arrivals == "aligned":
            periods = (order // connections).astype(float)
        elif self.arrivals == "staggered":
            periods = order / connections
        else:  # given their number, Poisson arrivals are uniform over the run
            periods = np.sort(np.random.default_rng(self.seed).uniform(0, count, len(order)))
        return np.asarray(periods.reshape(count, connections).T * self.period_s)


@functools.cache
def driven_states(setting: Setting) -> Floats:
    """Each tick's state over one lap of `rules`."""
    race = Race(
        RacePlan(load_track("chicane"), (Entry(name="rules", budget_ms=10),), setting=setting)
    )
    return np.array(
        [race.world.states[0].copy() for _ in race_rollout(race, [load_driver("rules", setting)])]
    )
