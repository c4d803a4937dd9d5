"""Reads a track file into its points, and works out what its columns mean."""

import codecs
import contextlib
import io
import mimetypes
import re
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

import numpy as np

from hotlap.arrays import Doubles
from hotlap.errors import HotlapError
from hotlap.tracks.cones import colour_of, walls_of
from hotlap.tracks.geometry import lengths
from hotlap.tracks.maps import chosen_line, geojson_lines, gpx_lines
from hotlap.tracks.options import FULL_WIDTH_M, MODEL_WIDTH_M
from hotlap.tracks.spreadsheet import Sheet, read_sheet
from hotlap.tracks.validation import MAX_GATES, TrackError, require_coordinates

MAX_FILE_BYTES = 16 * 2**20


class Layout(Enum):
    """The columns that make a track, in the order in which a header is tried against them."""

    WALLS = ("left_x", "left_y", "right_x", "right_y")
    SIDES = ("x", "y", "w_tr_right", "w_tr_left")
    WIDTH = ("x", "y", "width")
    LINE = ("x", "y")
    DEGREES = ("longitude", "latitude")


# The words of a column's name, in alphabetical order, once synonyms are replaced.
_COLUMNS = {
    "x": "x",
    "y": "y",
    "width": "width",
    "right width": "w_tr_right",
    "left width": "w_tr_left",
    "left x": "left_x",
    "left y": "left_y",
    "right x": "right_x",
    "right y": "right_y",
}
_SYNONYMS = {"w": "width", "inner": "left", "outer": "right"}
_SYNONYMS |= {"lat": "latitude"} | dict.fromkeys(("lon", "lng", "long"), "longitude")
_FILLERS = {"m", "tr", "track", "centre", "center", "ref", "deg", "gps"}
_CONE_COLUMNS = {"tag", "color", "colour", "cone", "cone type", "color cone"}
_RACE_LINE_COLUMNS = {"psi rad", "kappa radpm", "mps vx"}
_UNNAMED = "took its unnamed columns for"
_EXPECTED = "x_m,y_m,w_tr_right_m,w_tr_left_m or left_x,left_y,right_x,right_y or x,y"


@dataclass(frozen=True)
class Survey:
    """What a file says, before scaling or mending."""

    layout: Layout
    values: Doubles  # a row for each point; the shorter of two walls ends in NaN
    rows: list[int]  # each point's row in the file, from 1; empty if the points were put in order
    notes: tuple[str, ...] = ()  # what was assumed
    model_width_m: float = MODEL_WIDTH_M  # a road that is narrower is that of a smaller car


def read_survey(path: Path, line: int | None = None) -> Survey:
    """`line` chooses among those of a map, from 1."""
    _refuse_other_kinds(path)
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise HotlapError(f"{path}: {error.strerror}") from error
    if len(content) > MAX_FILE_BYTES:
        raise HotlapError(f"{path}: a track file may hold {MAX_FILE_BYTES // 2**20} MiB at most")
    suffix, start = path.suffix.lower(), content.removeprefix(codecs.BOM_UTF8).lstrip()
    is_json = suffix in (".json", ".geojson") or start.startswith(b"{")
    if is_json or suffix == ".gpx" or start.startswith((b"<?xml", b"<gpx")):
        lines = (geojson_lines if is_json else gpx_lines)(str(path), content)
        return Survey(Layout.DEGREES, chosen_line(str(path), lines, line).degrees(str(path)), [])
    if line is not None:
        raise HotlapError(f"{path}: #{line} chooses a line of a GeoJSON or GPX file")
    if suffix == ".npy":
        values = _read_npy(path, content)
        return _unlabelled(path, values, list(range(1, len(values) + 1)))
    # Only numbers and column names matter, so a title in another encoding does no harm.
    text = content.decode("utf-8-sig", errors="replace")
    sheet = read_sheet(
        str(path), text, lambda cells: _layout(cells) is not None, colour_of, MAX_GATES
    )
    for column in range(sheet.column_count):
        tags = [cells[column] if column < len(cells) else "" for cells in sheet.rows.values()]
        if {"blue", "yellow"} & set(map(colour_of, set(tags))):
            return _cones(sheet, column, tags)
    if sheet.header:
        return _labelled(sheet)
    return _unlabelled(path, sheet.metres(list(range(sheet.column_count))), list(sheet.rows))


def _refuse_other_kinds(path: Path) -> None:
    is_image = (mimetypes.guess_type(path)[0] or "").startswith("image/")
    if is_image or path.suffix.lower() in (".yaml", ".yml"):
        raise HotlapError(
            f"{path}: this is {'an image' if is_image else 'a YAML file'}, not a track; "
            "use the file of its centre line, its walls or its cones"
        )


def _cones(sheet: Sheet, tag_column: int, tags: list[str]) -> Survey:
    names, notes = [_column(title) for title in sheet.header], []
    columns = [names.index(axis) for axis in "xy" if axis in names]
    if len(columns) < 2:
        columns = [at for at in range(max(sheet.column_count, 3)) if at != tag_column][:2]
        notes.append(f"took columns {columns[0] + 1} and {columns[1] + 1} for x and y")
    points = sheet.metres(columns)
    _require_coordinates(sheet.source, points, list(sheet.rows))
    left, right, more = walls_of(sheet.source, tags, points)
    values = np.full((max(len(left), len(right)), 4), np.nan)
    values[: len(left), :2], values[: len(right), 2:] = left, right
    return Survey(Layout.WALLS, values, [], (*notes, *more), FULL_WIDTH_M)


def _read_npy(path: Path, content: bytes) -> Doubles:
    try:
        array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    except (
        ValueError,
        TypeError,
        SyntaxError,
        MemoryError,
        OverflowError,
        tokenize.TokenError,
    ) as error:
        raise HotlapError(f"{path}: not a readable .npy file of numbers") from error
    if array.dtype.kind not in "iuf" or array.ndim != 2 or not array.size:
        raise HotlapError(f"{path}: holds {array.dtype} {array.shape}, not a table of numbers")
    if len(array) > MAX_GATES:
        raise HotlapError(f"{path}: more than {MAX_GATES:,} rows; thin the points out")
    with np.errstate(all="ignore"):
        return np.asarray(array, dtype=np.float64)


def _column(title: str) -> str:
    """One spelling for `w_tr_left_m`, `Left width (m)` and their like."""
    words = re.findall(r"[a-z]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title).lower())
    key = " ".join(sorted(_SYNONYMS.get(word, word) for word in words if word not in _FILLERS))
    return _COLUMNS.get(key, key)


def _layout(header: list[str]) -> Layout | None:
    columns = set(map(_column, header))
    return next((layout for layout in Layout if columns.issuperset(layout.value)), None)


def _labelled(sheet: Sheet) -> Survey:
    source, layout = sheet.source, _layout(sheet.header)
    columns = [_column(title) for title in sheet.header]
    if layout is None:
        found = ",".join(sheet.header)[:80]
        raise HotlapError(f"{source}: has the columns {found!r}, but a track has {_EXPECTED}")
    if layout is Layout.LINE:
        if _RACE_LINE_COLUMNS.intersection(columns):
            raise HotlapError(
                f"{source}: this is a race line (it has headings or speeds, and no widths), "
                "not a track; use the circuit's centre line file"
            )
        if _CONE_COLUMNS.intersection(columns):
            raise HotlapError(f"{source}: if these are cones, their tags must be blue and yellow")
        if {"w_tr_left", "w_tr_right"}.intersection(columns):
            raise HotlapError(f"{source}: needs both w_tr_right_m and w_tr_left_m, but has one")
    for name in layout.value:
        if columns.count(name) > 1:
            raise HotlapError(f"{source}: more than one column is {name}")
    read = sheet.numbers if layout is Layout.DEGREES else sheet.metres
    values = read([columns.index(name) for name in layout.value])
    missing = np.isnan(values)
    if layout is Layout.WALLS:
        for wall in (missing[:, :2], missing[:, 2:]):
            filled = np.flatnonzero(~wall.all(axis=1))
            wall[filled.max(initial=0) + 1 :] = False  # one wall may end before the other
    rows = list(sheet.rows)
    if missing.any():
        point, column = np.argwhere(missing)[0]
        raise HotlapError(f"{source}: row {rows[point]}: {layout.value[column]} is empty")
    _require_coordinates(source, np.nan_to_num(values), rows)
    if layout is Layout.DEGREES:
        return Survey(layout, values, [])
    others = [
        title[:20]
        for title, name in zip(sheet.header, columns, strict=True)
        if name and name not in layout.value
    ]
    return Survey(
        layout, values, rows, (f"ignored the columns {', '.join(others[:12])}",) * bool(others)
    )


def _unlabelled(path: Path, values: Doubles, rows: list[int]) -> Survey:
    """Goes by the number of columns, but only where the numbers bear that reading out."""
    _require_coordinates(str(path), values, rows)
    count = values.shape[1]
    if count == 2:
        return Survey(Layout.LINE, values, rows, (f"{_UNNAMED} x and y",))
    if count == 4:
        # Widths hardly vary, whereas a second wall ranges as far as the first.
        x, y, right, left = np.ptp(values, axis=0)
        if max(right, left) < max(x, y) / 2 and np.median(values[:, 2:], axis=0).min() > 0:
            note = f"{_UNNAMED} x, y, and the widths to the right and to the left"
            return Survey(Layout.SIDES, values, rows, (note,))
    if count == 6:
        centre, inner, outer = np.hsplit(values, 3)
        if np.median(lengths((inner + outer) / 2 - centre)) < np.median(lengths(inner - outer)) / 4:
            note = f"{_UNNAMED} x and y of the centre line, the inner wall and the outer wall"
            return Survey(Layout.WALLS, values[:, 2:], rows, (note,))
    raise HotlapError(
        f"{path}: cannot tell what its {count} unnamed columns mean; "
        f"a track is a CSV file headed {_EXPECTED}"
    )


def _require_coordinates(source: str, values: Doubles, rows: list[int]) -> None:
    with naming_rows(source, rows):
        require_coordinates(source, values)


@contextlib.contextmanager
def naming_rows(source: str, rows: list[int]) -> Iterator[None]:
    """Words a fault at a point as a fault in that point's row of the file."""
    try:
        yield
    except TrackError as error:
        row = f"row {rows[error.index]}: " if rows else ""
        raise HotlapError(f"{source}: {row}{error.reason}") from error
