"""Finds the lines in a GeoJSON or GPX file, as longitudes and latitudes."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from hotlap.arrays import Doubles
from hotlap.errors import HotlapError

LISTED_LINES = 12


class MapLine(NamedTuple):
    name: str  # may be empty
    points: list[Any]  # each begins with a longitude and a latitude, unless the file is faulty

    def degrees(self, source: str) -> Doubles:
        try:
            return np.array([(float(x), float(y)) for x, y, *_ in self.points]).reshape(-1, 2)
        except (TypeError, ValueError, OverflowError) as error:
            raise HotlapError(f"{source}: a point is not a longitude and a latitude") from error


def geojson_lines(source: str, content: bytes) -> list[MapLine]:
    try:
        document = json.loads(content)
        lines = list(_lines_within(document, ""))
    except (ValueError, RecursionError) as error:
        raise HotlapError(f"{source}: not valid JSON: {error}") from error
    if not (lines or (isinstance(document, dict) and "type" in document)):
        raise HotlapError(f"{source}: this is JSON, but not GeoJSON, and so holds no track")
    return lines


def gpx_lines(source: str, content: bytes) -> list[MapLine]:
    """A track's segments are one line: a logger starts a new one when it pauses."""
    try:
        root = ElementTree.fromstring(content.lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise HotlapError(f"{source}: not valid XML: {error}") from error
    if (kind := root.tag.rpartition("}")[2]) != "gpx":
        raise HotlapError(f"{source}: this is XML ({kind[:20]}), but not GPX; export it as GPX")
    lines = [
        MapLine(
            line.findtext("{*}name") or "",
            [(point.get("lon"), point.get("lat")) for point in line.iterfind(f".//{{*}}{tag}pt")],
        )
        for tag in ("trk", "rte")
        for line in root.iterfind(f"{{*}}{tag}")
    ]
    return [line for line in lines if line.points]


def chosen_line(source: str, lines: list[MapLine], number: int | None) -> MapLine:
    if not lines:
        raise HotlapError(f"{source}: holds no line, and a circuit is one closed line")
    if number is None and len(lines) == 1:
        return lines[0]
    if number is not None and 1 <= number <= len(lines):
        return lines[number - 1]
    numbered = sorted(enumerate(lines, 1), key=lambda pair: -len(pair[1].points))
    listed = "; ".join(
        f"#{n}{f' {line.name[:40]!r}' * bool(line.name)}, {len(line.points):,} points"
        for n, line in sorted(numbered[:LISTED_LINES], key=lambda pair: pair[0])
    )
    raise HotlapError(
        f"{source}: holds {len(lines)} line{'s' * (len(lines) > 1)} "
        f"({listed}{'; and shorter ones' * (len(lines) > LISTED_LINES)}). "
        f'Choose one by its number, as in "{source}#{numbered[0][0]}"'
    )


def _lines_within(part: object, name: str) -> Iterator[MapLine]:
    match part:
        case {"features": list(parts)} | {"geometries": list(parts)}:
            for one in parts:
                yield from _lines_within(one, name)
        case {"geometry": geometry}:
            match part:
                case {"properties": {"name": str(own)} | {"Name": str(own)}}:
                    name = own
            yield from _lines_within(geometry, name)
        case {"type": "LineString", "coordinates": list(points)}:
            yield MapLine(name, points)
        case {"type": "MultiLineString" | "Polygon", "coordinates": list(lines)}:
            yield from (MapLine(name, points) for points in lines if isinstance(points, list))
        case {"type": "MultiPolygon", "coordinates": list(polygons)}:
            for rings in polygons:
                yield from _lines_within({"type": "Polygon", "coordinates": rings}, name)
