"""Puts Formula Student cones, given in any order, into two walls: blue left and yellow right.

In a Delaunay triangulation of the cones, a triangle with both colours has two edges that join
blue to yellow. Going from triangle to triangle over such edges leads along the road.
"""

import re
from collections import defaultdict

import numpy as np

from hotlap.arrays import Doubles, Ints
from hotlap.errors import HotlapError
from hotlap.tracks.geometry import cross, distance_to_segments, dot, following, lengths, steps

TAG = re.compile(
    r"(?:(?:big|large|small|cone)[ _-]?)*(blue|yellow|orange|car[ _]?start|midpoint|unknown)"
    r"(?:[ _-]?(?:big|large|small|cone))*",
    re.IGNORECASE,
)
# A cone deep in a wide corner faces none of the other colour. It joins its wall if that makes a
# step longer by no more than this share.
MAX_DETOUR = 0.5
MAX_UNMET_SHARE, MAX_UNMET = 0.2, 500
GAP_WIDTHS, GAP_STEPS = 5.0, 4.0  # a wall is open where a step is more than both


def colour_of(cell: str) -> str:
    """Empty for a cell that is no cone's tag."""
    tag = TAG.fullmatch(cell)
    return tag[1].lower() if tag else ""


def walls_of(source: str, tags: list[str], points: Doubles) -> tuple[Doubles, Doubles, list[str]]:
    """Left and right, each with its first point again at its end, and what was assumed."""
    colours = np.array([colour_of(tag) for tag in tags])
    blue, yellow = (np.unique(points[colours == name], axis=0) for name in ("blue", "yellow"))
    if min(len(blue), len(yellow)) < 3:
        raise HotlapError(f"{source}: not a loop: {len(blue)} blue and {len(yellow)} yellow cones")
    cones = np.vstack([blue, yellow])
    gates = _longest_round(cones, len(blue))
    unmet = np.setdiff1d(np.arange(len(cones)), gates).tolist()
    if len(unmet) > min(MAX_UNMET_SHARE * len(cones), MAX_UNMET):
        raise HotlapError(f"{source}: not a loop: its blue and yellow cones close no one road")
    across = cones[gates[:, 1]] - cones[gates[:, 0]]
    if np.sign(cross(across, steps(cones[gates].mean(axis=1)))).sum() < 0:
        gates, across = gates[::-1], across[::-1]
    walls = [cones[_each_once(ends, lengths(across))] for ends in gates.T]
    for cone in unmet:
        side = int(cone >= len(blue))
        walls[side] = _with_cone(walls[side], cones[cone])
    strays = len(cones) - sum(map(len, walls))
    for wall in walls:
        spans = lengths(steps(wall))
        if spans.max() > max(GAP_WIDTHS * np.median(lengths(across)), GAP_STEPS * np.median(spans)):
            x, y = wall[spans.argmax()]
            raise HotlapError(
                f"{source}: not a loop: no cone follows the one at {x:g}, {y:g} "
                f"for {spans.max():.0f} m"
            )

    start, where = _start(tags, colours, points)
    notes = [f"took blue cones for the left wall and yellow for the right, and starts {where}"]
    notes += [f"left out {strays} blue or yellow cones that stand beside no road"] * bool(strays)
    if others := [tag for tag in tags if not colour_of(tag)]:
        notes.append(f"ignored {len(others)} rows with other tags, such as {others[0][:20]!r}")
    return _begun_at(walls[0], start), _begun_at(walls[1], start), notes


def _longest_round(cones: Doubles, blues: int) -> Ints:
    """The blue and the yellow cone of each edge that it crosses. Empty if no walk comes round."""
    from scipy.spatial import Delaunay, QhullError  # noqa: PLC0415 - slow

    try:
        triangles = Delaunay(cones - cones.mean(axis=0)).simplices.tolist()
    except QhullError:  # all in a row
        triangles = []
    beside: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
    for corners in triangles:
        if edges := [(a, b) for a in corners for b in corners if a < blues <= b]:
            beside[edges[0]].append(edges[1])
            beside[edges[1]].append(edges[0])
    longest: list[tuple[int, int]] = []
    while beside:
        walk, closed = [next(iter(beside))], True
        while True:
            neighbours = beside.pop(walk[-1])
            closed &= len(neighbours) == 2
            if not (onward := [edge for edge in neighbours if edge in beside]):
                break
            walk.append(onward[0])
        if closed and walk[0] in neighbours and len(walk) > len(longest):
            longest = walk
    return np.array(longest, np.int64).reshape(-1, 2)


def _each_once(ends: Ints, widths: Doubles) -> Ints:
    """A cone may also be met from a neighbouring stretch. It belongs at its narrowest gate."""
    by_width = np.argsort(widths, kind="stable")
    return np.asarray(ends[np.sort(by_width[np.unique(ends[by_width], return_index=True)[1]])])


def _with_cone(wall: Doubles, cone: Doubles) -> Doubles:
    spans, apart = lengths(steps(wall)), lengths(wall - cone)
    detours = apart + following(apart) - spans
    step = int(detours.argmin())
    return np.insert(wall, step + 1, cone, 0) if detours[step] < MAX_DETOUR * spans[step] else wall


def _begun_at(wall: Doubles, start: Doubles) -> Doubles:
    step = int(distance_to_segments(start, wall, following(wall)).argmin())
    along = steps(wall)[step]
    foot = wall[step] + np.clip(dot(start - wall[step], along) / dot(along, along), 0, 1) * along
    return np.vstack([foot, np.roll(wall, -step - 1, axis=0), foot])


def _start(tags: list[str], colours: np.ndarray, points: Doubles) -> tuple[Doubles, str]:
    big = np.array([bool(re.search("big|large", tag, re.IGNORECASE)) for tag in tags])
    for marks, where in (
        (big & (colours == "orange"), "at the big orange cones"),
        (np.char.startswith(colours, "car"), "at car_start"),
    ):
        if marks.any():
            return np.median(points[marks], axis=0), where
    return np.zeros(2), "nearest to 0, 0"
