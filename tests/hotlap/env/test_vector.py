import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from hotlap.env.vector import HotlapVectorEnv
from hotlap.errors import HotlapError
from hotlap.policy import Driver

ID = "hotlap:Hotlap-v0"
STEADY = Driver("steady", lambda: lambda states, _: [[0, 0.1]] * len(states), batch=True)


def assert_same_info(ours, theirs):
    for key in {*ours, *theirs}:
        if not key.startswith(("_", "final")):
            has = theirs.get(f"_{key}", np.zeros(5, bool))
            assert np.array_equal(ours[f"_{key}"], has), key
            assert np.array_equal(ours[key][has], theirs.get(key, has)[has]), key


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("more", [{}, {"traffic": [STEADY]}, {"max_episode_steps": 11}])
def test_it_matches_single_environments_side_by_side(mode, more):
    options = {"track": ["oval", "hairpins"], "budget_ms": 50, "action_repeat": 4}
    options |= {"time_limit_s": 3, **more}
    native = gymnasium.make_vec(ID, 5, autoreset_mode=mode, **options)
    plain = gymnasium.make_vec(ID, 5, "sync", {"autoreset_mode": mode}, **options)
    assert isinstance(native, HotlapVectorEnv)
    (ours, our_info), (theirs, their_info) = native.reset(seed=3), plain.reset(seed=3)
    assert np.array_equal(ours, theirs) and "track" in our_info
    assert_same_info(our_info, their_info)
    native.action_space.seed(0)
    endings = np.zeros(2)
    for _ in range(60):
        actions = native.action_space.sample()
        *ours, our_info = native.step(actions)
        *theirs, their_info = plain.step(actions)
        for mine, other in zip(ours, theirs, strict=True):
            assert np.array_equal(mine, other)
        assert_same_info(our_info, their_info)
        ended = ours[2] | ours[3]
        endings += ours[2].sum(), ours[3].sum()
        if mode is AutoresetMode.SAME_STEP and ended.any():
            finals = [np.stack(info["final_obs"][ended]) for info in (our_info, their_info)]
            assert np.array_equal(*finals)
            assert_same_info(our_info["final_info"], their_info["final_info"])
        if mode is AutoresetMode.DISABLED and ended.any():
            states = [envs.reset(options={"reset_mask": ended})[0] for envs in (native, plain)]
            assert np.array_equal(*states)
    assert endings.all()


def test_what_a_step_returns_is_the_callers_to_keep():
    envs = gymnasium.make_vec(ID, 2)
    envs.reset(seed=0)
    *arrays, info = envs.step(np.ones((2, 2)))
    arrays += info.values()
    copies = [array.copy() for array in arrays]
    for _ in range(400):
        envs.step(np.ones((2, 2)))
    assert all(map(np.array_equal, arrays, copies))


def test_gymnasiums_vector_wrappers_count_its_episodes():
    envs = gymnasium.make_vec(ID, 3, time_limit_s=0.1, render_mode="rgb_array")
    envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(envs)
    envs.reset(seed=0)
    infos = [envs.step(np.zeros((3, 2)))[-1] for _ in range(6)]
    assert infos[-1]["episode"]["l"].tolist() == [6, 6, 6]
    assert len(envs.render()) == 3


def test_misuse_is_refused():
    envs = gymnasium.make_vec(ID, 3)
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step(np.zeros((3, 2)))
    with pytest.raises(HotlapError, match="3 entries"):
        envs.reset(seed=[1, 2])
    envs.reset(seed=[1, 2, None])
    for actions in (np.zeros(2), np.full((3, 2), np.nan)):
        with pytest.raises(HotlapError, match=r"finite, and of shape \(3, 2\)"):
            envs.step(actions)
