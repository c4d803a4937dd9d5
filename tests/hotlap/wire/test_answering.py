import asyncio
import gc
import weakref

import numpy as np
import pytest

from hotlap.latency.budget import DEFAULT_BUDGET
from hotlap.policy import Driver
from hotlap.wire.hosting import address_of, hosted, listen
from hotlap_policies.drivers import load_driver
from hotlap_policies.serving.service import create_app
from support.processes import wait_for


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
