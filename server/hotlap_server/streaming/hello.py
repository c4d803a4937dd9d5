"""A stream's first message. A long track's walls take many ticks to encode, so they are kept."""

import weakref

import numpy as np
import orjson

from hotlap.race.plan import RacePlan
from hotlap.tracks.track import Track
from hotlap.wire.codec import pack
from hotlap.wire.stream import Format, Hello, encode

_encoded: weakref.WeakKeyDictionary[Track, dict[Format, bytes]] = weakref.WeakKeyDictionary()


def encoded_hello(plan: RacePlan, format: Format) -> list[bytes]:
    """In parts, which make the message when they are joined."""
    track, line_m = plan.track, plan.starts()[0].line_m
    cell = int(np.searchsorted(track.stations[1:-1], line_m, side="right"))
    share = np.interp(line_m, track.stations[cell : cell + 2], [0, 1])
    left, right = (
        tuple(wall[cell] + share * (wall[(cell + 1) % len(wall)] - wall[cell]))
        for wall in (track.left, track.right)
    )
    hello = Hello(
        setting=plan.setting, length_m=track.length_m, left=[], right=[], start_line=(left, right)
    )
    hollow = encode(hello, format)
    before, after = (hollow.encode() if isinstance(hollow, str) else hollow).split(
        _entries([], [], format)
    )
    return [before, encoded_walls(track, format), after]


def encoded_walls(track: Track, format: Format) -> bytes:
    kept = _encoded.setdefault(track, {})
    if format not in kept:
        kept[format] = _entries(track.left.tolist(), track.right.tolist(), format)
    return kept[format]


def _entries(left: list[object], right: list[object], format: Format) -> bytes:
    """The two keys and their values, without the map around them."""
    walls = {"left": left, "right": right}
    return orjson.dumps(walls)[1:-1] if format == "json" else pack(walls)[1:]
