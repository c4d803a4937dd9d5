"""A limit on how often something may happen, which lets a burst through."""

from time import monotonic


class RateLimit:
    def __init__(self, per_s: float, burst: float) -> None:
        self._per_s, self._burst = per_s, burst
        self._left, self._refilled = burst, monotonic()

    def take(self) -> bool:
        now = monotonic()
        self._left = min(self._left + (now - self._refilled) * self._per_s, self._burst)
        self._refilled = now
        if self._left < 1:
            return False
        self._left -= 1
        return True
