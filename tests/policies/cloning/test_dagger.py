import numpy as np
import pytest

from hotlap.callables import callable_driver
from hotlap.latency.budget import Budget
from hotlap.setting import DEFAULT_SETTING, SPEED
from hotlap_policies.cloning.dagger import KEEP_EVERY, STARTS, corrections
from support.courses import ring
from support.races import RULES


@pytest.mark.parametrize(("budget_ms", "still_ticks"), [(10, 1), (500, 30)])
def test_the_pupil_drives_with_the_delay_of_its_budget(budget_ms, still_ticks):
    pupil, rng = callable_driver(lambda state: (0, 1), "pupil"), np.random.default_rng(0)
    states, actions = corrections(pupil, RULES, [ring()], Budget(budget_ms), DEFAULT_SETTING, rng)
    first_moving_row = (states[:, SPEED] > 0).argmax()
    assert first_moving_row == STARTS * -(-still_ticks // KEEP_EVERY)
    assert actions == pytest.approx(RULES.start()(states, Budget()))
