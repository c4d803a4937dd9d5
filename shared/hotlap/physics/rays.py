"""The observation: rays that walk from cell to cell, so only the car's own level is seen.

Going anticlockwise round a convex cell, a ray leaves by the one edge that starts on its right and
ends on its left. So a walk needs no more than the side of the ray that each gate's ends are on.
"""

from hotlap.arrays import Doubles, Floats
from hotlap.compiled import inlined
from hotlap.physics.corridor import gate_at, neighbour
from hotlap.physics.layout import Record, Records
from hotlap.physics.simd import WIDTH, Lanes, Mask, lane, load, some, where

Point = tuple[float, float]  # relative to the car
Rays = tuple[Lanes, Lanes]  # the x and y of their directions


@inlined
def _ends(car: Record, gate: Record, way: int) -> tuple[Point, Point]:
    """A gate's left and right end, as seen going that way."""
    left, right = (gate.lx - car.x, gate.ly - car.y), (gate.rx - car.x, gate.ry - car.y)
    return (left, right) if way > 0 else (right, left)


@inlined
def _side(rays: Rays, point: Point) -> Lanes:
    """How far a point is to the left of each ray."""
    return rays[0] * point[1] - rays[1] * point[0]


@inlined
def _along(rays: Rays, point: Point) -> Lanes:
    return rays[0] * point[0] + rays[1] * point[1]


@inlined
def _cross(a: Point, b: Point) -> float:
    return a[0] * b[1] - a[1] * b[0]


@inlined
def _walk(
    car: Record,
    gates: Records,
    rays: Rays,
    walking: Mask,
    way: int,
    reach: float,
    hit: tuple[Lanes, Lanes],
) -> tuple[tuple[Lanes, Lanes], int]:
    """Follows the rays that leave the car's cell ahead (`way` 1) or behind (-1) to their walls.

    A ray meets wall ab at cross(a, b) / (side(b) - side(a)). `hit` holds the two apart, so that
    one division does for all. Also returns the number of cells walked.
    """
    (above, below), cell, count = hit, car.cell, 0
    left, right = _ends(car, gate_at(gates, cell + 1 if way > 0 else cell), way)
    left_side, right_side = _side(rays, left), _side(rays, right)
    while some(walking):
        cell, count = neighbour(car, cell, way), count + 1
        gate = gate_at(gates, cell + 1 if way > 0 else cell)
        next_left, next_right = _ends(car, gate, way)
        next_left_side, next_right_side = _side(rays, next_left), _side(rays, next_right)
        meets_right = walking & (next_right_side > 0.0)
        meets_left = walking & ~(next_left_side > 0.0)
        above = where(meets_left, _cross(next_left, left), above)
        below = where(meets_left, left_side - next_left_side, below)
        above = where(meets_right, _cross(right, next_right), above)
        below = where(meets_right, next_right_side - right_side, below)
        walking = walking & ~(meets_left | meets_right)
        left, right, left_side, right_side = next_left, next_right, next_left_side, next_right_side
        x, y, far = left[0] + right[0], left[1] + right[1], 2.0 * reach + gate.width
        if x * x + y * y > far * far:  # all of the gate is out of range
            break
    return (above, below), count


@inlined
def _cast(car: Record, gates: Records, rays: Rays, reach: float) -> tuple[Lanes, int, int]:
    back_left, back_right = _ends(car, gate_at(gates, car.cell), 1)
    left, right = _ends(car, gate_at(gates, car.cell + 1), 1)
    sides = _side(rays, back_right), _side(rays, right), _side(rays, left), _side(rays, back_left)
    a, b, c, d = sides[0] > 0.0, sides[1] > 0.0, sides[2] > 0.0, sides[3] > 0.0
    meets_right, meets_left = ~a & b, ~c & d
    meets = meets_right | meets_left
    goes_ahead, goes_back = ~b & c & ~meets, ~d & a & ~meets

    above = where(meets_left, _cross(left, back_left), reach)
    below = where(meets_left, sides[3] - sides[2], 1.0)
    hit = (
        where(meets_right, _cross(back_right, right), above),
        where(meets_right, sides[1] - sides[0], below),
    )
    hit, ahead = _walk(car, gates, rays, goes_ahead, 1, reach, hit)
    hit, behind = _walk(car, gates, rays, goes_back, -1, reach, hit)
    distances = hit[0] / hit[1]

    # A ray that leaves by no edge runs along the gate that the car stands on, to its end.
    grazes = ~(meets | goes_ahead | goes_back)
    if some(grazes):
        if abs(_cross(back_left, back_right)) < abs(_cross(left, right)):
            left, right = back_left, back_right
        to_left, to_right = _along(rays, left), _along(rays, right)
        distances = where(grazes, where(to_left > to_right, to_left, to_right), distances)
    return distances, behind, ahead


@inlined
def observe(
    car: Record, gates: Records, parameters: Record, rays: Doubles, states: Floats, row: int
) -> tuple[int, int]:
    """Writes the car's state. Returns how many cells its rays walked, behind and ahead."""
    count, most_behind, most_ahead = states.shape[1] - 2, 0, 0
    for first in range(0, count, WIDTH):
        forward, rightward = load(rays, first), load(rays, rays.shape[1] + first)
        turned = forward * car.hx + rightward * car.hy, forward * car.hy - rightward * car.hx
        distances, behind, ahead = _cast(car, gates, turned, parameters.ray_range_m)
        shares = distances / parameters.ray_range_m
        shares = where(shares > 1.0, 1.0, where(shares > 0.0, shares, 0.0))
        for ray in range(WIDTH):
            if first + ray < count:
                states[row, first + ray] = lane(shares, ray)
        most_behind, most_ahead = max(most_behind, behind), max(most_ahead, ahead)
    states[row, count] = car.speed / parameters.top_speed_mps
    states[row, count + 1] = car.steering
    return most_behind, most_ahead
