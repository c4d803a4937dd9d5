"""Who meets whom, where, and from which slot of the grid."""

import hashlib
import itertools
import json
import re
from dataclasses import dataclass

import numpy as np

from hotlap.errors import HotlapError
from hotlap.latency.budget import Budget
from hotlap.race.plan import MAX_CARS, Entry, RacePlan
from hotlap.setting import Setting
from hotlap.tracks.track import Track
from hotlap_policies.league.entries import Competitor

MAX_SEEDS = 1000
SMALL_HEAT = 8  # for cars that can touch, and for entries that need a process each


@dataclass(frozen=True)
class Heat:
    name: str  # fit for a file
    round: int  # one for each track and seed
    plan: RacePlan
    competitors: tuple[Competitor, ...]  # in grid order


@dataclass(frozen=True)
class League:
    competitors: tuple[Competitor, ...]
    tracks: tuple[Track, ...]
    seeds: int
    laps: int
    budget: Budget
    contact: bool
    live_cars: int | None  # how many race at once under the clock; None in lockstep
    setting: Setting

    def __post_init__(self) -> None:
        if not 1 <= self.seeds <= MAX_SEEDS:
            raise HotlapError(f"a league takes 1 to {MAX_SEEDS} seeds, not {self.seeds}")

    @property
    def heat_size(self) -> int:
        foreign = any(c.driver.is_foreign and c.problem is None for c in self.competitors)
        return self.live_cars or (SMALL_HEAT if self.contact or foreign else MAX_CARS)

    @property
    def fingerprint(self) -> str:
        """Equal for leagues whose heats are the same."""
        entries = [(c.name, c.identity, c.driver.budget_ms, c.problem) for c in self.competitors]
        rules = [self.seeds, self.laps, self.budget.ms, self.contact, self.live_cars]
        digest = hashlib.sha256(json.dumps([entries, rules, self.setting.model_dump()]).encode())
        for track in self.tracks:
            digest.update(track.name.encode() + track.left.tobytes() + track.right.tobytes())
        return digest.hexdigest()

    def heats(self) -> list[Heat]:
        """Groups stay together until each member has had each slot, and are then drawn anew."""
        count = len(self.competitors)
        groups = -(-count // self.heat_size)
        size = -(-count // groups)
        heats = []
        rounds = itertools.product(self.tracks, range(1, self.seeds + 1))
        for number, (track, seed) in enumerate(rounds):
            order = np.random.default_rng(number // size).permutation(count)
            stem = re.sub(r"[^A-Za-z0-9_-]+", "-", track.name)
            for group, members in enumerate(np.array_split(order, groups), 1):
                field = tuple(self.competitors[member] for member in np.roll(members, number))
                entries = tuple(
                    Entry(name=c.name, budget_ms=c.driver.budget_ms or self.budget.ms)
                    for c in field
                )
                plan = RacePlan(track, entries, self.laps, seed, None, self.contact, self.setting)
                name = f"{number + 1:03}-{stem}-seed{seed}-heat{group}"
                heats.append(Heat(name, number, plan, field))
        return heats
