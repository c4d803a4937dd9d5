"""From a map to a line with speeds, a little on each turn.

The work is counted, never timed, so the line is ready on the same turn on any machine.
"""

from collections.abc import Callable

import numpy as np

from hotlap.arrays import Doubles
from hotlap.physics.layout import CAR, Records, parameters_of
from hotlap.setting import Setting
from hotlap.tracks.geometry import following, interpolate, lengths, stations_of
from hotlap_policies.planner.following import NODE, follow
from hotlap_policies.planner.mapping import Map, drop_phantoms, measure_room
from hotlap_policies.racing_line import LeastBending, curvatures, speed_profile

# Each pass measures the room beside the last one's line. Wide spacings settle sooner.
SPACINGS_M = (3.0, 6.0, 4.0, 3.0, 2.0)
FINAL_SPACING_M = SPACINGS_M[-1]
MARGIN_M = 0.3  # between the car and the walls
GRIP_SHARE = 0.98
INSIDE_SHARE = 0.6  # of its radius, the most that a pass moves a bend inwards
REPAIRS, REPAIR_M, REPAIR_SHARE = 40, 40.0, 0.93  # see `_rehearse`

# What one step does. Each is about 0.3 ms.
SCANS_A_STEP, NODES_A_STEP, RELAXED_NODES_A_STEP, TICKS_A_STEP = 600, 200, 60_000, 2000

_NO_ROWS = np.zeros((0, 2), np.float32)


class Planning:
    """Call `step` until `is_done`. Then `line` is None, unless it beats the lap that was mapped."""

    def __init__(self, lap: Map, setting: Setting, caution: int = 0) -> None:
        """Each degree of `caution` adds a margin, and leaves more of the grip unused."""
        self.lap, self._setting = lap, setting
        self._parameters = parameters_of(setting)
        self.line: Records | None = None
        self._margin_m = MARGIN_M * (1 + caution)
        self._grip_share = GRIP_SHARE - 0.03 * caution
        self._spacings = [*SPACINGS_M]
        self._at = 0  # within the present stage
        self._stage: Callable[[], None] | None = self._clean

    @property
    def is_done(self) -> bool:
        return self._stage is None

    def step(self) -> None:
        if self._stage:
            self._stage()

    def _take(self, count: int, of: int) -> tuple[int, int]:
        first, self._at = self._at, min(self._at + count, of)
        return first, self._at

    def _clean(self) -> None:
        count = len(self.lap.scans)
        drop_phantoms(self.lap, self._setting.car.radius_m, *self._take(SCANS_A_STEP, count))
        if self._at == count:
            self._lay_nodes(self.lap.path, self.lap.scans["station"])

    def _lay_nodes(self, points: Doubles, path_stations: Doubles) -> None:
        """Evenly along the points. The last pass has moved its own too little to need it."""
        if self._spacings:
            stations = stations_of(points)
            count = max(round(stations[-1] / self._spacings[0]), 8)
            at = np.linspace(0, stations[-1], count, endpoint=False)
            points = interpolate(points, stations, at)
            path_stations = np.interp(at, stations, np.append(path_stations, self.lap.length_m))
        chords = following(points) - np.roll(points, 1, axis=0)
        self._points, self._headings = points, chords / lengths(chords)[:, None]
        self._nodes: Records = np.zeros(len(points), NODE)
        self._nodes["x"], self._nodes["y"] = points.T
        self._nodes["hx"], self._nodes["hy"] = self._headings.T
        self._nodes["station"], self._nodes["curvature"] = path_stations, curvatures(points)
        self._room, self._at, self._stage = np.zeros((len(points), 2)), 0, self._measure

    def _measure(self) -> None:
        nodes, room, radius = self._nodes, self._room, self._setting.car.radius_m
        clearance = radius + self._margin_m * (1 if self._spacings else 1 / 3)
        slack = (self._spacings[0] if self._spacings else FINAL_SPACING_M) / 4
        measure_room(self.lap, nodes, slack, clearance, room, *self._take(NODES_A_STEP, len(nodes)))
        if self._at < len(nodes):
            return
        if not self._spacings:
            nodes["left"], nodes["right"] = room.T
            self._grip_shares, self._repairs = np.full(len(nodes), self._grip_share), 0
            self._stage = self._set_speeds
            return
        inside = INSIDE_SHARE / np.maximum(np.abs(nodes["curvature"]), 1e-6)
        high = np.minimum(room[:, 0], np.where(nodes["curvature"] > 0, inside, np.inf))
        low = -np.minimum(room[:, 1], np.where(nodes["curvature"] < 0, inside, np.inf))
        middle, leftward = (low + high) / 2, self._headings[:, ::-1] * [-1, 1]
        bounds = np.minimum(low, middle), np.maximum(high, middle)
        self._bending = LeastBending(self._points, np.ascontiguousarray(leftward), *bounds)
        self._stage = self._relax

    def _relax(self) -> None:
        self._bending.relax(max(RELAXED_NODES_A_STEP // len(self._nodes), 1))
        if self._bending.is_done:
            self._spacings.pop(0)
            self._lay_nodes(self._bending.line, self._nodes["station"])

    def _set_speeds(self) -> None:
        nodes = self._nodes
        nodes["speed"] = speed_profile(self._points, self._setting.car, self._grip_shares)
        self._node, self._passed, self._ticks = int(nodes["speed"].argmax()), 0, 0
        self._car: Records = np.zeros(1, CAR)
        for name in ("x", "y", "hx", "hy", "speed"):
            self._car[name] = nodes[name][self._node]
        self._stage = self._rehearse

    def _rehearse(self) -> None:
        """Drives the lap in thought. Where that touches a wall, it slows down and starts again."""
        nodes = self._nodes
        clear, self._node, passed = follow(
            self._car, self._parameters, nodes, self._node, _NO_ROWS, TICKS_A_STEP
        )
        self._passed, self._ticks = self._passed + passed, self._ticks + clear
        mapped_ticks = np.ptp(self.lap.scans["tick"])
        if self._passed >= len(nodes) or self._ticks > mapped_ticks:
            is_quicker = self._ticks * len(nodes) < mapped_ticks * self._passed
            self.line, self._stage = nodes if is_quicker else None, None
        elif clear < TICKS_A_STEP:
            before = np.arange(-round(REPAIR_M / FINAL_SPACING_M), 3)
            self._grip_shares[(self._node + before) % len(nodes)] *= REPAIR_SHARE
            self._repairs += 1
            self._stage = self._set_speeds if self._repairs <= REPAIRS else None
