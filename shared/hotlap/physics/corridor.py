"""Where a car is in its corridor: its cell, its progress, and the way back to the middle."""

import math

import numpy as np

from hotlap.compiled import inlined
from hotlap.physics.layout import Record, Records
from hotlap.physics.motion import clamp
from hotlap.setting import TICK_RATE

RESCUE_TICKS = 3 * TICK_RATE
HEADWAY_M = 0.5  # less than this in RESCUE_TICKS is no progress


@inlined
def gate_at(gates: Records, index: int) -> Record:
    return gates[np.uintp(index)]  # unsigned, which spares the test for a negative index


@inlined
def neighbour(car: Record, cell: int, way: int) -> int:
    """The next cell (`way` 1) or the previous one (-1) on the car's track."""
    if way > 0:
        return int(car.first) if cell == car.last else cell + 1
    return int(car.last) if cell == car.first else cell - 1


@inlined
def past(gate: Record, x: float, y: float) -> float:
    """How far a point is beyond a gate's line, times the gate's length."""
    return float((gate.rx - gate.lx) * (y - gate.ly) - (gate.ry - gate.ly) * (x - gate.lx))


@inlined
def across(gate: Record, share: float, to: Record) -> tuple[float, float, float, float]:
    """The left and right ends of a line across a cell, `share` of the way through it."""
    return (
        gate.lx + share * (to.lx - gate.lx),
        gate.ly + share * (to.ly - gate.ly),
        gate.rx + share * (to.rx - gate.rx),
        gate.ry + share * (to.ry - gate.ry),
    )


@inlined
def course(back: Record, front: Record) -> tuple[float, float]:
    """The direction of the centre line through a cell; not of unit length."""
    return front.lx + front.rx - back.lx - back.rx, front.ly + front.ry - back.ly - back.ry


@inlined
def locate(car: Record, gates: Records) -> None:
    """Follows a car that moved less than its radius into its new cell."""
    while past(gate_at(gates, car.cell + 1), car.x, car.y) > 0.0:
        if car.cell == car.last:
            car.origin += gate_at(gates, car.last + 1).station
        car.cell = neighbour(car, car.cell, 1)
    while past(gate_at(gates, car.cell), car.x, car.y) < 0.0:
        if car.cell == car.first:
            car.origin -= gate_at(gates, car.last + 1).station
        car.cell = neighbour(car, car.cell, -1)


@inlined
def measure(car: Record, gates: Records) -> None:
    """Sets progress and lateral offset, both continuous from cell to cell."""
    back, front = gate_at(gates, car.cell), gate_at(gates, car.cell + 1)
    done, to_go = past(back, car.x, car.y), -past(front, car.x, car.y)
    share = clamp(done / max(done + to_go, 1e-300), 0.0, 1.0)
    car.progress = car.origin + back.station + share * (front.station - back.station)
    lx, ly, rx, ry = across(back, share, front)
    wx, wy = rx - lx, ry - ly
    car.lateral = ((car.x - lx) * wx + (car.y - ly) * wy) / (wx * wx + wy * wy) - 0.5


@inlined
def stand(car: Record, gates: Records, share: float) -> None:
    """Stands the car on the centre line, `share` of the way through its cell, facing ahead."""
    back, front = gate_at(gates, car.cell), gate_at(gates, car.cell + 1)
    lx, ly, rx, ry = across(back, share, front)
    car.x, car.y = 0.5 * (lx + rx), 0.5 * (ly + ry)
    dx, dy = course(back, front)
    length = math.sqrt(dx * dx + dy * dy)
    car.hx, car.hy = dx / length, dy / length
    car.speed = car.steering = 0.0
    car.stuck_ticks = car.wrong_way_ticks = 0
    car.touching = False


@inlined
def needs_rescue(car: Record, gates: Records, throttle: float) -> bool:
    """Counts the ticks that a car spends stuck or facing the wrong way."""
    if throttle == 0.0 or car.progress > car.mark + HEADWAY_M:
        car.mark, car.stuck_ticks = car.progress, 0
    else:
        car.stuck_ticks += 1
    dx, dy = course(gate_at(gates, car.cell), gate_at(gates, car.cell + 1))
    car.wrong_way_ticks = car.wrong_way_ticks + 1 if car.hx * dx + car.hy * dy < 0.0 else 0
    return bool(max(car.stuck_ticks, car.wrong_way_ticks) >= RESCUE_TICKS)


@inlined
def rescue(car: Record, gates: Records) -> None:
    """Puts the car on the point of the centre line that has the progress it has now."""
    back, front = gate_at(gates, car.cell), gate_at(gates, car.cell + 1)
    # `measure` weighs each gate by how far the other's middle is from it; this undoes that.
    done = past(back, car.x, car.y) / past(
        back, 0.5 * (front.lx + front.rx), 0.5 * (front.ly + front.ry)
    )
    to_go = past(front, car.x, car.y) / past(
        front, 0.5 * (back.lx + back.rx), 0.5 * (back.ly + back.ry)
    )
    stand(car, gates, clamp(done / max(done + to_go, 1e-300), 0.0, 1.0))
    car.lateral, car.mark = 0.0, car.progress
    car.rescues += 1
