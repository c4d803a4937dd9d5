import asyncio
import gc
import weakref

import msgpack
import numpy as np
import pytest
from websockets.frames import BINARY, CLOSE, Frame
from websockets.sync.client import connect

from hotlap.latency.budget import DEFAULT_BUDGET
from hotlap.policy import Driver
from hotlap.wire.hosting import address_of, hosted, listen
from hotlap.wire.policy.messages import Request
from hotlap_policies.drivers import load_driver
from hotlap_policies.serving.service import create_app
from support.processes import running, wait_for


@pytest.mark.parametrize("batch", [False, True])
def test_a_policy_is_freed_when_its_client_leaves_and_not_by_the_garbage_collector(batch):
    alive, made = weakref.WeakSet(), []

    class Remembers:
        def __init__(self):
            alive.add(self)
            made.append(1)

        def __call__(self, states, budget):
            return [[0.0, 1.0]]

    def visit(url):
        load_driver(url).start()(np.zeros((1, 9), np.float32), DEFAULT_BUDGET)

    async def serve():
        listener = listen("127.0.0.1", 0)
        async with hosted(create_app(Driver("remembers", Remembers, batch)), listener):
            await asyncio.to_thread(visit, f"ws://{address_of(listener)}")

    gc.disable()
    try:
        asyncio.run(serve())
        assert made and wait_for(lambda: not alive, 10)
    finally:
        gc.enable()


def test_a_request_and_a_close_in_one_packet_end_the_connection_quietly():
    request = Request(np.full(9, 0.5, np.float32), budget=DEFAULT_BUDGET, id=0).pack()
    frames = Frame(BINARY, request), Frame(CLOSE, b"")
    with (
        running("policy", "rules", "--port", 0) as service,
        connect(service.url, proxy=None) as client,
    ):
        client.recv(60)
        client.send(frames[0].data)
        assert "actions" in msgpack.unpackb(client.recv(60))
        client.socket.sendall(b"".join(frame.serialize(mask=True) for frame in frames))
        assert list(client) == [] and "Traceback" not in service.stderr
