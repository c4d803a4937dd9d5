"""Offers a load. Turns fall due by the clock, whatever the service does."""

import asyncio
import contextlib
from collections.abc import Callable
from time import perf_counter_ns, process_time

import numpy as np

from hotlap.arrays import Doubles, Floats, Ints
from hotlap.errors import HotlapError
from hotlap.latency.referee import Referee
from hotlap.latency.verdict import Outcome, PendingTurns
from hotlap.wire.pacing import sleep_until
from hotlap.wire.policy.link import Link, Service
from hotlap.wire.policy.probe import wake
from hotlap.wire.policy.remote_cars import RemoteCars
from hotlap_policies.loadtest.load import Load, driven_states
from hotlap_policies.loadtest.samples import Samples

LEAD_NS = 50_000_000
GRACE_S = 2.0  # for answers that are still owed at the end
PROGRESS_S = 0.5
CAR_SPACING = 37  # ticks along the lap between the states of neighbouring connections

Progress = Callable[[Load, Samples], None]


async def introduce(service: Service, load: Load, *, wake_up: bool = False) -> bool:
    """Whether the load can go in one batch. Waking it waits for an answer that is not counted."""
    referee = Referee(load.budget, lockstep=True)
    async with Link(service, referee, None).connected() as link:
        batches = load.may_batch and link.metadata is not None and link.metadata.batch
        if wake_up:
            first = await wake(link, load.setting, load.cars if batches else 1)
            if first.outcome is Outcome.LATE:
                raise HotlapError(f"{service.name}: {first.reason}")
    return batches


async def offer(service: Service, load: Load, progress: Progress = lambda *_: None) -> Samples:
    batches = await introduce(service, load, wake_up=True)
    schedule = load.schedule(1 if batches else load.cars)
    lap = driven_states(load.setting)
    states = np.resize(lap, (len(lap) + load.cars, lap.shape[1]))
    samples = Samples()
    remote = RemoteCars(
        np.arange(load.cars),
        lambda: Link(service, Referee(load.budget), load.setting),
        may_batch=batches,
    )

    async def take_turns(link: Link, cars: Ints, dues_s: Doubles) -> None:
        pending, held_ns = PendingTurns(samples.record_wait), 0
        ledgers.append(pending)
        for turn, due_s in enumerate(dues_s):
            due_ns = start_ns + int(due_s * 1e9)
            await sleep_until(due_ns)
            now_ns = perf_counter_ns()
            samples.lateness_ms.append((now_ns - max(due_ns, held_ns)) / 1e6)
            if now_ns > end_ns:
                return
            # As in a race, a turn waits for the last one's verdict, but not for a late answer.
            if link.referee.is_open:
                await link.question.judged.wait()
                held_ns = perf_counter_ns()
            samples.record(pending.collect())
            tick = turn * load.budget.turn_ticks
            row = (tick + CAR_SPACING * cars[0]) % len(lap)
            state: Floats = states[row : row + len(cars)] if batches else states[row]
            pending.add(link.ask(tick, state), tick, cars)

    async with remote.connected():
        shares = remote.shares(remote.cars)
        if not remote.is_up:
            await introduce(service, load)  # raises the reason, if it is one that lasts
            raise HotlapError(f"the service did not accept {len(shares)} connections at once")
        ledgers: list[PendingTurns] = []
        start_ns, processor_s = perf_counter_ns() + LEAD_NS, process_time()
        end_ns = start_ns + int((load.seconds + GRACE_S) * 1e9)
        async with asyncio.TaskGroup() as group:
            running = {
                group.create_task(take_turns(link, cars, dues_s))
                for (link, cars), dues_s in zip(shares, schedule, strict=True)
            }
            while running:
                _, running = await asyncio.wait(running, timeout=PROGRESS_S)
                samples.elapsed_s = (perf_counter_ns() - start_ns) / 1e9
                progress(load, samples)
        samples.connections, samples.processor_s = len(shares), process_time() - processor_s
        await _collect_debts([link for link, _ in shares])
    for pending in ledgers:
        samples.record(pending.collect())
    return samples


async def _collect_debts(links: list[Link]) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(GRACE_S):
            for link in links:
                await link.answered()
    for link in links:
        link.hang_up("the run ended")
