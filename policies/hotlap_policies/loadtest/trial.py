"""One service's whole test: a single run, or a search."""

from collections.abc import Callable

from hotlap.wire.policy.link import Service
from hotlap_policies.loadtest.generator import introduce, offer
from hotlap_policies.loadtest.load import MAX_BATCHED_CARS, MAX_CONNECTIONS, Load
from hotlap_policies.loadtest.samples import Samples
from hotlap_policies.loadtest.search import find_max
from hotlap_policies.loadtest.summary import Summary, summarise


async def try_service(
    name: str, service: Service, load: Load, show: Callable[[str], None], *, search: bool
) -> tuple[Summary, Samples]:
    samples = Samples()

    def progress(load: Load, so_far: Samples) -> None:
        show(
            f"{name}: {load.cars} cars, {so_far.elapsed_s:.0f} of {load.seconds:g} s, "
            f"{so_far.misses} misses in {so_far.requests} turns"
        )

    async def measure(load: Load) -> Summary:
        nonlocal samples
        samples = await offer(service, load, progress)
        return summarise(name, load, samples)

    if search:
        batches = await introduce(service, load)
        summary = await find_max(measure, load, MAX_BATCHED_CARS if batches else MAX_CONNECTIONS)
    else:
        summary = await measure(load)
    return summary, samples
