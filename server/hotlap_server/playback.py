"""A replay, simulated once so that any tick can be shown at once."""

import pickle
from collections.abc import Callable
from time import perf_counter

import numpy as np

from hotlap.errors import HotlapError
from hotlap.replay import Replay
from hotlap.setting import SPEED, TICK_RATE
from hotlap.verdict import Outcome
from hotlap.wire.api import CarInfo, Ghost, RaceInfo
from hotlap.wire.stream import Format, Frame, RaceUpdate, Timeline, encode
from hotlap_server import frames
from hotlap_server.hello import encoded_hello

KEYFRAME_TICKS = 300
TIMELINE_POINTS = 600
SLICE_S = 0.0003  # of simulating, before the live races get the event loop back

ReplaySource = Callable[[], Replay]


class Playback:
    """Making one is slow, and it can be pickled until it is rewound."""

    def __init__(self, source: ReplaySource, race: str, format: Format) -> None:
        replay = source()
        self.replay, self.ticks = replay, len(replay.tape.actions)
        self._leader, self._keyframes = frames.Leader(), []
        cars = len(replay.result.cars)
        speeds = np.zeros((self.ticks + 1, cars), np.float32)
        crashes: list[list[int]] = [[] for _ in range(cars)]
        for world in replay.tape.play():
            if world.tick % KEYFRAME_TICKS == 0:
                # As bytes, so that the server unpacks only the one that it needs.
                self._keyframes.append(pickle.dumps(world.snapshot()))
            if world.tick:
                self._leader.note(world)
            speeds[world.tick] = world.states[:, SPEED]
            for ticks, score in zip(crashes, world.scores, strict=True):
                if score.crashes > len(ticks):
                    ticks.append(world.tick)

        missed = np.vstack([np.zeros((1, cars), bool), replay.outcomes >= Outcome.LATE])
        misses = missed.cumsum(axis=0, dtype=np.int32)
        self._misses = misses[::KEYFRAME_TICKS].copy()
        marks = np.linspace(0, self.ticks, min(TIMELINE_POINTS, self.ticks) + 1).astype(int)
        top_speed = world.plan.setting.car.top_speed_mps
        timeline = Timeline(
            ticks=self.ticks,
            speeds_mps=(speeds[marks[1:]].T.astype(float) * top_speed).round(1).tolist(),
            misses=np.diff(misses[marks], axis=0).T.tolist(),
            crashes=crashes,
        )
        self.hello = encoded_hello(world.plan, format)
        self.info = [encode(m, format) for m in (RaceUpdate(race=_info(replay, race)), timeline)]

    def rewind(self) -> None:
        self._world = self.replay.tape.rewind()

    def approach(self, tick: int) -> bool:
        """Simulates for a moment. Returns whether it has come to that tick."""
        world, until = self._world, perf_counter() + SLICE_S
        if not tick - KEYFRAME_TICKS < world.tick <= tick:
            world.restore(pickle.loads(self._keyframes[tick // KEYFRAME_TICKS]))
        while world.tick < tick and perf_counter() < until:
            self.replay.tape.advance(world)
        return world.tick == tick

    def frame(self) -> Frame:
        replay, world, tick = self.replay, self._world, self._world.tick
        cars, keyframe = len(world.scores), tick // KEYFRAME_TICKS
        actions = replay.tape.actions[tick - 1] if tick else np.zeros((cars, 2), np.float32)
        since = replay.outcomes[keyframe * KEYFRAME_TICKS : tick]
        misses = self._misses[keyframe] + (since >= Outcome.LATE).sum(axis=0)
        recent = slice(max(tick - TICK_RATE, 0), tick)  # no turn is longer
        latest: list[float | None] = []
        gone = []
        for outcomes, times in zip(
            replay.outcomes[recent].T, replay.latencies_ms[recent].T, strict=True
        ):
            turns, known = outcomes[outcomes > 0], times[~np.isnan(times)]
            gone.append(bool(len(turns) and turns[-1] == Outcome.DOWN))
            latest.append(float(known[-1]) if len(known) and not gone[-1] else None)
        stopped = np.zeros(cars, bool)
        return frames.frame(world, self._leader, actions, stopped, latest, misses.tolist(), gone)


def _info(replay: Replay, race: str) -> RaceInfo:
    label = replay.tape.label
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
        result=replay.result,
    )


def ghost(source: ReplaySource, car: int, lap: int) -> bytes:
    """As JSON."""
    replay = source()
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
    return (
        Ghost(
            name=cars[car].name,
            track=replay.result.track,
            lap_s=cars[car].laps_s[lap],
            poses=np.round(poses, 3).tolist(),
        )
        .model_dump_json()
        .encode()
    )
