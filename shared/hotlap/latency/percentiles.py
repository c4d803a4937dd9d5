"""How latencies are summed up, in a race's result and in a load test alike."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel

from hotlap.arrays import Doubles

_SHARES = (0.5, 0.9, 0.99, 0.999, 1)


class Percentiles(BaseModel):
    """In milliseconds; null where nothing was measured. Each is a value that was observed."""

    p50: float | None = None
    p90: float | None = None
    p99: float | None = None
    p999: float | None = None
    max: float | None = None

    @classmethod
    def of(cls, samples: ArrayLike, weights: Doubles | None = None) -> Self:
        """A NaN is no sample."""
        values = np.asarray(samples, np.float64)
        known = ~np.isnan(values)
        if not known.any():
            return cls()
        counts = None if weights is None else weights[known]
        found = np.quantile(values[known], _SHARES, weights=counts, method="inverted_cdf")
        return cls(**dict(zip(cls.model_fields, found.round(3), strict=True)))
