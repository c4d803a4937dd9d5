"""Cars of one heat that see and hit each other, unless a bridge is between them."""

import math

from hotlap.arrays import Doubles, Floats
from hotlap.compiled import inlined
from hotlap.physics.corridor import locate
from hotlap.physics.layout import Record, Records
from hotlap.physics.walls import SKIN_M, cells_reached
from hotlap.setting import MAX_STEP_RADII


@inlined
def _within(car: Record, other: Record, behind: int, ahead: int) -> bool:
    cells = car.last - car.first + 1
    apart = (other.cell - car.cell) % cells
    return bool(apart <= ahead or cells - apart <= behind)


@inlined
def collide(heat: Records, gates: Records, radius: float) -> None:
    """Parts overlapping cars. All look before any moves, so their order does not matter."""
    for index in range(len(heat)):
        _feel(heat, index, gates, radius)
    for car in heat:
        if car.push_x == 0.0 and car.push_y == 0.0:
            continue
        dx, dy = car.x + car.push_x - car.from_x, car.y + car.push_y - car.from_y
        # However hard it is pushed, a centre must not get across a wall in one tick.
        limit = MAX_STEP_RADII * radius
        share = limit / max(math.sqrt(dx * dx + dy * dy), limit)
        car.x, car.y = car.from_x + share * dx, car.from_y + share * dy
        car.speed = max(car.speed - car.slowing, 0.0)
        locate(car, gates)


@inlined
def _feel(heat: Records, index: int, gates: Records, radius: float) -> None:
    car = heat[index]
    car.push_x = car.push_y = car.slowing = 0.0
    reach, near, hit = 2.0 * radius + SKIN_M, False, False
    for other_index in range(len(heat)):
        other = heat[other_index]
        dx, dy = other.x - car.x, other.y - car.y
        square = dx * dx + dy * dy
        if other_index == index or not (car.solid and other.solid) or square >= reach * reach:
            continue
        behind, ahead = cells_reached(car, gates, reach, -1), cells_reached(car, gates, reach, 1)
        if not _within(car, other, behind, ahead):
            continue
        near, distance = True, math.sqrt(square)
        if distance >= 2.0 * radius:
            continue
        hit = True
        if distance > 0.0:
            nx, ny = dx / distance, dy / distance
        else:  # on the very same spot, as after two rescues: seat order parts them
            nx, ny = (car.hx, car.hy) if index > other_index else (-car.hx, -car.hy)

        # Each car takes the share of the overlap that its own motion caused. One that is hit
        # while it drives away is neither slowed nor shoved, so ramming gains nothing.
        aim = car.hx * nx + car.hy * ny
        mine, theirs = car.speed * aim, -other.speed * (other.hx * nx + other.hy * ny)
        both = max(mine, 0.0) + max(theirs, 0.0)
        blame = max(mine, 0.0) / both if both > 0.0 else 0.5
        car.push_x -= nx * blame * (2.0 * radius - distance)
        car.push_y -= ny * blame * (2.0 * radius - distance)
        car.slowing = max(car.slowing, blame * max(mine + theirs, 0.0) * max(aim, 0.0))
    car.contacts += hit and not car.bumping
    car.bumping = hit or (near and car.bumping)


@inlined
def see_cars(
    heat: Records,
    index: int,
    walked: tuple[int, int],
    parameters: Record,
    rays: Doubles,
    state: Floats,
) -> None:
    """Shortens the rays that meet another car in the cells that they walked."""
    car, radius = heat[index], parameters.radius_m
    for other_index in range(len(heat)):
        other = heat[other_index]
        if other_index == index or not (car.solid and other.solid):
            continue
        if not _within(car, other, walked[0] + other.ahead, walked[1] + other.behind):
            continue
        ox, oy = other.x - car.x, other.y - car.y
        forward, rightward = ox * car.hx + oy * car.hy, ox * car.hy - oy * car.hx
        for ray in range(len(state) - 2):
            along = rays[0, ray] * forward + rays[1, ray] * rightward
            aside = rays[0, ray] * rightward - rays[1, ray] * forward
            if along > 0.0 and abs(aside) <= radius:
                distance = max(along - math.sqrt(radius * radius - aside * aside), 0.0)
                state[ray] = min(state[ray], distance / parameters.ray_range_m)
