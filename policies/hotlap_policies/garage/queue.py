"""Hands the stored jobs to workers in turn, and stores what they make."""

import asyncio
import contextlib
import logging
from collections.abc import Callable

from hotlap.errors import HotlapError
from hotlap.files.database import StorageError
from hotlap.system.processes import Child, ChildDied
from hotlap.wire.garage import JobInfo
from hotlap_policies.garage.events import Progress, SavedReplay
from hotlap_policies.garage.store import Product, Store
from hotlap_policies.garage.worker import work

LOOK_S = 0.1
RETRY_S = 2.0

log = logging.getLogger(__name__)


class Queue:
    def __init__(self, store: Store, workers: int, on_model: Callable[[], None]) -> None:
        self._store, self._on_model = store, on_model
        self._workers = [_Worker() for _ in range(workers)]

    def wake(self) -> None:
        """There may be a job. Call it early too, since a worker takes seconds to start."""
        self._workers[0].wanted = True
        for worker in self._workers:
            worker.called.set()

    def drop(self, job: str) -> None:
        for worker in self._workers:
            worker.dropped |= {job} & worker.jobs.keys()

    def with_progress(self, job: JobInfo) -> JobInfo:
        known = (worker.jobs[job.id] for worker in self._workers if job.id in worker.jobs)
        return next(known, job) if job.state == "running" else job

    async def run(self) -> None:
        """Until it is cancelled."""
        await asyncio.to_thread(self._store.take_up)
        await asyncio.gather(*map(self._keep_busy, self._workers))

    async def _keep_busy(self, worker: "_Worker") -> None:
        try:
            while True:
                try:
                    await self._feed(worker)
                    await self._listen(worker)
                except (ChildDied, OSError, StorageError) as error:
                    log.warning("%s", error)
                    lost = worker.close()
                    with contextlib.suppress(StorageError):
                        await asyncio.to_thread(self._store.take_up, lost)
                    await asyncio.sleep(RETRY_S)
                    worker.called.set()
        finally:
            self._store.take_up(worker.close(), blameless=True)

    async def _feed(self, worker: "_Worker") -> None:
        """Coaching is paused for any other job."""
        if not worker.jobs:
            await worker.called.wait()
        while worker.dropped:
            if (dropped := worker.dropped.pop()) in worker.jobs:
                worker.end(dropped)
                await asyncio.to_thread(worker.send, dropped)
        if worker.called.is_set() and all(job.kind == "coached" for job in worker.jobs.values()):
            worker.called.clear()
            if job := await asyncio.to_thread(self._store.claim, coaching=not worker.jobs):
                for other in worker.jobs.values():
                    other.state = "paused"
                worker.jobs[job.id] = JobInfo(id=job.id, kind=job.kind, state="running")
                await asyncio.to_thread(worker.send, job)
            elif worker.wanted and not worker.jobs:
                await asyncio.to_thread(worker.start)

    async def _listen(self, worker: "_Worker") -> None:
        child, store = worker.child, self._store
        if child is None or not worker.jobs or not await asyncio.to_thread(child.pipe.poll, LOOK_S):
            return
        job, event = await asyncio.to_thread(child.receive)
        if job not in worker.jobs:
            return
        if isinstance(event, Progress):
            worker.jobs[job].progress = event.share
            worker.jobs[job].curve += [event.point] if event.point else []
        elif isinstance(event, SavedReplay):
            await asyncio.to_thread(store.add_replay, job, *event)
        elif isinstance(event, Product):
            await asyncio.to_thread(store.finish, job, event)
            worker.end(job)
            self._on_model()
        elif isinstance(event, HotlapError):
            await asyncio.to_thread(store.fail, job, str(event))
            worker.end(job)


class _Worker:
    def __init__(self) -> None:
        self.child: Child | None = None
        self.jobs: dict[str, JobInfo] = {}  # the last is running
        self.dropped: set[str] = set()
        self.wanted = False
        self.called = asyncio.Event()
        self.called.set()

    def start(self) -> Child:
        if self.child is None or (len(self.jobs) <= 1 and not self.child.process.is_alive()):
            self.child = Child("the garage's worker", work, daemon=True)
        return self.child

    def send(self, order: object) -> None:
        self.start().pipe.send(order)

    def end(self, job: str) -> None:
        del self.jobs[job]
        for other in self.jobs.values():
            other.state = "running"
        self.called.set()

    def close(self) -> list[str]:
        """Returns the jobs that it had."""
        if self.child is not None:
            self.child.process.kill()
        lost, self.jobs, self.child = list(self.jobs), {}, None
        return lost
