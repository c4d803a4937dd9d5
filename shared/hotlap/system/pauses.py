"""Keeps Python's garbage collector and its threads from holding up a tick or a picture."""

import gc
import sys

# Young objects are collected a few thousand at a time, which takes a millisecond or two. A full
# collection walks every race, for tens of milliseconds, so it waits for a moment with no race on.
# It is forced only after some 360,000 objects, or about 120 matches, without such a moment.
# Until then, the races that were forgotten keep their memory.
THRESHOLDS = (3000, 1, 40)
FULL_COLLECTION_DUE = 10


def shorten_pauses() -> None:
    """Call once, after start-up."""
    gc.freeze()  # or each full collection would walk all that was imported
    gc.set_threshold(*THRESHOLDS)
    sys.setswitchinterval(0.0005)  # a thread would keep another waiting for 5 ms


def collect_if_due() -> None:
    """Call when a pause would harm nobody."""
    if gc.get_count()[2] >= FULL_COLLECTION_DUE:
        gc.collect()
