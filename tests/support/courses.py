"""Tracks whose geometry can be worked out on paper."""

import numpy as np

from hotlap.tracks.builder import build_track
from hotlap.tracks.track import Track


def ring(radius=30.0, width=14.0, gates=48):
    """Anticlockwise, from (radius, 0)."""
    angles = np.arange(gates) * 2 * np.pi / gates
    outward = np.column_stack([np.cos(angles), np.sin(angles)])
    return Track("ring", outward * (radius - width / 2), outward * (radius + width / 2))


def box(side=1000.0, width=12.0, step=5.0):
    """A square lap. It starts at (0, 0), heading along x, in the middle of a side."""
    half, along = side / 2, np.arange(-side / 2 + 20, side / 2 - 19, step)
    one_side = [
        np.vstack([np.column_stack([along, np.full_like(along, -r)]), [[r, -r]]])
        for r in (half - width / 2, half + width / 2)
    ]
    turn = np.array([[0, 1], [-1, 0]])
    left, right = (
        np.vstack([wall @ np.linalg.matrix_power(turn, k) for k in range(4)]) + np.array([0, half])
        for wall in one_side
    )
    first = int(np.abs(along).argmin())
    return Track("box", np.roll(left, -first, axis=0), np.roll(right, -first, axis=0))


def write_ring(folder, radius=20.0, width=14.0):
    """A track file whose lap takes about nine seconds."""
    angles = np.arange(48) * 2 * np.pi / 48
    rows = [
        f"{radius * np.cos(a):.4f},{radius * np.sin(a):.4f},{width / 2},{width / 2}" for a in angles
    ]
    path = folder / "ring.csv"
    path.write_text("\n".join(["# x_m,y_m,w_tr_right_m,w_tr_left_m", *rows]) + "\n")
    return path


def folded(seed, points=400):
    """A star whose corners are tighter than its half-width, so that its inner walls fold."""
    rng = np.random.default_rng(seed)
    count = rng.integers(3, 5)
    angles = (
        (np.arange(count + 1) + np.append(jitter := rng.uniform(-0.15, 0.15, count), jitter[0]))
        * 2
        * np.pi
        / count
    )
    corners = 70 * np.column_stack([np.cos(angles), np.sin(angles)])
    along = np.linspace(0.5, count + 0.5, points, endpoint=False) % count
    line = np.column_stack([np.interp(along, np.arange(count + 1), axis) for axis in corners.T])
    for _ in range(6):
        line = (np.roll(line, 1, axis=0) + line + np.roll(line, -1, axis=0)) / 3
    track = build_track("folded", line[:: rng.choice([-1, 1])], 6.0, 6.0)
    assert any(
        (wall == np.roll(wall, 1, axis=0)).all(axis=1).any() for wall in (track.left, track.right)
    )
    return track
