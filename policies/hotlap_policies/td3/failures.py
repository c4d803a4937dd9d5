"""A second memory, for the steps that led to a failure. A good actor leaves few in the first."""

from collections import deque

import numpy as np

from hotlap_policies.td3.buffer import Batch, ReplayBuffer


class Failures:
    """Watches the transitions of side-by-side environments, and keeps the last before each end."""

    def __init__(self, buffer: ReplayBuffer, steps: int) -> None:
        self._buffer = buffer
        self._lately: deque[Batch] = deque(maxlen=steps)
        self._seen = 0
        self._kept_up_to: dict[int, int] = {}  # by environment, so that nothing is kept twice

    def note(self, batch: Batch) -> None:
        self._lately.append(batch)
        self._seen += 1
        for env in np.flatnonzero(batch.discounts == 0).tolist():
            fresh = list(self._lately)[self._kept_up_to.get(env, 0) - self._seen :]
            self._buffer.add(Batch(*(np.stack(part)[:, env] for part in zip(*fresh, strict=True))))
            self._kept_up_to[env] = self._seen
