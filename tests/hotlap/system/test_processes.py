import functools
import os
import signal
import sys
import time
from multiprocessing.connection import Connection

import pytest

from hotlap.errors import HotlapError
from hotlap.system.processes import Child, ChildDied
from support.children import without_pipe


def child(function, *arguments):
    return Child("it", functools.partial(without_pipe, function, *arguments))


def test_a_child_that_hangs_is_waited_for_only_so_long_and_is_then_killed():
    with child(time.sleep, 999) as hung, pytest.raises(HotlapError, match="did not load within"):
        hung.receive(0.1)
    assert hung.process.exitcode


def test_a_child_that_dies_is_named():
    with child(os._exit, 3) as dead, pytest.raises(ChildDied, match="it died"):
        dead.receive(60)


def test_a_child_reads_nothing_of_our_input():
    with child(os.read, 0, 1) as reader:
        assert reader.receive(60) == b""


def test_a_child_that_waits_on_its_pipe_ends_in_good_order_when_that_closes():
    waiting = Child("it", Connection.recv)
    waiting.close(60)
    assert waiting.process.exitcode == 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs a signal mask")
def test_ctrl_c_does_not_reach_a_child_that_is_still_starting():
    with child(abs, -1) as starting:
        os.kill(starting.process.pid, signal.SIGINT)
        assert starting.receive(60) == 1
