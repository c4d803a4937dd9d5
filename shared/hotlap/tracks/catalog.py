"""Turns what a user calls a track into one: a shipped name, `random:SEED`, a file or a folder."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from hotlap.errors import HotlapError
from hotlap.tracks.builder import build_track
from hotlap.tracks.generator import generate_track
from hotlap.tracks.track import Track

SHIPPED = ("oval", "meadow", "chicane", "hairpins", "eight")  # easiest first
SHIPPED_FOLDER = Path(__file__).parent / "shipped"


def load_track(spec: str) -> Track:
    if spec.startswith("random:") and spec[7:].isdecimal():
        return generate_track(int(spec[7:]))
    path = SHIPPED_FOLDER / f"{spec}.csv" if spec in SHIPPED else Path(spec)
    if not path.is_file():
        raise HotlapError(
            f"unknown track {spec!r}: use {', '.join(SHIPPED)}, random:SEED or a file"
        )
    table = np.loadtxt(path, delimiter=",")
    return build_track(path.stem, table[:, :2], table[:, 3], table[:, 2])


def load_tracks(specs: Iterable[str]) -> list[Track]:
    folders = (sorted(Path(s).glob("*.csv")) if Path(s).is_dir() else [s] for s in specs)
    return [load_track(str(spec)) for folder in folders for spec in folder]
