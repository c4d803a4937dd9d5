"""A replay, simulated once so that any tick can be shown at once."""

import numpy as np

from hotlap.errors import HotlapError
from hotlap.replay import Replay
from hotlap.setting import SPEED, TICK_RATE
from hotlap.verdict import Outcome
from hotlap.wire.api import CarInfo, Ghost, RaceInfo
from hotlap.wire.stream import Frame, Timeline
from hotlap_server import frames

KEYFRAME_TICKS = 300
TIMELINE_POINTS = 600


class Playback:
    def __init__(self, replay: Replay) -> None:
        self.replay, self.ticks = replay, len(replay.tape.actions)
        self._leader, self._keyframes = frames.Leader(), []
        cars = len(replay.result.cars)
        speeds = np.zeros((self.ticks + 1, cars), np.float32)
        crashes: list[list[int]] = [[] for _ in range(cars)]
        for world in replay.tape.play():
            if world.tick % KEYFRAME_TICKS == 0:
                self._keyframes.append(world.snapshot())
            if world.tick:
                self._leader.note(world)
            speeds[world.tick] = world.states[:, SPEED]
            for ticks, score in zip(crashes, world.scores, strict=True):
                if score.crashes > len(ticks):
                    ticks.append(world.tick)
        self._world = world

        missed = replay.outcomes >= Outcome.LATE
        self._misses = np.vstack(
            [np.zeros((1, cars), np.int32), missed.cumsum(axis=0, dtype=np.int32)]
        )
        marks = np.linspace(0, self.ticks, min(TIMELINE_POINTS, self.ticks) + 1).astype(int)
        top_speed = world.plan.setting.car.top_speed_mps
        self.timeline = Timeline(
            ticks=self.ticks,
            speeds_mps=(speeds[marks[1:]].T.astype(float) * top_speed).round(1).tolist(),
            misses=np.diff(self._misses[marks], axis=0).T.tolist(),
            crashes=crashes,
        )

    def info(self, race: str) -> RaceInfo:
        label = self.replay.tape.label
        cars = [
            CarInfo(
                name=entry.name,
                human=entry.is_human or entry.corrected,
                pupil=entry.corrected,
                budget_ms=entry.budget_ms,
                throttle_cap=entry.throttle_cap,
                ready=True,
                connected=True,
            )
            for entry in label.entries
        ]
        return RaceInfo(
            id=race,
            phase="finished",
            track=label.track,
            laps=label.laps,
            contact=label.contact,
            lockstep=False,
            cars=cars,
            joinable=False,
            notices=[],
            next_race=None,
            result=self.replay.result,
        )

    def frame(self, tick: int) -> Frame:
        replay, world = self.replay, self._world
        if not tick - KEYFRAME_TICKS < world.tick <= tick:
            world.restore(self._keyframes[tick // KEYFRAME_TICKS])
        while world.tick < tick:
            replay.tape.advance(world)
        actions = (
            replay.tape.actions[tick - 1] if tick else np.zeros((len(world.scores), 2), np.float32)
        )
        recent = replay.latencies_ms[max(tick - TICK_RATE, 0) : tick]
        latest = [
            float(known[-1]) if len(known := ms[~np.isnan(ms)]) else np.nan for ms in recent.T
        ]
        stopped = np.zeros(len(world.scores), bool)
        return frames.frame(
            world, self._leader, actions, stopped, latest, self._misses[tick].tolist()
        )


def ghost(replay: Replay, car: int, lap: int) -> Ghost:
    cars = replay.result.cars
    if not (0 <= car < len(cars) and 0 <= lap < len(cars[car].laps_s)):
        raise HotlapError("that race has no such lap")
    poses = []
    for world in replay.tape.play():
        done = len(world.scores[car].crossings_s)
        if done >= lap:
            poses.append(world.simulator.cars[["x", "y", "hx", "hy"]][car].tolist())
        if done > lap:
            break
    return Ghost(
        name=cars[car].name,
        track=replay.result.track,
        lap_s=cars[car].laps_s[lap],
        poses=np.round(poses, 3).tolist(),
    )
