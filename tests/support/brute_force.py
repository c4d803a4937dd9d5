"""Slow geometry over all the walls near a car along its track, to check the kernel against."""

import numpy as np


def own_walls(track, car, reach_m=np.inf):
    """Start and end of each wall segment within that distance along the track, from the car."""
    stations, cell = track.stations, car["cell"] - car["first"]
    apart = np.abs(stations[:-1] - stations[cell])
    near = np.minimum(apart, track.length_m - apart) <= reach_m
    starts = np.vstack([track.left[near], track.right[near]])
    ends = np.vstack([np.roll(wall, -1, axis=0)[near] for wall in (track.left, track.right)])
    return starts - (car["x"], car["y"]), ends - (car["x"], car["y"])


def cross(a, b):
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def ray_lengths(track, car, angles_deg, range_m=60.0, reach_m=np.inf):
    starts, ends = own_walls(track, car, reach_m)
    angles = np.arctan2(car["hy"], car["hx"]) - np.radians(angles_deg)
    rays = np.column_stack([np.cos(angles), np.sin(angles)])[:, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        along = cross(starts, ends - starts) / cross(rays, ends - starts)
        share = cross(starts, rays) / cross(rays, ends - starts)
    hit = (along >= 0) & (share >= -1e-9) & (share <= 1 + 1e-9)
    return np.where(hit, along, np.inf).min(axis=1).clip(max=range_m)


def clearance(track, car):
    starts, ends = own_walls(track, car)
    edges = ends - starts
    share = -(starts * edges).sum(axis=1) / np.maximum((edges**2).sum(axis=1), 1e-30)
    return np.linalg.norm(starts + share.clip(0, 1)[:, None] * edges, axis=1).min()
