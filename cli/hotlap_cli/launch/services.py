"""DRIVERs as services that a server can dial."""

import asyncio
import contextlib
from collections.abc import Hashable, Mapping
from dataclasses import replace

from hotlap.setting import Setting
from hotlap.wire.channel import Channel, ChannelClosed
from hotlap.wire.codec import WireError
from hotlap.wire.policy.addresses import dialler
from hotlap.wire.policy.link import Service, greet
from hotlap.wire.refusal import Refused
from hotlap_cli.launch.service_process import ServiceProcess
from hotlap_policies.drivers import load_driver
from hotlap_policies.drivers.spec import DriverSpec

SHIPPED_FIELD = ("rules", "mlp", "td3")


class Services:
    """Starts the processes that the seats' drivers need. They end when the stack closes.

    The cars of one driver share a process, unless it is Python code, which may keep state in its
    module. In `lockstep`, our own stateless drivers need none: they are called in this process.
    """

    def __init__(
        self,
        stack: contextlib.ExitStack,
        specs: Mapping[int, DriverSpec],
        setting: Setting,
        *,
        lockstep: bool = False,
        in_league: bool = False,
    ) -> None:
        self.processes: dict[Hashable, ServiceProcess] = {}
        self._specs, self._setting = specs, setting
        self._services: dict[Hashable, Service] = {}
        for seat, spec in specs.items():
            needs_one = spec.kind != "remote" and not (lockstep and spec.batches)
            if needs_one and self._key(seat) not in self.processes:
                process = ServiceProcess(spec, setting, in_league=in_league)
                self.processes[self._key(seat)] = stack.enter_context(contextlib.closing(process))

    def __getitem__(self, seat: int) -> Service:
        """Waits until it has loaded. Cars that may share a request get the same object."""
        spec, key = self._specs[seat], self._key(seat)
        if key not in self._services:
            if process := self.processes.get(key):
                process.wait_ready()
                self._services[key] = Service(process.name, process.dial)
            elif spec.kind == "remote":
                self._services[key] = asyncio.run(self._remote(spec))
            else:
                driver = load_driver(spec, self._setting)
                service = unreachable(driver.name, "it answers only in lockstep")
                self._services[key] = replace(service, driver=driver)
        return self._services[key]

    def _key(self, seat: int) -> Hashable:
        spec = self._specs[seat]
        return seat if spec.kind == "python" else replace(spec, budget_ms=None)

    async def _remote(self, spec: DriverSpec) -> Service:
        """Refuses a service of another setting. One that is down may yet come up, so it races."""
        name, connect = None, dialler(spec.text, spec.api_key)
        with contextlib.suppress(ChannelClosed, Refused, WireError):
            channel = await connect()
            try:
                name = (await greet(channel, self._setting)).name
            finally:
                await channel.close()
        return Service(name or spec.name, connect)


def unreachable(name: str, reason: str) -> Service:
    async def refuse() -> Channel:
        raise ChannelClosed(reason)

    return Service(name, refuse)
