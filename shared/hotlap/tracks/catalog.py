"""Turns what a user calls a track into one: a shipped name, a seed, a file or a folder."""

import dataclasses
import os.path
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from hotlap.errors import HotlapError
from hotlap.tracks.builder import build_track_from_walls
from hotlap.tracks.files import read_track
from hotlap.tracks.generator import generate_track
from hotlap.tracks.hard import hard_track
from hotlap.tracks.options import AS_IS, TrackOptions
from hotlap.tracks.track import Track

SHIPPED = ("oval", "meadow", "chicane", "hairpins", "eight")  # easiest first
SHIPPED_FOLDER = Path(__file__).parent / "shipped"
SEEDED = re.compile(r"(random|hard):([0-9]{1,40})")
SUFFIXES = (".csv", ".tsv", ".npy", ".geojson", ".gpx")  # of a folder's files that are tracks
_LINE_OF_MAP = re.compile(r"(.+)#([0-9]{1,9})")


def load_track(spec: str, options: TrackOptions = AS_IS) -> Track:
    """A shipped track, `random:SEED`, `hard:SEED`, or a file."""
    if spec in SHIPPED:
        track = read_track(SHIPPED_FOLDER / f"{spec}.csv", options)
    elif seeded := SEEDED.fullmatch(spec):
        generate = generate_track if seeded[1] == "random" else hard_track
        track = _resized(generate(int(seeded[2])), options)
    # Path.is_file would raise for a name that is too long, or in a folder that is closed to us.
    elif os.path.isfile(spec):  # noqa: PTH113
        track = read_track(Path(spec), options)
    elif (line := _LINE_OF_MAP.fullmatch(spec)) and os.path.isfile(line[1]):  # noqa: PTH113
        track = read_track(Path(line[1]), options, int(line[2]))
    elif os.path.isdir(spec):  # noqa: PTH112
        raise HotlapError(f"{spec} is a folder; name one track file in it")
    else:
        raise HotlapError(
            f"unknown track {spec!r}: use {', '.join(SHIPPED)}, random:SEED or hard:SEED "
            "(0 or more), or a file that exists"
        )
    if options.reverse:
        track = _reversed(track)
    return _mirrored(track) if options.mirror else track


def load_tracks(specs: Iterable[str], options: TrackOptions = AS_IS) -> list[Track]:
    """As `load_track` for each, where a folder stands for the track files in it."""
    return [load_track(spec, options) for spec in expand_folders(specs)]


def expand_folders(specs: Iterable[str]) -> list[str]:
    expanded = []
    for spec in specs:
        if spec in SHIPPED or not os.path.isdir(spec):  # noqa: PTH112
            expanded.append(spec)
            continue
        paths = sorted(Path(spec).glob("[!.]*"))
        files = [str(path) for path in paths if path.suffix.lower() in SUFFIXES]
        if not files:
            raise HotlapError(f"{spec}: no track files ({', '.join(SUFFIXES)}) in this folder")
        expanded += files
    return expanded


def _resized(track: Track, options: TrackOptions) -> Track:
    if options.scale is None and options.width is None:
        return track
    scale = options.scale or 1.0
    track = build_track_from_walls(
        track.name, track.left * scale, track.right * scale, options.width
    )
    return dataclasses.replace(track, scale=scale)


def _reversed(track: Track) -> Track:
    order = -np.arange(len(track.left))  # the start line stays first
    return dataclasses.replace(
        track, name=f"{track.name}-reversed", left=track.right[order], right=track.left[order]
    )


def _mirrored(track: Track) -> Track:
    flip = np.array([-1.0, 1.0])
    return dataclasses.replace(
        track, name=f"{track.name}-mirrored", left=track.right * flip, right=track.left * flip
    )
