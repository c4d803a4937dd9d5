"""From the longitudes and latitudes of a map or a GPS log to one smooth lap in metres."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree

from hotlap.arrays import Doubles
from hotlap.errors import HotlapError
from hotlap.tracks.builder import REVERSAL, require_loop
from hotlap.tracks.geometry import interpolate, lengths, stations_of, steps, turns
from hotlap.tracks.validation import MAX_GATES, TrackError

EQUATOR_RADIUS_M, ECCENTRICITY_SQUARED = 6_378_137.0, 6.694_379_990_14e-3  # WGS 84
CLUSTER_M = 5.0  # points this close are averaged, which takes out a receiver's jitter
SPACING_M = 3.0
MAX_CUT_M = 2.0  # how far rounding may take the road from a corner's point
BLUR_M = 2.0
# A log has come round again where it runs this near to an earlier stretch, and the same way...
SAME_ROAD_M, HEADING_M = 8.0, 15.0
OVERLAP_M = 60.0  # ...for this far, or to its end
MAX_LAP_M = MAX_GATES * SPACING_M / 2


def lap_of(source: str, degrees: Doubles) -> tuple[Doubles, list[str]]:
    """The middle of the road, and what was done to get it."""
    if not (np.abs(degrees) <= [180, 90]).all():
        raise HotlapError(
            f"{source}: its points are not longitudes and latitudes; export it in WGS 84"
        )
    line, notes = _thinned(_on_the_ground(degrees)) if len(degrees) else degrees, []
    if len(line) < 3:
        raise HotlapError(f"{source}: not a loop: it has under 3 points that lie apart")
    whole_m = stations_of(line)[-2]
    line = _first_lap(line)
    lap_m = stations_of(line)[-1]
    if lap_m < whole_m - SAME_ROAD_M:
        notes.append(f"took the first whole lap, {lap_m:,.0f} m of the line's {whole_m:,.0f} m")
    try:
        require_loop(source, line)
    except TrackError as error:
        raise HotlapError(f"{source}: {error.reason}") from error
    if lengths(line[-1] - line[0]) < CLUSTER_M / 2:
        line = line[:-1]
    if len(line) < 3 or (np.abs(turns(line)) > REVERSAL).any():
        raise HotlapError(f"{source}: not a loop: the line doubles back on itself")
    if lap_m > MAX_LAP_M:
        raise HotlapError(f"{source}: a lap from a map may be {MAX_LAP_M / 1000:.0f} km at most")
    smooth = _evenly(
        gaussian_filter1d(_evenly(_rounded(line), 1), BLUR_M, 0, mode="wrap"), SPACING_M
    )
    # Rounding cuts the corners. This gives back what it took.
    smooth *= stations_of(line)[-1] / stations_of(smooth)[-1]
    return smooth, [*notes, f"smoothed its {len(degrees):,} points into a road"]


def _on_the_ground(degrees: Doubles) -> Doubles:
    """Metres east and north, in the plane that touches the Earth at the first point."""
    longitudes, latitudes = np.radians(degrees - [degrees[0, 0], 0]).T
    radii = EQUATOR_RADIUS_M / np.sqrt(1 - ECCENTRICITY_SQUARED * np.sin(latitudes) ** 2)
    outward, up = radii * np.cos(latitudes), radii * (1 - ECCENTRICITY_SQUARED) * np.sin(latitudes)
    north = up * np.cos(latitudes[0]) - outward * np.cos(longitudes) * np.sin(latitudes[0])
    return np.column_stack([outward * np.sin(longitudes), north - north[0]])


def _thinned(line: Doubles) -> Doubles:
    means: list[complex] = []
    count = 0
    for point in (line @ [1, 1j]).tolist():
        if means and abs(point - means[-1]) < CLUSTER_M:
            count += 1
            means[-1] += (point - means[-1]) / count
        else:
            count = 1
            means.append(point)
    return np.column_stack([np.real(means), np.imag(means)])


def _first_lap(line: Doubles) -> Doubles:
    """All of the line, unless it comes round again. Then a way in from the pits is left out too."""
    stations = stations_of(line)
    at = np.arange(0, min(stations[-2], 2 * MAX_LAP_M), SPACING_M)
    overlap, count = round(OVERLAP_M / SPACING_M), 0
    while count < len(at) > 2 * overlap:  # a longer part each time, as pairs grow with laps squared
        count = min(max(2 * count, 500), len(at))
        points = interpolate(line, stations, at[:count])
        ahead = np.gradient(points, axis=0)
        poses = np.hstack([points, HEADING_M * ahead / np.maximum(lengths(ahead), 1e-9)[:, None]])
        pairs = KDTree(poses).query_pairs(SAME_ROAD_M, output_type="ndarray")
        pairs = pairs[pairs[:, 1] - pairs[:, 0] > overlap]
        again = np.isin(np.arange(count), pairs[:, 1])
        again = np.append(again, np.full(overlap - 1, count == len(at)))
        lasting = np.lib.stride_tricks.sliding_window_view(again, overlap).all(axis=1)
        if lasting.any():
            near = pairs[
                (pairs[:, 1] >= lasting.argmax()) & (pairs[:, 1] < lasting.argmax() + overlap)
            ]
            # The earliest of those that join well, so that the lap starts where the log does.
            gaps = lengths(points[near[:, 0]] - points[near[:, 1]])
            first, end = at[near[np.argmin(gaps + near[:, 0] * SPACING_M / 10)]]
            within = (stations[:-1] > first + CLUSTER_M / 2) & (stations[:-1] < end - CLUSTER_M / 2)
            start = interpolate(line, stations, np.array([first]))
            return np.vstack([start, line[within], start])
    return line


def _rounded(line: Doubles) -> Doubles:
    """A parabola in each corner, from at most half-way along the steps beside it."""
    after = steps(line)
    spans = lengths(after)
    reach = 2 * MAX_CUT_M / np.maximum(np.abs(np.sin(turns(line) / 2)), 1e-9)
    reach = np.minimum(reach, np.minimum(spans, np.roll(spans, 1)) / 2)[:, None]
    after = after / spans[:, None]
    shares = np.linspace(0, 1, 9)[:, None, None]
    curves = line + reach * (shares**2 * after - (1 - shares) ** 2 * np.roll(after, 1, axis=0))
    return np.asarray(np.roll(curves.swapaxes(0, 1).reshape(-1, 2), -4, axis=0))


def _evenly(line: Doubles, spacing_m: float) -> Doubles:
    stations = stations_of(line)
    count = max(round(stations[-1] / spacing_m), 8)
    return interpolate(line, stations, np.linspace(0, stations[-1], count, endpoint=False))
