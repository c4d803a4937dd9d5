import subprocess
import sys
import tracemalloc

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from hotlap.env.facts import FACTS
from hotlap.env.picture import LEARNER, ROAD, SIZE, TRAFFIC
from hotlap.env.reward import TERMS
from hotlap.errors import HotlapError
from hotlap.latency.budget import Budget
from hotlap.physics.simulator import Simulator
from hotlap.physics.starts import Start
from hotlap.policy import Driver
from hotlap.race.controls import Controls
from hotlap.race.plan import Entry, RacePlan
from hotlap.race.rollout import run_offline
from hotlap.setting import Sensors, Setting
from hotlap.tracks.catalog import load_track
from hotlap_policies.drivers import load_driver

PARKED = Driver("parked", lambda: lambda states, _: np.zeros((len(states), 2)), batch=True)
ON_THE_LINE = {"start": Start()}


def make(**options):
    return gymnasium.make("hotlap:Hotlap-v0", **options)


def wander(state):
    return np.array([3 * (state[4] - state[2]), 0.3 + 0.2 * state[3]], np.float32)


def episode(env, seed):
    state, _ = env.reset(seed=seed)
    for _ in range(40):
        state, reward, *_ = env.step(wander(state))
        yield [*state, reward]


def until_the_end(env, action):
    steps = [env.step(action)]
    while not any(steps[-1][2:4]):
        steps.append(env.step(action))
    return steps


def test_it_is_found_by_name_in_a_fresh_interpreter():
    script = "import gymnasium; print(gymnasium.spec('Hotlap-v0').id)"
    for imports in ("import hotlap", "import gymnasium, hotlap"):
        run = subprocess.run([sys.executable, "-c", f"{imports}; {script}"], capture_output=True)
        assert run.stdout.strip() == b"Hotlap-v0"


@pytest.mark.filterwarnings("ignore:.*symmetric and normalized")  # throttle runs from 0 to 1
@pytest.mark.filterwarnings("error::UserWarning:gymnasium.utils.passive_env_checker")
def test_it_passes_gymnasiums_checker():
    check_env(make(render_mode="rgb_array").unwrapped)


@pytest.mark.stable_baselines3
def test_it_passes_the_checker_of_stable_baselines3():
    from stable_baselines3.common.env_checker import check_env as check

    check(make(render_mode="rgb_array"), skip_render_check=False)


@pytest.mark.parametrize("budget_ms", [10, 50, 200])
def test_a_budget_gives_the_hold_and_delay_of_a_race(budget_ms):
    ticks = Budget(budget_ms).turn_ticks
    simulator, controls = Simulator([load_track("oval")], 1), Controls([ticks])
    env = make(track="oval", budget_ms=budget_ms)
    state, _ = env.reset(options=ON_THE_LINE)
    for turn in range(0, 240, ticks):
        action = np.array([0.1 * np.sin(turn), 0.2 + state[7]], np.float32)
        controls.answer(np.array([0]), turn, action[None, None])
        for tick in range(turn, turn + ticks):
            simulator.step(controls.actions(tick))
        state = env.step(action)[0]
        assert state.tobytes() == simulator.states.tobytes()
    assert state[7] > 0.3


def test_a_repeated_action_is_the_same_as_repeating_it():
    once, thrice = make(budget_ms=33), make(budget_ms=33, action_repeat=3)
    once.reset(seed=1), thrice.reset(seed=1)
    for action in ([0.2, 1], [-0.3, 0.5], [0, 0.1]):
        steps = [once.step(action) for _ in range(3)]
        state, reward, *_ = thrice.step(action)
        assert np.array_equal(state, steps[-1][0])
        assert reward == pytest.approx(sum(step[1] for step in steps))


def test_a_crash_terminates():
    env = make()
    env.reset(seed=0)
    _, reward, terminated, truncated, info = until_the_end(env, [0.1, 1])[-1]
    assert (terminated, truncated, info["crash"]) == (True, False, -10)
    assert reward < -9


def test_the_time_limit_truncates():
    env = make(time_limit_s=2, action_repeat=6)
    env.reset(seed=0)
    steps = until_the_end(env, [0, 0])
    assert (len(steps), *steps[-1][2:4]) == (20, False, True)


def test_a_seed_gives_one_episode_in_a_fresh_a_reused_and_an_interleaved_environment():
    options = {"track": ["oval", "eight"], "budget_ms": 50, "start_speed": 0.3, "traffic": [PARKED]}
    env = make(**options)
    fresh = list(episode(env, 7))
    assert list(episode(env, 8)) != fresh
    assert list(episode(env, 7)) == fresh
    pairs = zip(episode(env, 7), episode(make(**options), 9), strict=True)
    assert [step for step, _ in pairs] == fresh


def test_memory_is_flat_over_ten_thousand_resets():
    env = make(track=["oval", "hairpins"])
    list(episode(env, 0))
    tracemalloc.start()
    for _ in range(10_000):
        env.reset()
    grown = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert grown < 50_000  # one float kept per reset would be 320,000


def test_the_terms_match_sums_on_paper():
    env = make(track="oval", action_repeat=30, reward=dict.fromkeys(TERMS, 1))
    env.reset(options={"start": Start(behind_m=1)})
    _, reward, _, _, info = env.step([0, 1])
    assert info["progress"] == pytest.approx(0.5 * 8 * 0.5**2, rel=1e-2)
    assert (info["time"], info["wall"], info["crash"]) == (0.5, 0, 0)
    assert reward == pytest.approx(sum(info[term] for term in TERMS))

    room = load_track("oval").widths[0] / 2 - 1
    env.reset(options={"start": Start(offset=1 - 0.25 / room)})
    info = env.step([-0.5, 0])[-1]
    assert info["steering"] == 0.25
    assert info["wall"] == pytest.approx(0.5 * 0.75**2, rel=1e-2)
    assert info["offset"] == pytest.approx(0.5 * ((room - 0.25) / (2 * room + 2)) ** 2, rel=1e-2)


def test_the_reward_can_be_the_users_function():
    env = make(reward=lambda step: step.next_state[:, 7] - step.state[:, 7] + step.time)
    env.reset(seed=0)
    assert env.step([0, 1])[1] == pytest.approx(8 / 60 / 40 + 1 / 60)


def test_traffic_is_seen_and_bumped_without_ending_the_episode():
    env = make(track="oval", traffic=[PARKED], reward={"contact": -1}, time_limit_s=2)
    state, _ = env.reset(options={"start": Start(offset=-0.5)})
    assert state[3] * 60 == pytest.approx(5, abs=0.1)
    steps = until_the_end(env, [0, 0.2])
    assert min(step[-1]["contact"] for step in steps) == -1
    assert not steps[-1][2]


class Creeper:
    """It has a memory: the longer it has driven, the faster it goes."""

    def __init__(self):
        self.turns = 0

    def __call__(self, state):
        self.turns += 1
        return [0, self.turns / 500]


def test_traffic_may_be_a_function_or_a_class_that_starts_afresh_in_each_episode():
    env = make(track="oval", traffic=[Creeper, lambda state: [0, 0.1], Creeper])
    for _ in range(2):
        env.reset(options={"start": Start()})
        for _ in range(60):
            env.step([0, 0])
        speeds = env.unwrapped.episodes.simulator.cars["speed"]
        assert speeds[1] == speeds[3] == pytest.approx(3.7, abs=0.2)
        assert speeds[2] == pytest.approx(3.9, abs=0.1)


def test_info_and_a_reward_function_get_the_pose_the_station_and_a_races_lap_times():
    track, rules, steps = load_track("oval"), load_driver("rules"), []
    race = run_offline(RacePlan(track, (Entry(name="a", budget_ms=10),), 2), [rules])
    env = make(track=track, time_limit_s=200, reward=lambda step: steps.append(step) or step.x_m)
    state, info = env.reset(options={"start": Start()})
    along = track.centre[1] - track.centre[0]
    assert [info["x_m"], info["y_m"]] == pytest.approx(track.centre[0])
    assert info["heading_rad"] == pytest.approx(np.arctan2(along[1], along[0]))
    act, laps_s = rules.start(), {}
    while info["laps"] < 2:
        state, reward, _, _, info = env.step(act(state[None], Budget())[0])
        laps_s[info["laps"]] = info["last_lap_s"]
    assert list(laps_s.values()) == pytest.approx([0, *race.result().cars[0].laps_s], abs=1e-3)
    assert info["station_m"] == pytest.approx(info["distance_m"] - 2 * track.length_m)
    assert 0 <= info["lap_s"] < 1 / 60 and reward == info["x_m"]
    assert all(getattr(steps[-1], name) == info[name] for name in FACTS)


def test_other_rays_give_another_state():
    env = make(setting=Setting(sensors=Sensors(ray_angles_deg=(-60, -30, 0, 30, 60))))
    assert env.reset(seed=0)[0].shape == env.observation_space.shape == (7,)


def test_a_frame_shows_the_cars_on_the_road():
    env = make(render_mode="rgb_array", traffic=[PARKED])
    env.reset(seed=0)
    frame = env.render()
    assert (frame.shape, tuple(frame[SIZE // 2, SIZE // 2])) == ((SIZE, SIZE, 3), LEARNER)
    assert (frame == ROAD).all(axis=2).mean() > 0.03
    assert (frame == TRAFFIC).all(axis=2).any()


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"trak": "oval"}, "trak: no such key"),
        ({"track": "nowhere"}, "nowhere"),
        ({"track": []}, "track"),
        ({"budget_ms": 0}, "budget must be"),
        ({"action_repeat": 0}, "action_repeat"),
        ({"reward": {"speed": 1}}, "speed: no such key"),
        ({"traffic": ["rules"]}, "load_driver..rules"),
    ],
)
def test_a_bad_option_is_named(options, complaint):
    with pytest.raises(HotlapError, match=complaint):
        make(**options)


@pytest.mark.parametrize("action", [[np.nan, 1], [0, np.inf], [1], 0.5, [[0, 1]]])
def test_a_bad_action_is_refused(action):
    env = make(disable_env_checker=True)
    env.reset(seed=0)
    with pytest.raises(HotlapError, match="two finite numbers"):
        env.step(action)
