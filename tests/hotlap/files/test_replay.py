import dataclasses
import io
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotlap.errors import HotlapError
from hotlap.files.replay import Replay, load_replay
from support.races import RULES, cruise, race_of


@pytest.fixture(scope="module")
def replay():
    race = race_of(lambda state: [np.nan, 0], RULES, cruise, budgets_ms=[10, 50, 10], contact=True)
    return Replay.of(race, race.result())


def test_a_saved_replay_verifies(replay, tmp_path):
    replay.save(tmp_path / "race.replay")
    loaded = load_replay(tmp_path / "race.replay")
    assert loaded.verify() == replay.result.state_hash
    assert loaded.result == replay.result
    assert [car.status for car in loaded.result.cars] == ["retired", "finished", "finished"]


def test_one_changed_action_is_found_at_its_tick(replay):
    actions = replay.log.actions.copy()
    actions[122, 1, 0] = np.nextafter(actions[122, 1, 0], 2)
    forged = dataclasses.replace(replay, log=dataclasses.replace(replay.log, actions=actions))
    with pytest.raises(HotlapError, match="tick 123 is the first that differs"):
        forged.verify()


@pytest.mark.parametrize(("figure", "value"), [("laps_s", [1.0]), ("position", 3), ("crashes", 9)])
def test_a_changed_result_is_found(replay, figure, value):
    result = replay.result.model_copy(deep=True)
    setattr(result.cars[1], figure, value)
    with pytest.raises(HotlapError, match=f"{figure} of car 1 differs"):
        dataclasses.replace(replay, result=result).verify()


def test_a_replay_of_format_1_still_verifies():
    replay = load_replay(Path(__file__).parent / "stored" / "replay-1.npz")
    assert replay.verify().startswith("fe2e95b289b2ef31")


@settings(max_examples=60)
@given(st.data())
def test_a_damaged_file_is_refused_or_harmless(replay, data):
    content = bytearray(replay.pack())
    at = data.draw(st.integers(0, len(content) - 1))
    content[at:] = data.draw(
        st.sampled_from([b"", bytes([content[at] ^ 0x55]) + content[at + 1 :]])
    )
    try:
        loaded = load_replay(Path("damaged.npz"), io.BytesIO(content))
    except HotlapError as error:
        assert str(error).startswith("damaged.npz: ")
    else:
        assert loaded.verify() == replay.result.state_hash
