from pathlib import Path

import numpy as np
import pytest

from hotlap.errors import HotlapError
from hotlap.files.action_log import ActionLog
from hotlap.files.demo import Demo, load_demo
from hotlap.race.recorder import Recorder
from hotlap.race.rules import Race
from support.races import cruise, plan_for


def drive(ticks, hands=lambda tick, state: cruise(state), laps=3):
    """A person's race. Returns it, its recorder, and what the person saw at each tick."""
    race, recorder, seen = Race(plan_for([None], laps=laps)), Recorder(on=True), []
    for tick in range(ticks):
        seen.append(race.world.states[0].copy())
        if (action := hands(tick, seen[-1])) is not None:
            race.steer(0, np.array(action, np.float32).clip(-1, 1))
        race.step()
        recorder.note(race, 0)
    return race, recorder, np.array(seen)


def demo_of(race, recorder):
    return Demo.cut(ActionLog.of(race), 0, recorder.spans, "scripted", "test")


def test_each_state_is_the_one_before_its_action(tmp_path):
    race, recorder, seen = drive(1200)
    demo = load_demo(demo_of(race, recorder).save_in(tmp_path))
    assert np.array_equal(demo.s, seen) and demo.s.dtype == demo.a.dtype == np.float32
    assert demo.a == pytest.approx(np.array([cruise(state) for state in seen]).clip(-1, 1))
    assert demo.label.laps_s == race.world.scores[0].laps_s and set(demo.lap) == {0, 1}
    assert demo.label.state_hash == race.world.state_hash


def test_ticks_spent_crashed_are_left_out():
    race, recorder, _ = drive(240, lambda tick, state: [0, 1])
    demo = demo_of(race, recorder)
    assert demo.label.crashes == 1 and 100 < len(demo.s) < 180
    assert np.hypot(*demo.xy.T).max() < 36


def test_ticks_stopped_by_the_server_are_left_out():
    _, recorder, _ = drive(200, lambda tick, state: None if 50 <= tick < 150 else cruise(state))
    assert recorder.spans == [(0, 79), (150, 200)]


def test_ticks_after_the_finish_are_left_out():
    race, recorder, _ = drive(1200, laps=1)
    assert recorder.spans == [(0, race.left_at[0])]


def test_discarding_forgets_five_seconds_of_the_recording_wherever_they_lie():
    race, recorder, _ = drive(400)
    recorder.spans, recorder.ticks = [(0, 250), (260, 400), (5000, 5010)], 400
    assert recorder.discard() == 300
    assert demo_of(race, recorder).tick.tolist() == list(range(100))
    assert [recorder.discard(), recorder.discard()] == [100, 0]
    with pytest.raises(HotlapError, match="nothing has been recorded"):
        demo_of(race, recorder)


def test_saving_never_overwrites(tmp_path):
    demo = demo_of(*drive(10)[:2])
    (tmp_path / "ring-002.npz").write_text("mine")
    assert [demo.save_in(tmp_path).name for _ in range(2)] == ["ring-001.npz", "ring-003.npz"]
    assert (tmp_path / "ring-002.npz").read_text() == "mine"


def test_a_demo_of_format_1_still_opens_and_plays():
    demo = load_demo(Path(__file__).parent / "stored" / "demo-1.npz")
    states = np.array([world.states[demo.label.car].copy() for world in demo.log.play()])
    assert len(demo.s) == 120 and np.array_equal(states[demo.tick], demo.s)
