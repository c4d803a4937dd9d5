"""Draws a track on matplotlib axes, for any picture that needs one."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection

from hotlap.tracks.track import Track

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ROAD = "#d9dce1"
WALL = "#30343b"
START = "#d62728"
STRETCHES = 24  # each is painted over those before it, which is what makes a bridge look like one
ARROW_SHARE = 0.05  # of the picture's size


def draw_track(axes: "Axes", track: Track) -> None:
    """Road, walls, start line and direction, to scale in metres, below whatever else is drawn."""
    count = len(track.left)
    for stretch in np.array_split(np.arange(count), min(STRETCHES, count)):
        gates = np.append(stretch, stretch[-1] + 1) % count
        left, right = track.left[gates], track.right[gates]
        outline = np.vstack([left, right[::-1]])
        # An edge in the road's colour hides the seams between stretches.
        axes.add_collection(PolyCollection([outline], color=ROAD, linewidths=0.4, zorder=0.5))
        walls = LineCollection([left, right], colors=WALL, linewidths=0.9, zorder=0.5)
        walls.set_capstyle("round")
        walls.set_snap(False)  # or a level straight is drawn with steps in it
        axes.add_collection(walls)
    axes.plot(*np.stack([track.left[0], track.right[0]]).T, color=START, linewidth=2, zorder=0.6)

    # The arrow stands beside the road, where it hides nothing.
    size = ARROW_SHARE * np.ptp(track.centre, axis=0).max()
    across = (track.right[0] - track.left[0]) / track.widths[0]
    tail = track.right[0] + across * size / 3
    tip = tail + np.array([-across[1], across[0]]) * size * 1.5
    arrow = {"arrowstyle": "-|>", "color": START, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", tuple(tip), tuple(tail), arrowprops=arrow, zorder=0.6)
    axes.update_datalim([tail, tip])
    axes.set_aspect("equal")
    axes.autoscale_view()
