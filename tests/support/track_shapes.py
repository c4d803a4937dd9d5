"""Lines to build tracks on, files that hold them, and checks apart from the builder's own."""

import numpy as np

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
