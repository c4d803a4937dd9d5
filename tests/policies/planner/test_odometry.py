"""Dead reckoning against the simulator, which it never sees."""

import numpy as np
import pytest

from hotlap.latency.budget import Budget
from hotlap.physics.simulator import Simulator
from hotlap.physics.starts import Start
from hotlap.race.controls import Controls
from hotlap.setting import DEFAULT_SETTING
from hotlap_policies.planner.odometry import NOW, Odometer
from support.courses import box
from support.races import RULES


def drift(budget_ms, act, *, trouble=0.0, cap=1.0, ticks=2400):
    """How far the reckoned place is from the true one, and the number of jolts."""
    budget, rng, jolts, owed = Budget(budget_ms), np.random.default_rng(0), 0, 0
    simulator, controls = Simulator([box(700)], 1), Controls([budget.turn_ticks], [cap])
    simulator.place(0, Start())
    odometer = Odometer(DEFAULT_SETTING, budget)
    for tick in range(ticks):
        if tick % budget.turn_ticks == 0 and tick >= owed:
            jolts += not odometer.advance(simulator.states[0].copy())
            true, own = simulator.cars[0], odometer.cars[NOW]
            apart = np.hypot(true["x"] - own["x"], true["y"] - own["y"])
            odometer.answer[:] = act(simulator.states, budget)
            answer = odometer.marked_answer()
            if rng.random() < trouble:
                owed = tick + budget.turn_ticks * rng.integers(1, 4)
            else:
                controls.answer(np.array([0]), tick, answer[None])
        simulator.step(controls.actions(tick))
    return apart, jolts


@pytest.mark.parametrize("budget_ms, trouble", [(10, 0), (10, 0.1), (50, 0), (50, 0.05)])
def test_it_knows_where_it_is_through_misses_and_skipped_turns(budget_ms, trouble):
    apart, jolts = drift(budget_ms, RULES.start(), trouble=trouble)
    assert apart < 0.01 and jolts == 0


def test_it_finds_out_a_handicap():
    apart, jolts = drift(10, RULES.start(), cap=0.6)
    assert apart < 0.01 and jolts == 1


def test_a_wall_is_a_jolt():
    assert drift(10, lambda *_: [0.3, 1], ticks=300)[1] > 0
