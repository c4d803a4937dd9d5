"""A replay, simulated once so that any tick can be shown at once."""

import pickle
from collections.abc import Callable
from time import perf_counter

import numpy as np
from numpy.typing import NDArray

from hotlap.arrays import Bools
from hotlap.errors import HotlapError
from hotlap.files.replay import Replay
from hotlap.latency.verdict import Outcome
from hotlap.setting import SPEED, TICK_RATE
from hotlap.wire.api import CarInfo, Ghost, RaceInfo
from hotlap.wire.channel import Message
from hotlap.wire.garage import REPLAY_PREFIX
from hotlap.wire.stream import Format, RaceUpdate, Timeline, encode, encode_frame
from hotlap_server.streaming.frames import Leader, car_frames
from hotlap_server.streaming.hello import encoded_hello

KEYFRAME_TICKS = 300
TIMELINE_POINTS = 600
SLICE_S = 0.0003  # of simulating, before the live races get the event loop back

ReplaySource = Callable[[], Replay]


class Playback:
    """Making one is slow, and it can be pickled until it is rewound."""

    def __init__(self, source: ReplaySource, race: str, format: Format) -> None:
        replay = source()
        self.replay, self.ticks = replay, len(replay.log.actions)
        self._leader, self._keyframes = Leader(), []
        cars = len(replay.result.cars)
        speeds = np.zeros((self.ticks + 1, cars), np.float32)
        crashes: list[list[int]] = [[] for _ in range(cars)]
        for world in replay.log.play():
            if world.tick % KEYFRAME_TICKS == 0:
                # As bytes, so that the server unpacks only the one that it needs.
                self._keyframes.append(pickle.dumps(world.snapshot()))
            if world.tick:
                self._leader.note(world)
            speeds[world.tick] = world.states[:, SPEED]
            for ticks, score in zip(crashes, world.scores, strict=True):
                if score.crashes > len(ticks):
                    ticks.append(world.tick)

        counts = np.pad(_counted(replay.outcomes), ((1, 0), (0, 0), (0, 0))).cumsum(0, np.int32)
        misses, self._counts = counts[..., 0], counts[::KEYFRAME_TICKS].copy()
        marks = np.linspace(0, self.ticks, min(TIMELINE_POINTS, self.ticks) + 1).astype(int)
        top_speed = world.plan.setting.car.top_speed_mps
        timeline = Timeline(
            ticks=self.ticks,
            speeds_mps=(speeds[marks[1:]].T.astype(float) * top_speed).round(1).tolist(),
            misses=np.diff(misses[marks], axis=0).T.tolist(),
            crashes=crashes,
        )
        self._format = format
        self.hello = [np.frombuffer(part, np.uint8) for part in encoded_hello(world.plan, format)]
        self.info = [encode(m, format) for m in (RaceUpdate(race=_info(replay, race)), timeline)]

    def rewind(self) -> None:
        self._world = self.replay.log.rewind()

    def approach(self, tick: int) -> bool:
        """Simulates for a moment. Returns whether it has come to that tick."""
        world, until = self._world, perf_counter() + SLICE_S
        if not tick - KEYFRAME_TICKS < world.tick <= tick:
            world.restore(pickle.loads(self._keyframes[tick // KEYFRAME_TICKS]))
        while world.tick < tick and perf_counter() < until:
            self.replay.log.advance(world)
        return world.tick == tick

    def frame(self) -> Message:
        """Of the tick that it has come to."""
        replay, world, tick = self.replay, self._world, self._world.tick
        cars, keyframe = len(world.scores), tick // KEYFRAME_TICKS
        actions = replay.log.actions[tick - 1] if tick else np.zeros((cars, 2), np.float32)
        since = replay.outcomes[keyframe * KEYFRAME_TICKS : tick]
        counts = (self._counts[keyframe] + _counted(since).sum(axis=0)).tolist()
        recent = slice(max(tick - TICK_RATE, 0), tick)  # no turn is longer
        shown = car_frames(world, self._leader, actions)
        for at, car in enumerate(shown):
            outcomes, times = replay.outcomes[recent, at], replay.latencies_ms[recent, at]
            turns, known = outcomes[outcomes > 0], times[~np.isnan(times)]
            car.gone = bool(len(turns) and turns[-1] == Outcome.DOWN)
            car.latency_ms = float(known[-1]) if len(known) and not car.gone else None
            car.misses, car.unverified = counts[at]
        return encode_frame(tick, 0.0, shown, self._format)


def _counted(outcomes: NDArray[np.uint8]) -> Bools:
    """Whether each turn was a miss, and whether it was unverified, along a new last axis."""
    return np.stack([outcomes >= Outcome.LATE, outcomes == Outcome.UNVERIFIED], axis=-1)


def _info(replay: Replay, race: str) -> RaceInfo:
    label = replay.log.label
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
        stored=not race.startswith(REPLAY_PREFIX),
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
    for world in replay.log.play():
        done = len(world.scores[car].laps_s)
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
