"""A car's disc against the walls of every cell that it reaches."""

import math

from hotlap.compiled import inlined
from hotlap.physics.corridor import gate_at, locate, neighbour
from hotlap.physics.layout import Record, Records
from hotlap.physics.motion import clamp

SKIN_M = 0.05  # a touch is unbroken until the car is this far off the wall
SLOP_M = 1e-3  # overlap that may remain in a corner, where one wall pushes towards another
PUSHES = 4
# A wall does not turn a car, halves its speed at once, and takes the rest down to a crawl. So
# it is no use as a brake or a guide rail. The crawl is what lets a car steer off it.
IMPACT_SHARE = 0.5
SCRAPE_SHARE = 0.9  # per tick
CRAWL_MPS = 3.0


@inlined
def offset_from(
    ax: float, ay: float, bx: float, by: float, x: float, y: float
) -> tuple[float, float]:
    """The vector to a point from the nearest point of segment ab, which may have no length."""
    ex, ey, px, py = bx - ax, by - ay, x - ax, y - ay
    share = clamp((px * ex + py * ey) / max(ex * ex + ey * ey, 1e-300), 0.0, 1.0)
    return px - share * ex, py - share * ey


@inlined
def near_line(ax: float, ay: float, bx: float, by: float, car: Record, reach: float) -> bool:
    """Whether the line through a and b is within reach: a cheap first test for segment ab."""
    ex, ey = bx - ax, by - ay
    cross = ex * (car.y - ay) - ey * (car.x - ax)
    return bool(cross * cross <= reach * reach * (ex * ex + ey * ey))


@inlined
def cells_reached(car: Record, gates: Records, reach: float, way: int) -> int:
    """How many cells beyond its own, ahead (`way` 1) or behind (-1), lie within reach."""
    cell, count = car.cell, 0
    while count < car.last - car.first:
        gate = gate_at(gates, cell + 1 if way > 0 else cell)
        if not near_line(gate.lx, gate.ly, gate.rx, gate.ry, car, reach):
            break
        dx, dy = offset_from(gate.lx, gate.ly, gate.rx, gate.ry, car.x, car.y)
        if dx * dx + dy * dy > reach * reach:
            break
        cell, count = neighbour(car, cell, way), count + 1
    return count


@inlined
def nearest_wall(car: Record, gates: Records, reach: float) -> tuple[float, float, float]:
    """The squared distance and vector from the nearest wall, if any is within reach."""
    car.behind = cells_reached(car, gates, reach, -1)
    car.ahead = cells_reached(car, gates, reach, 1)
    cell = car.cell
    for _ in range(car.behind):
        cell = neighbour(car, cell, -1)
    nearest = (math.inf, 0.0, 0.0)
    for _ in range(car.behind + 1 + car.ahead):
        a, b = gate_at(gates, cell), gate_at(gates, cell + 1)
        nearest = _nearer(nearest, a.lx, a.ly, b.lx, b.ly, car, reach)
        nearest = _nearer(nearest, a.rx, a.ry, b.rx, b.ry, car, reach)
        cell = neighbour(car, cell, 1)
    return nearest


@inlined
def _nearer(
    nearest: tuple[float, float, float],
    ax: float,
    ay: float,
    bx: float,
    by: float,
    car: Record,
    reach: float,
) -> tuple[float, float, float]:
    if near_line(ax, ay, bx, by, car, reach):
        dx, dy = offset_from(ax, ay, bx, by, car.x, car.y)
        if dx * dx + dy * dy < nearest[0]:
            return dx * dx + dy * dy, dx, dy
    return nearest


@inlined
def meet_walls(car: Record, gates: Records, radius: float) -> None:
    """Pushes a car that has just moved out of the walls, and charges it for the touch."""
    reach = radius + SKIN_M
    square, dx, dy = nearest_wall(car, gates, reach)
    if square >= radius * radius:
        car.touching = car.touching and square < reach * reach
        return

    for _ in range(PUSHES):
        distance = math.sqrt(square)
        car.x += dx * (radius - distance) / distance
        car.y += dy * (radius - distance) / distance
        locate(car, gates)
        square, dx, dy = nearest_wall(car, gates, reach)
        if square >= (radius - SLOP_M) * (radius - SLOP_M):
            break
    else:
        car.x, car.y = car.from_x, car.from_y  # wedged, but the last place was clear
        locate(car, gates)

    share = SCRAPE_SHARE if car.touching else IMPACT_SHARE
    car.speed = min(car.speed, max(share * car.speed, CRAWL_MPS))
    car.crashes += not car.touching
    car.touching = True
