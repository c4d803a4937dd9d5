"""The observation: rays that walk from cell to cell, so only the car's own level is seen."""

from hotlap.arrays import Doubles, Floats
from hotlap.compiled import inlined
from hotlap.physics.corridor import gate_at, neighbour
from hotlap.physics.layout import Record, Records
from hotlap.physics.motion import clamp


@inlined
def ray_direction(car: Record, rays: Doubles, ray: int) -> tuple[float, float]:
    """`rays` holds each ray's forward and rightward part."""
    return (
        rays[0, ray] * car.hx + rays[1, ray] * car.hy,
        rays[0, ray] * car.hy - rays[1, ray] * car.hx,
    )


@inlined
def _cast(car: Record, gates: Records, dx: float, dy: float, reach: float) -> tuple[float, int]:
    cell, walked = car.cell, 0
    while True:
        a, b = gate_at(gates, cell), gate_at(gates, cell + 1)
        alx, aly, arx, ary = a.lx - car.x, a.ly - car.y, a.rx - car.x, a.ry - car.y
        blx, bly, brx, bry = b.lx - car.x, b.ly - car.y, b.rx - car.x, b.ry - car.y
        al, ar = dx * aly - dy * alx, dx * ary - dy * arx
        bl, br = dx * bly - dy * blx, dx * bry - dy * brx
        if ar <= 0.0 < br:
            return (arx * bry - ary * brx) / (br - ar), walked
        if bl <= 0.0 < al:
            return (blx * aly - bly * alx) / (al - bl), walked
        if br <= 0.0 < bl and walked >= 0:
            if min(dx * blx + dy * bly, dx * brx + dy * bry) > reach:
                return reach, walked
            cell, walked = neighbour(car, cell, 1), walked + 1
        elif al <= 0.0 < ar and walked <= 0:
            if min(dx * alx + dy * aly, dx * arx + dy * ary) > reach:
                return reach, walked
            cell, walked = neighbour(car, cell, -1), walked - 1
        elif min(abs(al), abs(ar)) < min(abs(bl), abs(br)):
            return max(dx * alx + dy * aly, dx * arx + dy * ary), walked
        else:
            return max(dx * blx + dy * bly, dx * brx + dy * bry), walked


@inlined
def observe(
    car: Record, gates: Records, figures: Record, rays: Doubles, state: Floats
) -> tuple[int, int]:
    """Writes the car's state. Returns how many cells its rays walked, behind and ahead."""
    count, behind, ahead = rays.shape[1], 0, 0
    for ray in range(count):
        dx, dy = ray_direction(car, rays, ray)
        distance, walked = _cast(car, gates, dx, dy, figures.ray_range_m)
        state[ray] = clamp(distance / figures.ray_range_m, 0.0, 1.0)
        behind, ahead = max(behind, -walked), max(ahead, walked)
    state[count] = car.speed / figures.top_speed_mps
    state[count + 1] = car.steering
    return behind, ahead
