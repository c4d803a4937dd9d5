"""How much the garage takes: for one driver, and in all."""

from typing import NamedTuple


class Limit(NamedTuple):
    each: int
    total: int


MODELS = Limit(10, 500)  # with those in the making
MEGABYTES = Limit(50, 2000)  # of models, replays and waiting jobs
MAX_JOBS = 200  # that have not ended; a driver has one clone and one coaching at a time
MAX_ATTEMPTS = 2  # a job that is running when the garage dies may be the cause
# All models answer from one process. At this size an answer takes some microseconds, so none can
# hold up another.
MAX_PARAMETERS = 20_000
MAX_UNPACKED_BYTES = 2**21
