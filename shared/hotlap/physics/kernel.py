"""The compiled entry points.

Everything here and below uses only + - * / and sqrt, without fastmath. IEEE 754 fixes those to
the last bit, so the same track, setting and actions give the same states on any machine.
"""

import math

from hotlap.arrays import Doubles, Floats
from hotlap.compiled import in_place, inlined
from hotlap.physics.contact import collide, see_cars
from hotlap.physics.corridor import across, locate, measure, needs_rescue, rescue, stand
from hotlap.physics.layout import Record, Records
from hotlap.physics.motion import clamp, drive
from hotlap.physics.rays import observe
from hotlap.physics.walls import SKIN_M, meet_walls, nearest_wall

# Enough cars to keep the processor busy in each pass, and few enough to stay in its first cache.
BLOCK_CARS = 32


@inlined
def _usable(value: float, low: float) -> float:
    return 0.0 if math.isnan(value) else clamp(float(value), low, 1.0)


@in_place
def sense(
    cars: Records, gates: Records, setting: Records, rays: Doubles, heat_size: int, states: Floats
) -> None:
    """Writes the state of each car. `setting` is one record of parameters."""
    parameters = setting[0]
    for index in range(len(cars)):
        walked = observe(cars[index], gates, parameters, rays, states, index)
        if heat_size > 1:
            seat = index % heat_size
            heat = cars[index - seat : index - seat + heat_size]
            see_cars(heat, seat, walked, parameters, rays, states[index])


@inlined
def _move(
    cars: Records, gates: Records, parameters: Record, heat_size: int, actions: Floats
) -> None:
    for index in range(len(cars)):
        steer, throttle = _usable(actions[index, 0], -1.0), _usable(actions[index, 1], 0.0)
        drive(cars[index], parameters, steer, throttle)
    for index in range(len(cars)):
        locate(cars[index], gates)
    if heat_size > 1:
        for first in range(0, len(cars), heat_size):
            collide(cars[first : first + heat_size], gates, parameters.radius_m)
    for index in range(len(cars)):
        meet_walls(cars[index], gates, parameters.radius_m)
    for index in range(len(cars)):
        measure(cars[index], gates)
        if needs_rescue(cars[index], gates, _usable(actions[index, 1], 0.0)):
            rescue(cars[index], gates)


@in_place
def step(
    cars: Records,
    gates: Records,
    setting: Records,
    rays: Doubles,
    heat_size: int,
    actions: Floats,
    states: Floats,
) -> None:
    """One tick for all cars: drive, then other cars, then walls, then the new states."""
    size = heat_size * max(BLOCK_CARS // heat_size, 1)
    for first in range(0, len(cars), size):
        block = slice(first, first + size)
        _move(cars[block], gates, setting[0], heat_size, actions[block])
        sense(cars[block], gates, setting, rays, heat_size, states[block])


@in_place
def place(
    cars: Records,
    index: int,
    gates: Records,
    first: int,
    last: int,
    radius: float,
    start: tuple[float, float, float, float, float],
) -> bool:
    """Starts a blank car on the track of cells first..last. False if it does not fit there."""
    line_m, offset, slant, behind_m, speed = start
    car = cars[index]
    car.first, car.last, car.solid = first, last, True
    station = (line_m - behind_m) % gates[last + 1].station
    low, high = first, last
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if gates[middle].station <= station else (low, middle - 1)
    back, front = gates[low], gates[low + 1]
    share = (station - back.station) / (front.station - back.station)
    lx, ly, rx, ry = across(back, share, front)
    room = max(0.5 - radius / math.sqrt((rx - lx) * (rx - lx) + (ry - ly) * (ry - ly)), 0.0)

    # Where the walls are askew, the asked offset may touch one: come in until it does not.
    for part in (1.0, 0.75, 0.5, 0.25, 0.0):
        car.cell = low
        stand(car, gates, share)
        car.x += part * offset * room * (rx - lx)
        car.y += part * offset * room * (ry - ly)
        if nearest_wall(car, gates, radius + SKIN_M)[0] >= radius * radius:
            break
    else:
        return False

    length = math.sqrt(1.0 + slant * slant)
    car.hx, car.hy = (car.hx + slant * car.hy) / length, (car.hy - slant * car.hx) / length
    car.speed = speed
    measure(car, gates)
    car.origin = 0.0 - behind_m - car.progress
    car.progress = car.mark = 0.0 - behind_m
    return True
