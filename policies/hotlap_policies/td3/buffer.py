"""What the agent remembers: transitions in a preallocated ring, and their n-step returns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hotlap.arrays import Bools, Floats


class Batch(NamedTuple):
    """Transitions, one per row. The value of a row is reward + discount x value of next state."""

    states: Floats
    actions: Floats
    rewards: Floats  # (n, 1)
    discounts: Floats  # (n, 1); 0 where the episode terminated
    next_states: Floats

    def joined(self, other: "Batch") -> "Batch":
        return Batch(*map(np.concatenate, zip(self, other, strict=True)))


class ReplayBuffer:
    """Keeps the newest `capacity` transitions, each as one row, so that a draw reads one place."""

    def __init__(self, capacity: int, state_size: int, action_size: int) -> None:
        edges = np.cumsum([0, state_size, action_size, 1, 1, state_size]).tolist()
        self._columns = [slice(*edges[i : i + 2]) for i in range(len(Batch._fields))]
        self.rows: Floats = np.empty((capacity, edges[-1]), np.float32)
        self.added = 0

    def __len__(self) -> int:
        return min(self.added, len(self.rows))

    def add(self, batch: Batch) -> int:
        """Returns how many rows it left out as not finite. One would ruin every weight."""
        rows = np.concatenate(batch, axis=1, dtype=np.float32)
        if not np.isfinite(rows).all():
            rows = rows[np.isfinite(rows).all(axis=1)]
        self.extend(rows)
        return len(batch.states) - len(rows)

    def extend(self, rows: Floats) -> None:
        rows = rows[-len(self.rows) :]
        at = self.added % len(self.rows)
        fit = min(len(rows), len(self.rows) - at)
        self.rows[at : at + fit] = rows[:fit]
        self.rows[: len(rows) - fit] = rows[fit:]
        self.added += len(rows)

    def newest(self, most: int) -> Floats:
        """Up to `most` rows, oldest first."""
        count = min(most, len(self))
        return self.rows.take(np.arange(self.added - count, self.added) % len(self.rows), axis=0)

    def sample(self, rng: np.random.Generator, count: int, tiers: Sequence[float] = (1,)) -> Batch:
        """`tiers` weighs equal shares of the buffer, from the lowest rewards up."""
        picks = rng.integers(len(self), size=count * len(tiers))
        if len(tiers) > 1:
            # A larger draw, sorted, stands for the buffer, so that adding a row sorts nothing.
            rewards = self.rows[picks, self._columns[2].start]
            ranked = picks[rewards.argsort()].reshape(len(tiers), count)
            tier = rng.choice(len(tiers), count, p=np.divide(tiers, sum(tiers)))
            picks = ranked[tier, np.arange(count)]
        rows = self.rows.take(picks, axis=0)
        return Batch(*(rows[:, columns] for columns in self._columns))


class Returns:
    """Joins the steps of side-by-side environments into transitions of up to `steps` steps.

    A transition stops short where its episode ends. If the episode was only truncated, the
    transition keeps a discount and the true final state, so its value is bootstrapped from there.
    """

    def __init__(self, steps: int, discount: float) -> None:
        self._steps, self._discount = steps, np.float32(discount)
        self._window: list[tuple[Floats, Floats, Floats, Floats, Floats, Bools]] = []

    def push(
        self,
        states: Floats,
        actions: Floats,
        rewards: Floats,
        next_states: Floats,
        terminated: Bools,
        ended: Bools,
    ) -> Batch | None:
        """Takes one step, and returns the transitions that began `steps` steps ago, if any."""
        discounts = self._discount * ~terminated[:, None]
        self._window.append((states, actions, rewards[:, None], discounts, next_states, ended))
        if len(self._window) < self._steps:
            return None
        states, actions, total, discount, last, over = self._window.pop(0)
        for _, _, rewards, discounts, next_states, ended in self._window:
            keep = over[:, None]
            total = np.where(keep, total, total + discount * rewards)
            discount = np.where(keep, discount, discount * discounts)
            last = np.where(keep, last, next_states)
            over = over | ended
        return Batch(states, actions, total, discount, last)
