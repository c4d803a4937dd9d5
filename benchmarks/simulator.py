"""Car-steps a second: the kernel, the environments, and other simulators in the same run.

A driver's actions are recorded first and then played back, so that only the steps are timed. The
contestants take turns over several rounds, and each figure is the median of its rounds.
"""

import functools
from collections.abc import Callable, Sequence
from time import perf_counter

import gymnasium
import numpy as np

from benchmarks import peers
from benchmarks.inputs import Inputs
from hotlap.latency.budget import DEFAULT_BUDGET
from hotlap.physics.simulator import Simulator
from hotlap.physics.starts import seeded_start
from hotlap.tracks.builder import build_track
from hotlap.tracks.track import Track
from hotlap_cli.terminal.output import print_table
from hotlap_policies.drivers import load_driver

CARS = 4096
RUN_UP_TICKS = 240  # so that the cars are at speed
TICKS = 200
ROUNDS = 7

Rate = Callable[[], float]


class Playback:
    def __init__(self, tracks: Sequence[Track], cars: int, threads: int = 1) -> None:
        self.simulator = simulator = Simulator(tracks, cars, threads=threads)
        for car in range(cars):
            track = car * len(tracks) // cars
            simulator.place(car, seeded_start(tracks[track], car + 1), track)
        act, self._actions = load_driver("rules").start(), []
        for tick in range(RUN_UP_TICKS + TICKS):
            if tick == RUN_UP_TICKS:
                self._start, self._actions = simulator.cars.copy(), []
            self._actions.append(act(simulator.states, DEFAULT_BUDGET))
            simulator.step(self._actions[-1])

    def __call__(self) -> float:
        self.simulator.cars[:] = self._start
        began = perf_counter()
        for actions in self._actions:
            self.simulator.step(actions)
        return TICKS * len(self._start) / (perf_counter() - began)


def env_rate(env: gymnasium.Env | gymnasium.vector.VectorEnv, steps: int, cars: int) -> Rate:
    act = load_driver("rules").start()
    states, script = env.reset(seed=0)[0], []
    for _ in range(RUN_UP_TICKS + steps):
        script.append(act(states.reshape(cars, -1), DEFAULT_BUDGET).reshape(env.action_space.shape))
        states = env.step(script[-1])[0]

    def rate() -> float:
        env.reset(seed=0)
        for index, actions in enumerate(script):
            if index == RUN_UP_TICKS:
                began = perf_counter()
            env.step(actions)
        return steps * cars / (perf_counter() - began)

    return rate


def wavy_ring(waves: int) -> Track:
    """The same bends and the same spacing of points, however many waves there are."""
    angles = np.linspace(0, 2 * np.pi, 50 * waves, endpoint=False)
    radius = 40 * waves + 15 * np.sin(waves * angles)
    return build_track("ring", radius[:, None] * np.c_[np.cos(angles), np.sin(angles)], 6, 6)


def run(inputs: Inputs) -> None:
    tracks, make = inputs.tracks, functools.partial(gymnasium.make, "hotlap:Hotlap-v0")
    one, two = Playback(tracks, CARS), Playback(tracks, CARS, threads=2)
    short, long = wavy_ring(10), wavy_ring(100)
    rates: dict[str, Rate | None] = {
        "kernel": one,
        "kernel, two threads": two,
        f"kernel, {10 * CARS:,} cars": Playback(tracks, 10 * CARS),
        f"kernel, ring of {short.length_m / 1000:.1f} km": Playback([short], CARS),
        f"kernel, ring of {long.length_m / 1000:.1f} km": Playback([long], CARS),
        "make_vec": env_rate(
            gymnasium.make_vec("hotlap:Hotlap-v0", CARS, track=tracks), TICKS, CARS
        ),
        "one Hotlap-v0": env_rate(make(track=inputs.longest), 3000, 1),
        "one Hotlap-v0 behind three rules": env_rate(
            make(track=inputs.longest, traffic=[load_driver("rules")] * 3), 3000, 1
        ),
        "rays alone, over all segments": peers.all_segments(one.simulator),
        "f1tenth_gym, 7 beams": peers.f1tenth(inputs.scratch),
        "HighwayEnv racetrack-v0": peers.gymnasium_env("highway_env:racetrack-v0", 30),
        "Gymnasium CarRacing-v3": peers.gymnasium_env("CarRacing-v3", 60),
    }
    present = {name: rate for name, rate in rates.items() if rate}
    rounds = np.array([[rate() for rate in present.values()] for _ in range(ROUNDS)])
    medians = dict(zip(present, np.median(rounds, axis=0), strict=True))
    print_table(
        f"Simulator: {CARS:,} cars on one core unless it says otherwise",
        ["<what", "car-steps/s", "slowest round", "fastest round", "kernel over it"],
        (
            [name, *(f"{x:,.0f}" for x in (median, own.min(), own.max())), f"{ratio:,.2f}"]
            for (name, median), own in zip(medians.items(), rounds.T, strict=True)
            for ratio in [medians["kernel"] / median]
        ),
    )
    same = one.simulator.cars.tobytes() == two.simulator.cars.tobytes()
    print(f"One thread and two end in {'the same' if same else 'DIFFERENT'} bits.")
    if absent := [name for name in rates if name not in present]:
        print(f"Not installed: {'; '.join(absent)}.")
