"""Offers a load. Turns fall due by the clock, whatever the service does."""

import asyncio
import contextlib
from collections.abc import Callable
from time import perf_counter_ns, process_time

import numpy as np

from hotlap.arrays import Doubles, Floats, Ints
from hotlap.errors import HotlapError
from hotlap.wire.channel import Dial
from hotlap.wire.link import Link, greet
from hotlap.wire.pacing import sleep_until
from hotlap.wire.policy_messages import Metadata
from hotlap.wire.team import Team
from hotlap_policies.loadtest.load import Load, driven_states
from hotlap_policies.loadtest.samples import Samples

LEAD_NS = 50_000_000
GRACE_S = 2.0  # for answers that are still owed at the end
PROGRESS_S = 0.5
CAR_SPACING = 37  # ticks along the lap between the states of neighbouring connections

Progress = Callable[[Load, Samples], None]


async def introduce(dial: Dial) -> Metadata:
    channel = await dial()
    try:
        return await greet(channel, None)
    finally:
        await channel.close()


async def offer(dial: Dial, load: Load, progress: Progress = lambda *_: None) -> Samples:
    batches = load.may_batch and (await introduce(dial)).batch
    schedule = load.schedule(1 if batches else load.cars)
    lap = driven_states(load.setting)
    states = np.resize(lap, (len(lap) + load.cars, lap.shape[1]))
    samples = Samples()
    team = Team(
        dial, np.arange(load.cars), load.budget, load.setting, samples.record, may_batch=batches
    )

    async def take_turns(link: Link, cars: Ints, dues_s: Doubles) -> None:
        for turn, due_s in enumerate(dues_s):
            due_ns = start_ns + int(due_s * 1e9)
            await sleep_until(due_ns)
            now_ns = perf_counter_ns()
            samples.lateness_ms.append((now_ns - max(due_ns, held_ns.get(link, 0))) / 1e6)
            if now_ns > end_ns:
                return
            # As in a race, a turn waits for the last one's verdict, but not for a late answer.
            if link.is_open:
                await link.verdict()
                held_ns[link] = perf_counter_ns()
            tick = turn * team.turn_ticks
            row = (tick + CAR_SPACING * cars[0]) % len(lap)
            state: Floats = states[row : row + len(cars)] if batches else states[row]
            await link.ask(tick, cars, state)

    async with team.connected():
        shares = team.shares(team.cars)
        if not all(link.up.is_set() for link, _ in shares):
            await introduce(dial)  # raises the reason, if it is one that lasts
            raise HotlapError(f"the service did not accept {len(shares)} connections at once")
        held_ns: dict[Link, int] = {}
        start_ns, processor_s = perf_counter_ns() + LEAD_NS, process_time()
        end_ns = start_ns + int((load.seconds + GRACE_S) * 1e9)
        async with asyncio.TaskGroup() as group:
            pending = {
                group.create_task(take_turns(link, cars, dues_s))
                for (link, cars), dues_s in zip(shares, schedule, strict=True)
            }
            while pending:
                _, pending = await asyncio.wait(pending, timeout=PROGRESS_S)
                samples.elapsed_s = (perf_counter_ns() - start_ns) / 1e9
                progress(load, samples)
        samples.connections, samples.processor_s = len(shares), process_time() - processor_s
        await _collect_debts(team.links)
    return samples


async def _collect_debts(links: list[Link]) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(GRACE_S):
            while any(link.referee.is_owed for link in links):
                await asyncio.sleep(0.01)
    for link in links:
        link.hang_up("the run ended")
