"""Lines to build tracks on, files that hold them, and checks apart from the builder's own."""

import json

import numpy as np

from hotlap.tracks.geometry import interpolate, stations_of

CIRCUIT_HEADER = "# x_m,y_m,w_tr_right_m,w_tr_left_m"


def circle(radius, count=60):
    """Anticlockwise from (radius, 0), so that left is inside."""
    angles = 2 * np.pi * np.arange(count) / count
    return radius * np.column_stack([np.cos(angles), np.sin(angles)])


def star(rng):
    """A random polygon, either way round, whose sharp corners fold any inner wall."""
    count = rng.integers(4, 14)
    angles = (np.arange(count) + rng.uniform(-0.3, 0.3, count)) * 2 * np.pi / count
    points = np.column_stack([np.cos(angles), np.sin(angles) * rng.choice([-1, 1])])
    return rng.uniform(90, 220, count)[:, None] * points


def along(loop, shares):
    """Points at these shares of the way round a loop."""
    closed = np.vstack([loop, loop[:1]])
    reach = np.append(0, np.cumsum(np.linalg.norm(np.diff(closed, axis=0), axis=1)))
    return np.column_stack([np.interp(shares, reach / reach[-1], axis) for axis in closed.T])


def distances(points, loop):
    """From each point to the nearest part of a loop."""
    step = np.roll(loop, -1, axis=0) - loop
    offset = points[:, None] - loop
    share = ((offset * step).sum(2) / ((step * step).sum(1) + 1e-30)).clip(0, 1)
    return np.linalg.norm(offset - share[..., None] * step, axis=2).min(axis=1)


def turning(loop):
    """Curvature at each point; positive is left."""
    after = (np.roll(loop, -1, axis=0) - loop) @ [1, 1j]
    before = np.roll(after, 1)
    return np.angle(after / before) / ((abs(after) + abs(before)) / 2)


def wall_crossings(track):
    """How many pairs of wall segments cross."""
    starts = np.vstack([track.left, track.right]) @ [1, 1j]
    ends = np.vstack([np.roll(wall, -1, axis=0) for wall in (track.left, track.right)]) @ [1, 1j]
    step = (ends - starts).conj()[:, None]
    sides = (step * (starts - starts[:, None])).imag * (step * (ends - starts[:, None])).imag
    straddles = sides < -1e-9
    return int((straddles & straddles.T).sum()) // 2


def assert_sound(track):
    corners = [track.right, np.roll(track.right, -1, 0), np.roll(track.left, -1, 0), track.left]
    corners = np.stack(corners) @ [1, 1j]
    edges = np.roll(corners, -1, axis=0) - corners
    for corner in corners:
        assert ((edges.conj() * (corner - corners)).imag > -1e-9).all(), "a cell is not convex"
    assert (np.diff(track.stations) > 0).all()


def csv_text(table, header=CIRCUIT_HEADER, delimiter=","):
    rows = [delimiter.join(f"{value:.4f}" for value in row) for row in table]
    return "\n".join([header, *rows] if header else rows) + "\n"


def ring_table(radius=100.0, right=7.0, left=5.0):
    """A circle in the circuits format."""
    return np.column_stack([circle(radius), np.full(60, right), np.full(60, left)])


def degrees_of(metres, longitude=9.3, latitude=45.6):
    """Longitudes and latitudes, by the usual series for the length of a degree."""
    cosines = np.cos(np.radians(latitude) * np.arange(6))
    east_m = 111_412.84 * cosines[1] - 93.5 * cosines[3] + 0.118 * cosines[5]
    north_m = 111_132.92 - 559.82 * cosines[2] + 1.175 * cosines[4]
    degrees = metres / [east_m, north_m] + [longitude, latitude]
    return ((degrees + 180) % 360 - 180).round(7)


def geojson_text(*lines):
    features = [
        {
            "type": "Feature",
            "properties": {"name": f"line {'abc'[number]}"},
            "geometry": {"type": "LineString", "coordinates": line.tolist()},
        }
        for number, line in enumerate(lines)
    ]
    return json.dumps({"type": "FeatureCollection", "features": features})


def gpx_text(line):
    """In two segments, as after a pause."""
    points = [f'<trkpt lat="{y}" lon="{x}"><ele>5</ele></trkpt>' for x, y in line.tolist()]
    points.insert(len(points) // 2, "</trkseg><trkseg>")
    return (
        '<?xml version="1.0"?>\n<gpx xmlns="http://www.topografix.com/GPX/1/1">'
        f"<trk><trkseg>{''.join(points)}</trkseg></trk></gpx>"
    )


def cones_text(track, step_m=14, header="tag,x,y", row="{0},{1:.3f},{2:.3f}", seed=0):
    """At a quarter of the size, in a random order, with big orange cones on the start line."""
    rows = []
    for colour, wall in ("blue", track.left), ("yellow", track.right):
        stations = stations_of(wall)
        cones = interpolate(wall, stations, np.arange(step_m / 2, stations[-1], step_m)) / 4
        rows += [row.format(colour, *cone) for cone in cones]
        rows.append(row.format("big_orange", *wall[0] / 4))
    return "\n".join([header, *np.random.default_rng(seed).permutation(rows)])
