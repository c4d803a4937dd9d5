"""The laps that choose which actor is kept: on the run's own tracks, traffic and budget."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from hotlap.arrays import Ints
from hotlap.env.episodes import Episodes
from hotlap.env.facts import LAST_LAP
from hotlap.env.options import Options
from hotlap.physics.layout import Records
from hotlap.physics.starts import seeded_start
from hotlap.setting import STEERING, TICK_S
from hotlap_policies.evaluation.ideal import reference_lap_s
from hotlap_policies.network.model import Model
from hotlap_policies.td3.job import Job
from hotlap_policies.td3.recipe import RacingRecipe
from hotlap_policies.td3.task import Evaluation, require_time
from hotlap_policies.td3.track_sets import judging_tracks
from hotlap_policies.td3.traffic import Field, read_traffic

# A lap is given up once it has taken this many times the reference's time so far, and this more.
PATIENCE, GRACE_S = 3, 10.0
LOOK_EVERY = 6  # turns; a car that has lapped or crashed drives on until the next look

_LAP = np.dtype([(name, "f8") for name in ("lap_s", "share", "ticks", "ahead", "steering")])


class Judge:
    """A lap from a standing start in each episode. With traffic, every second one is behind it."""

    def __init__(self, job: Job, recipe: RacingRecipe) -> None:
        tracks = judging_tracks(job, recipe)
        self._recipe = recipe
        self._options = Options(track=tuple(tracks), budget_ms=job.budget_ms, setting=job.setting)
        self._field = Field(job.traffic, job.setting)
        numbers = np.arange(recipe.eval_episodes)
        self._track_of = numbers % len(tracks)
        self._in_traffic = (numbers + numbers // len(tracks) * (len(tracks) + 1)) % 2 == 0
        self._in_traffic &= bool(self._field.drivers)
        references_s = np.array([reference_lap_s(track, job.setting.car) for track in tracks])
        self._references_s = references_s[self._track_of]

    def evaluate(self, model: Model, deadline: float) -> Evaluation:
        """A lap scores reference time over lap time. A failed one scores minus its share left.

        Each car that is still ahead at the end adds `passing_bonus` to the lap's time.
        """
        for _ in self._field.drivers:
            self._field.meet(model)
        groups = [np.flatnonzero(self._in_traffic), np.flatnonzero(~self._in_traffic)]
        if not self._field.drivers:
            groups = [groups[1][part :: self._threads] for part in range(self._threads)]
        laps = np.zeros(len(self._track_of), _LAP)
        groups = [group for group in groups if len(group)]
        with ThreadPoolExecutor(self._threads) as pool:
            driven = pool.map(lambda group: self._drive(model, group, deadline), groups)
            for group, own in zip(groups, driven, strict=True):
                laps[group] = own
        finished = laps["lap_s"] > 0
        charged_s = laps["lap_s"] + self._recipe.passing_bonus * laps["ahead"]
        paces = self._references_s / np.where(finished, charged_s, 1)
        ratios = (laps["lap_s"] / self._references_s)[finished]
        return Evaluation.of(
            np.where(finished, paces, laps["share"] - 1),
            laps["ticks"],
            float(laps["steering"].sum() / laps["ticks"].sum()),
            finished=float(finished.mean()),
            lap_ratio=float(np.median(ratios)) if finished.any() else None,
        )

    @property
    def _threads(self) -> int:
        return 1 + self._recipe.workers

    def _drive(self, model: Model, group: Ints, deadline: float) -> Records:
        traffic = self._field.drivers if self._in_traffic[group[0]] else []
        episodes = Episodes(self._options.model_copy(update={"traffic": traffic}), len(group))
        tracks, turn_ticks = episodes.simulator.tracks, self._options.turn_ticks
        for index, number in enumerate(group.tolist()):
            track = self._track_of[number]
            episodes.place(index, track, seeded_start(tracks[track], number + 1))
        laps_m = np.array([tracks[track].length_m for track in self._track_of[group]])
        laps, actions = np.zeros(len(group), _LAP), np.zeros((len(group), 2), np.float32)
        running, ticks = np.arange(len(group)), 0
        while len(running):
            require_time(deadline)
            steering = []
            for _ in range(LOOK_EVERY):
                states = episodes.states[running]
                steering.append(states[:, STEERING])
                actions[running] = model.act(states, turn_ticks)
                episodes.advance(actions)
            ticks += LOOK_EVERY * turn_ticks
            steering.append(episodes.states[running, STEERING])
            laps["steering"][running] += np.abs(np.diff(steering, axis=0)).sum(axis=0)
            cars = episodes.cars[running]
            shares = (cars["progress"] / laps_m[running]).clip(0, 1)
            failed = (cars["crashes"] > 0) | (cars["rescues"] > 0)
            failed |= (
                ticks * TICK_S > PATIENCE * shares * self._references_s[group[running]] + GRACE_S
            )
            over = failed | (shares == 1)
            if over.any():
                ended = running[over]
                laps["lap_s"][ended] = np.where(failed[over], 0, episodes.facts[LAST_LAP, ended])
                laps["share"][ended], laps["ticks"][ended] = shares[over], ticks
                laps["ahead"][ended] = -read_traffic(episodes.simulator.cars, episodes.heat_size)[
                    1
                ][ended]
                actions[ended], running = 0, running[~over]
        return laps
