"""From files to the rows that a network is shown."""

import numpy as np
import pytest

from hotlap.errors import HotlapError
from hotlap.setting import DEFAULT_SETTING
from hotlap_policies.cloning.dataset import SteeringMix, demo_files, load_dataset
from hotlap_policies.cloning.reaction import reactions
from hotlap_policies.cloning.recipe import Recipe
from hotlap_policies.cloning.samples import Coding, Samples
from hotlap_policies.cloning.split import split

RNG = np.random.default_rng(0)
STATES, ACTIONS = RNG.random((600, 9)), RNG.random((600, 2))


def plain(folder, s=STATES, a=ACTIONS):
    np.savez(folder / "plain.npz", s=s, a=a)
    return load_dataset([folder / "plain.npz"])


def test_a_nan_is_named_by_file_and_row(tmp_path):
    states = STATES.copy()
    states[17, 3] = np.nan
    with pytest.raises(HotlapError, match=r"plain\.npz: 's' is NaN in row 17, column 3"):
        plain(tmp_path, s=states)


def test_under_15_percent_of_hard_steering_is_thin():
    def mix(hard):
        steer = np.repeat([0, 0.5, -1], [90 - hard, 10, hard])
        return SteeringMix.of(np.column_stack([steer, steer]))

    assert (mix(14).straight, mix(14).medium, mix(14).full) == (0.76, 0.1, 0.14)
    assert "thin" in mix(14).warning and mix(15).warning is None


def test_whole_laps_and_a_whole_track_are_kept_back(demos):
    data = load_dataset(demo_files([demos]))
    parts = split(data, 0.2, np.random.default_rng(0))
    chicane, meadow = data.trajectories
    assert parts.other_track.name == "meadow" and parts.other.sum() == len(meadow.states)
    kept = parts.laps[: len(chicane.states)]
    assert kept.any() and not set(chicane.laps[kept]) & set(chicane.laps[~kept])


def test_a_plain_file_is_split_in_contiguous_blocks(tmp_path):
    parts = split(plain(tmp_path), 0.2, np.random.default_rng(0))
    blocks = parts.laps.reshape(10, 60)
    assert parts.by == "blocks" and blocks.all(axis=1).sum() == blocks.any(axis=1).sum() == 2


@pytest.mark.parametrize(("lowest", "floor"), [(0.4, 0.4), (0.0, 0.0)])
def test_throttle_labels_span_the_output_and_reach_zero_if_the_demos_brake(lowest, floor):
    coding = Coding.of(Recipe(), DEFAULT_SETTING, np.float32(lowest)).actions
    actions, states = np.float32([[0, floor], [0, 1]]), np.zeros((2, 9), np.float32)
    labels = coding.encode(actions, states)
    assert labels[:, 1] == pytest.approx([-1, 1])
    assert coding.decode(labels, states) == pytest.approx(actions)


def test_the_buckets_are_drawn_equally_and_left_and_right_alike():
    steer = np.repeat([0, 0.5, 1], [450, 100, 50])
    coding = Coding.of(Recipe(), DEFAULT_SETTING, 0)
    samples = Samples(np.float32(STATES), np.float32(np.c_[steer, steer]), coding, Recipe())
    drawn = samples.draw(np.random.default_rng(0), 30_000).labels[:, 0]
    shares = [np.mean(drawn == value) for value in (-1, -0.5, 0, 0.5, 1)]
    assert shares == pytest.approx([1 / 6, 1 / 6, 1 / 3, 1 / 6, 1 / 6], abs=0.01)


def test_the_scripted_drivers_reaction_is_measured_from_its_demos(demos):
    assert 9 <= reactions(load_dataset(demo_files([demos])))["keyboard"] <= 20
