import numpy as np
import pytest

from hotlap.latency.budget import DEFAULT_BUDGET
from hotlap.physics.simulator import Simulator
from hotlap.physics.starts import Start
from hotlap.setting import DEFAULT_SETTING
from hotlap.tracks.catalog import SHIPPED, load_track, load_tracks
from hotlap.tracks.options import TrackOptions
from hotlap_policies.drivers import load_driver
from hotlap_policies.evaluation.ideal import racing_line, reference_lap_s
from hotlap_policies.evaluation.laps import evaluate
from hotlap_policies.evaluation.runs import Trial
from hotlap_policies.racing_line import segment_times
from hotlap_policies.td3.critic_hints import HINT_SIGNS, CriticHints
from hotlap_policies.td3.job import Job
from hotlap_policies.td3.traffic import PASS_M
from hotlap_policies.td3.training import Trainer, make_task
from support.courses import ring
from support.track_shapes import circle, distances

CAR = DEFAULT_SETTING.car
RULES = load_driver("rules").start()


def job_for(fields=(), **hyperparameters):
    hyperparameters = {"generated_tracks": 6, "eval_episodes": 4, "workers": 0} | hyperparameters
    return Job.of({"steps": 1, **dict(fields)}, hyperparameters)


def test_the_reference_lap_of_a_circle_uses_all_the_grip_or_all_the_speed():
    for radius, speed in ((60, np.sqrt(15 * 60)), (500, 40)):
        lap_s = segment_times(circle(radius, 400), CAR).sum()
        assert lap_s == pytest.approx(2 * np.pi * radius / speed, rel=1e-3)


def test_the_reference_lap_accelerates_and_brakes_at_the_cars_limits():
    turn = np.linspace(-np.pi / 2, np.pi / 2, 1000, endpoint=False)
    straight = np.column_stack([np.linspace(-200, 200, 8000, endpoint=False), np.full(8000, -15)])
    half = np.vstack([straight, np.column_stack([200 + 15 * np.cos(turn), 15 * np.sin(turn)])])
    # Corners at 15 m/s. Between them, 25 m/s are gained at 8 and lost at 15 m/s^2.
    changing_s = 25 / 8 + 25 / 15
    half_s = np.pi + changing_s + (400 - 27.5 * changing_s) / 40
    assert segment_times(np.vstack([half, -half]), CAR).sum() == pytest.approx(2 * half_s, rel=2e-3)


def test_the_racing_line_keeps_off_the_walls_and_beats_the_centre_line():
    track = load_track("chicane")
    line = racing_line(track, CAR)
    assert 0.8 < min(distances(line, wall).min() for wall in (track.left, track.right)) < 1.05
    assert reference_lap_s(track, CAR) < 0.93 * segment_times(track.centre, CAR).sum()


def hints_at(track, start):
    simulator = Simulator([track], 1)
    simulator.place(0, start)
    return CriticHints([track], CAR).look(simulator.cars, np.array([0]))[0][0]


def test_the_hints_on_a_ring_tell_its_turn_and_the_cars_pose():
    hints = hints_at(ring(50, 12, 400), Start(100, offset=0.5, slant=0.1))
    assert np.abs(hints[:8]).sum() / 1.5 == pytest.approx(26 * 4 / 50, rel=0.02)
    assert hints[8:10] / 3 == pytest.approx([0.5 * 5 / 12, 0.1], abs=0.01)


def test_the_hints_on_a_mirrored_track_are_the_mirrored_hints():
    hints = hints_at(load_track("hairpins"), Start(300, 0.4, 0.1, speed_mps=9))
    mirrored = load_track("hairpins", TrackOptions(mirror=True))
    assert hints_at(mirrored, Start(300, -0.4, -0.1, speed_mps=9)) == pytest.approx(
        hints * HINT_SIGNS, abs=1e-4
    )


def test_the_rewards_of_a_lap_add_up_to_the_time_lost_on_the_reference_lap():
    hyperparameters = {"envs": 1, "episode_s": 200, "wall_penalty": 0, "steering_penalty": 0}
    task, rng = (
        make_task(job_for({"tracks": ("meadow",)}, **hyperparameters)),
        np.random.default_rng(0),
    )
    task.reset(rng)
    track, rewards = load_track("meadow"), []
    while task.practice.target.episodes.distances_m[0] < track.length_m:
        outputs = task.spec.actions.encode(RULES(task.states, DEFAULT_BUDGET), task.states)
        rewards.append(task.step(outputs).rewards[0])
    assert sum(rewards) == pytest.approx(reference_lap_s(track, CAR) - len(rewards) / 10, abs=0.2)


@pytest.mark.parametrize("budget_ms", [10, 50])
def test_the_ends_of_the_throttle_output_are_full_power_and_full_brake(budget_ms):
    task = make_task(job_for({"tracks": ("oval",), "budget_ms": budget_ms}, envs=2))
    rng = np.random.default_rng(0)
    task.reset(rng)
    for car in range(2):
        task.practice.target.episodes.place(car, 0, Start(speed_mps=20))
    for _ in range(3):
        before = task.states[:, 7]
        task.step(np.float32([[0, 1], [0, -1]]))
    assert (task.states[:, 7] - before) * 40 / 0.1 == pytest.approx([8, -15], rel=0.03)


def test_a_short_run_learns_to_lap_tracks_that_it_has_not_seen():
    job = job_for({"steps": 350_000}, evaluations=1, eval_episodes=10, generated_tracks=20)
    trainer = Trainer(job, make_task(job))
    list(trainer.run())
    assert trainer.stats.best.finished >= 0.5
    states = trainer.task.states
    outputs = trainer.average.forward(trainer.task.observations)
    assert trainer.best.act(states) == pytest.approx(
        trainer.task.spec.actions.decode(outputs, states), abs=1e-4
    )


def test_the_shipped_actor_beats_the_rules_on_every_shipped_track():
    ours, theirs = (
        evaluate(load_driver(name), load_tracks(SHIPPED), Trial(2)) for name in ("td3", "rules")
    )
    for mine, other in zip(ours, theirs, strict=True):
        assert (mine.laps_s < other.laps_s).all(), mine.track.name


@pytest.mark.parametrize("share", [0, 1])
def test_traffic_is_seen_and_passing_it_pays_only_in_its_share_of_episodes(share):
    def run(bonus):
        hyperparameters = {
            "envs": 8,
            "traffic_share": share,
            "passing_bonus": bonus,
            "episode_s": 60,
        }
        task = make_task(job_for({"traffic": ("2",), "tracks": ("oval",)}, **hyperparameters))
        task.reset(np.random.default_rng(0))
        ahead = task.observations[:, -1]
        outcome = task.step(np.tile(np.float32([0, 1]), (8, 1)))
        return ahead, outcome.observations[:, -1] - ahead, outcome.rewards

    ahead, gained, rewards = run(10)
    still_ahead = sum((1 + np.tanh(gap_m / PASS_M)) / 2 for gap_m in (6, 12))
    assert ahead == pytest.approx([-still_ahead * share] * 8) and gained.any() == bool(share)
    assert rewards - run(0)[2] == pytest.approx(10 * gained, abs=1e-5)
