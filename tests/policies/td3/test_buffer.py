import numpy as np
import pytest

from hotlap_policies.td3.buffer import Batch, ReplayBuffer, Returns


def numbered(*numbers):
    column = np.float32(numbers)[:, None]
    return Batch(*(column + part / 10 for part in range(5)))


def test_the_ring_keeps_the_newest_rows_in_place():
    buffer = ReplayBuffer(5, 1, 1)
    storage = buffer.rows
    for first in range(0, 12, 3):
        buffer.add(numbered(first, first + 1, first + 2))
    assert buffer.newest(99)[:, 0].tolist() == [7, 8, 9, 10, 11]
    buffer.add(numbered(*range(20, 33)))
    assert buffer.newest(2)[:, 0].tolist() == [31, 32]
    assert buffer.rows is storage


def test_a_sample_holds_whole_rows_and_only_those_added():
    buffer = ReplayBuffer(100, 1, 1)
    buffer.add(numbered(1, 2, 3))
    batch = buffer.sample(np.random.default_rng(0), 200)
    assert set(batch.states[:, 0]) == {1, 2, 3}
    assert np.array_equal(batch, numbered(*batch.states[:, 0]))


@pytest.mark.parametrize("field", Batch._fields)
@pytest.mark.parametrize("poison", [np.nan, np.inf])
def test_nothing_that_is_not_finite_gets_in(field, poison):
    buffer, batch = ReplayBuffer(5, 1, 1), numbered(1, 2, 3)
    getattr(batch, field)[1] = poison
    assert buffer.add(batch) == 1
    assert buffer.newest(5)[:, 0].tolist() == [1, 3]


def test_returns_run_for_n_steps_or_to_the_end_of_the_episode():
    """At their second step, environment 1 terminates and environment 2 is truncated."""
    returns, batches = Returns(3, 0.5), []
    for step, reward in enumerate([8, 4, 16, 32, 64]):
        terminated, ended = np.array([[0, 1, 0], [0, 1, 1]], bool) & (step == 1)
        states, rewards = np.full((3, 1), step, np.float32), np.full(3, reward, np.float32)
        batches.append(returns.push(states, -states, rewards, states + 1, terminated, ended))
    assert batches[:2] == [None, None]
    first, second, third = (np.hstack(batch).tolist() for batch in batches[2:])
    assert first == [[0, 0, 14, 0.125, 3], [0, 0, 10, 0, 2], [0, 0, 10, 0.25, 2]]
    assert second == [[1, -1, 20, 0.125, 4], [1, -1, 4, 0, 2], [1, -1, 4, 0.5, 2]]
    assert third == [[2, -2, 48, 0.125, 5]] * 3
