"""Turns a track file into a track: at full scale, and with faults named by their row."""

import dataclasses
from pathlib import Path

import numpy as np

from hotlap.arrays import Doubles
from hotlap.errors import HotlapError
from hotlap.tracks.builder import build_track, build_track_from_walls, median_width
from hotlap.tracks.formats import Layout, Survey, naming_rows, read_survey
from hotlap.tracks.options import FULL_WIDTH_M, MODEL_WIDTH_M, TrackOptions
from hotlap.tracks.track import Track
from hotlap.tracks.validation import MAX_COORDINATE_M


def read_track(path: Path, options: TrackOptions, line: int | None = None) -> Track:
    """The track in a file, named by its stem, with the width and scale of `options`."""
    survey = read_survey(path, line)
    build = {Layout.WALLS: _from_walls, Layout.DEGREES: _from_map}.get(survey.layout, _from_line)
    with naming_rows(str(path), survey.rows):
        track, scale = build(str(path), survey, options)
    notes = [*survey.notes, *track.notes]
    if scale != 1 and options.scale is None:
        notes.append(f"took it to be for a smaller car, and scaled it by {scale:.4g}")
    name = path.stem if line is None else f"{path.stem}-{line}"
    return dataclasses.replace(track, name=name, scale=scale, notes=tuple(notes))


def _from_map(source: str, survey: Survey, options: TrackOptions) -> tuple[Track, float]:
    from hotlap.tracks.geography import lap_of  # noqa: PLC0415 - it loads SciPy

    line, notes = lap_of(source, survey.values)
    half, scale = (options.width or FULL_WIDTH_M) / 2, options.scale or 1.0
    notes += [f"took the road to be {FULL_WIDTH_M:g} m wide; --width changes that"] * (
        not options.width
    )
    track = build_track(source, line * scale, half, half)
    return dataclasses.replace(track, notes=(*notes, *track.notes)), scale


def _from_line(source: str, survey: Survey, options: TrackOptions) -> tuple[Track, float]:
    line, widths, width = survey.values[:, :2], survey.values[:, 2:], options.width
    if survey.layout is Layout.LINE:
        if width is None:
            raise HotlapError(
                f"{source}: a line without widths; if it is the middle of a road and not a "
                "racing line, give the road's --width"
            )
        widths = np.full((len(line), 1), width)
        if width < MODEL_WIDTH_M:
            width = None  # it is the model's own width, and grows with the model
    scale = _scale(source, float(np.median(widths.sum(axis=1))), survey, options)
    if width is None and survey.layout is Layout.SIDES:
        right, left = widths.T * scale
    else:
        right = left = (width or widths[:, 0] * scale) / 2
    return build_track(source, line * scale, left, right), scale


def _from_walls(source: str, survey: Survey, options: TrackOptions) -> tuple[Track, float]:
    one, other = (_filled(wall) for wall in np.hsplit(survey.values, 2))
    scale = _scale(source, median_width(source, one, other), survey, options)
    return build_track_from_walls(source, one * scale, other * scale, options.width), scale


def _filled(wall: Doubles) -> Doubles:
    return np.asarray(wall[~np.isnan(wall[:, 0])])


def _scale(source: str, width: float, survey: Survey, options: TrackOptions) -> float:
    if width < 1 / MAX_COORDINATE_M:
        raise HotlapError(f"{source}: the road has no width")
    if options.scale is not None:
        return options.scale
    return FULL_WIDTH_M / width if width < survey.model_width_m else 1.0
