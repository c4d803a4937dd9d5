"""The process in which jobs run, so that no answer to a race ever waits for training."""

import importlib
import logging
import os
import time
from collections.abc import Iterator
from multiprocessing.connection import Connection
from typing import Any

from hotlap.errors import HotlapError
from hotlap_policies.garage.events import Progress
from hotlap_policies.garage.store import Job

NEWS_EVERY_S = 0.3
NICENESS = 10  # races go first, but on a busy machine a job must not starve

log = logging.getLogger(__name__)


def work(pipe: Connection) -> None:
    """Takes jobs, and the ids of those to drop. The latest goes first. Sends (id, event)."""
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    jobs = importlib.import_module("hotlap_policies.garage.jobs")  # which serving does without
    running: dict[str, Iterator[Any]] = {}
    told_at = 0.0
    while True:
        while not running or pipe.poll():
            order: Job | str = pipe.recv()
            if isinstance(order, Job):
                running[order.id] = jobs.run(order)
            else:
                running.pop(order, None)
        job = next(reversed(running))
        try:
            event = next(running[job], None)
        except HotlapError as error:
            event = error
        except Exception:
            log.exception("a job failed")
            event = HotlapError("the garage failed; its log says how")
        is_bare = isinstance(event, Progress) and event.point is None
        if event is None:
            del running[job]
        elif not is_bare or time.monotonic() - told_at > NEWS_EVERY_S:
            told_at = time.monotonic()
            pipe.send((job, event))
