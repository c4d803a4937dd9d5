import msgpack
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotlap.errors import HotlapError
from hotlap.latency.verdict import Outcome
from hotlap.wire.codec import pack
from hotlap.wire.policy.messages import STATE, Metadata, Request, read_reply
from hotlap.wire.stream import decode_client


def array(data=b"\0" * 8, dtype="<f4", shape=(2,)):
    return {b"__ndarray__": True, b"data": data, b"dtype": dtype, b"shape": shape}


def test_the_bytes_of_an_array():
    assert pack(np.array([1, 2], np.float32)) == bytes.fromhex(
        "84 c40b 5f5f6e6461727261795f5f c3 c404 64617461 c408 0000803f00000040"
        "c405 6474797065 a3 3c6634 c405 7368617065 91 02"
    )


@pytest.mark.parametrize(
    ("actions", "plan"),
    [
        ([0.5, 1], [[0.5, 1]]),
        ([[0, 0], [-9, 1e300]], [[0, 0], [-1, 1]]),
        (np.array([-1, 1], ">i2"), [[-1, 1]]),
        (np.array([[0.25, 0.5]], np.float16), [[0.25, 0.5]]),
        ([{b"__npgeneric__": True, b"data": 0.5, b"dtype": "<f4"}, 0], [[0.5, 0]]),
    ],
)
def test_good_replies(actions, plan):
    reply = read_reply(pack({"actions": actions, "unknown": array(dtype="O")}), None)
    assert reply.plans.tolist() == [plan] and reply.plans.dtype == np.float32
    assert reply.non_finite is None


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (b"\xc1", "not msgpack"),
        (pack([0, 1]), "not a map"),
        (pack({"action": [0, 1]}), "no 'actions'"),
        (pack({"actions": [0, 1, 2]}), "shape (3,)"),
        (pack({"actions": []}), "shape (0,)"),
        (pack({"actions": ["0", "1"]}), "not numbers"),
        (pack({"actions": [[0, 1], [0]]}), "not an array"),
        (pack({"actions": array(dtype="|O")}), "must be numeric"),
        (pack({"actions": array(shape=[3])}), "does not fit"),
        (pack({"actions": array(shape=[-1])}), "positive sizes"),
        (pack({"actions": {"__ndarray__": True}}), "bin key"),
    ],
)
def test_malformed_replies_say_why(frame, cause):
    reply = read_reply(frame, None)
    assert reply.plans is None and reply.fault is Outcome.MALFORMED and cause in reply.reason


def test_a_text_frame_is_an_error_with_its_last_line():
    reply = read_reply("Traceback...\n  lots\nKeyError: \x1b[2J'x'\n", None)
    assert (reply.fault, reply.reason) == (
        Outcome.ERROR,
        "it answered with an error: KeyError: [2J'x'",
    )


def test_in_a_batch_of_lists_only_the_bad_rows_are_bad():
    rows = [[[0, 1]], "no", [[0, 0], [1, 1]], [[float("inf"), 0]]]
    reply = read_reply(pack({"actions": rows}), 4)
    assert reply.non_finite.tolist() == [False, True, False, True]
    assert reply.plans[0].tolist() == [[0, 1], [0, 1]]


def test_foreign_metadata_is_taken_for_what_it_is():
    assert Metadata.unpack(pack({"name": 3, "setting": "lab", "batch": "no", 1: 2})) == Metadata()


KEYS = ["actions", "id", "server_timing", "infer_ms", STATE, "budget_ms", "setting", "car", "type"]
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**64 - 1)
    | st.floats()
    | st.binary(max_size=16)
    | st.sampled_from(["<f4", "i8", "f1", "input", "seek", ""]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from([*KEYS, b"__npgeneric__", b"data"]), inner, max_size=4)
        | st.builds(array, inner | st.just(b"\0" * 8), inner | st.just("<f4"), inner)
    ),
    max_leaves=12,
)


@settings(max_examples=500)
@given(st.binary() | st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=4).map(msgpack.packb))
def test_no_frame_gets_past_the_readers_as_anything_but_a_clear_error(frame):
    for cars in (None, 2):
        reply = read_reply(frame, cars)
        finite = ... if reply.non_finite is None else ~reply.non_finite
        assert reply.reason or np.abs(reply.plans[finite]).max(initial=0) <= 1
    for read in (Request.unpack, Metadata.unpack, decode_client):
        try:
            read(frame)
        except HotlapError as error:
            assert str(error) and "\n" not in str(error)
