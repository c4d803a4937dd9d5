"""What all the races of one process share."""

import asyncio
import weakref
from dataclasses import dataclass, field

from hotlap.latency.budget import Budget
from hotlap.wire.policy.link import Service
from hotlap.wire.policy.shared_links import SharedLinks
from hotlap_server.match.beat import Beat
from hotlap_server.match.metrics import Metrics
from hotlap_server.results.store import Results


@dataclass
class Runtime:
    results: Results | None = None
    served: bool = False  # notices are read by visitors, not by whoever typed the command
    beat: Beat = field(default_factory=Beat)
    metrics: Metrics = field(default_factory=Metrics)
    shared_links: weakref.WeakValueDictionary[tuple[Service, Budget], SharedLinks] = field(
        default_factory=weakref.WeakValueDictionary
    )
    # Only one race waits long for a service's first answer. The event says that it has.
    woken: weakref.WeakKeyDictionary[Service, asyncio.Event] = field(
        default_factory=weakref.WeakKeyDictionary
    )
