"""The latest training episodes: good enough to explore less, or ending suspiciously early?"""

import numpy as np
from pydantic import BaseModel

from hotlap_policies.td3.task import StepResult

REMEMBERED = 100
MOSTLY = 80
AVERAGED = 30


class Recent(BaseModel):
    scores: list[float] = []
    lengths: list[int] = []

    def add(self, scores: list[float], lengths: list[int]) -> None:
        self.scores = (self.scores + scores)[-REMEMBERED:]
        self.lengths = (self.lengths + lengths)[-REMEMBERED:]

    def average_above(self, score: float) -> bool:
        return len(self.scores) >= AVERAGED and sum(self.scores[-AVERAGED:]) > score * AVERAGED

    def warning(self, early_steps: int) -> str | None:
        early = sum(length <= early_steps for length in self.lengths)
        if early < MOSTLY:
            return None
        return f"{early} of the last {len(self.lengths)} episodes ended within {early_steps} steps."


class Scorer:
    """Adds up the episodes in progress."""

    def __init__(self, count: int) -> None:
        self._scores, self._lengths = np.zeros(count), np.zeros(count, np.int64)

    def note(self, result: StepResult, recent: Recent) -> None:
        self._scores += result.rewards
        self._lengths += 1
        if (ended := result.ended).any():
            recent.add(np.nan_to_num(self._scores[ended]).tolist(), self._lengths[ended].tolist())
            self._scores[ended] = self._lengths[ended] = 0
