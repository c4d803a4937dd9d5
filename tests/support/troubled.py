"""`hotlap` on a machine with troubles: `python troubled.py stalls,coarse,unstamped COMMAND...`."""

import asyncio
import math
import random
import selectors
import sys
import time

PROGRAM = [sys.executable, "-P", __file__]
GRAIN_S = 0.0156  # of the timers on Windows
LONGEST_STALL_S = 0.05
STALL_EVERY_S = 0.1  # on average


def stall_at_random():
    """Before any callback of the event loop, and so also between a write and its next look."""
    rng, run, due = random.Random(0), asyncio.Handle._run, [0.0]

    def run_after_a_stall(handle):
        if time.monotonic() > due[0] and rng.random() < 0.2:
            time.sleep(rng.uniform(0, LONGEST_STALL_S))
            due[0] = time.monotonic() + rng.uniform(0, 2 * STALL_EVERY_S)
        run(handle)

    asyncio.Handle._run = run_after_a_stall


def coarsen_timers():
    select = selectors.DefaultSelector.select

    def coarse_select(selector, timeout=None):
        if timeout:
            now = time.monotonic()
            timeout = math.ceil((now + timeout) / GRAIN_S) * GRAIN_S - now
        return select(selector, timeout)

    selectors.DefaultSelector.select = coarse_select


def refuse_stamps():
    from hotlap.wire.stamps import StampedSocket

    StampedSocket.start_stamping = lambda self: None


def crawl():
    """A processor on which one race takes most of a tick."""
    from hotlap.race.world import World

    step = World.step
    World.step = lambda *arguments: (time.sleep(0.007), step(*arguments))


if __name__ == "__main__":
    from hotlap_cli.main import main

    troubles = {
        "stalls": stall_at_random,
        "coarse": coarsen_timers,
        "unstamped": refuse_stamps,
        "crawls": crawl,
    }
    for name in sys.argv.pop(1).split(","):
        troubles[name]()
    main()
