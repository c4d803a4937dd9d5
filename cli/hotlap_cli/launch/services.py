"""The DRIVERs of a command line, as services that a server can dial."""

import asyncio
import contextlib
import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from hotlap.latency.budget import Budget
from hotlap.setting import Setting
from hotlap.wire.channel import Channel, ChannelClosed, Refused
from hotlap.wire.codec import WireError
from hotlap.wire.dialling import check_address, dial, public_address
from hotlap.wire.policy.link import Service, greet
from hotlap_cli.launch.service_process import ServiceProcess
from hotlap_policies.drivers import load_driver

HUMAN = "human"
SHIPPED_FIELD = ("rules", "mlp", "td3")


@dataclass(frozen=True)
class Entrant:
    driver: str
    budget_ms: float | None = None

    @classmethod
    def parse(cls, spec: str) -> "Entrant":
        own = re.fullmatch(r"(.+)@(\d+(?:\.\d+)?) ?ms", spec)
        return cls(own[1], Budget(float(own[2])).ms) if own else cls(spec)

    @property
    def is_remote(self) -> bool:
        return self.driver.startswith(("ws://", "wss://"))

    @property
    def is_stateless(self) -> bool:
        return self.driver in SHIPPED_FIELD or self.driver.endswith(".npz")


async def _undialled() -> Channel:
    raise ChannelClosed("it answers only in lockstep")


class Field:
    """Starts a process for each driver that needs one. They end when the stack closes."""

    def __init__(
        self,
        stack: contextlib.ExitStack,
        specs: Sequence[str],
        setting: Setting,
        *,
        lockstep: bool = False,
    ) -> None:
        self.entrants = [Entrant.parse(spec) for spec in specs]
        self._setting = setting
        self.processes = {
            seat: stack.enter_context(ServiceProcess(entrant.driver, setting))
            for seat, entrant in enumerate(self.entrants)
            if entrant.driver != HUMAN
            and not entrant.is_remote
            and not (lockstep and entrant.is_stateless)
        }

    def services(self, api_key: str | None = None) -> list[Service | None]:
        """Waits until all have loaded. A person has no service."""
        services: list[Service | None] = []
        remotes: dict[Entrant, Service] = {}  # cars of one service may share a batch
        for seat, entrant in enumerate(self.entrants):
            if seat in self.processes:
                process = self.processes[seat].wait_ready()
                services.append(Service(process.name, process.dial, entrant.budget_ms))
            elif entrant.is_remote:
                if entrant not in remotes:
                    url = check_address(entrant.driver)
                    name = asyncio.run(self._name_of(url, api_key))
                    remotes[entrant] = Service(
                        name, functools.partial(dial, url, api_key), entrant.budget_ms
                    )
                services.append(remotes[entrant])
            elif entrant.is_stateless:
                if entrant not in remotes:
                    driver = load_driver(entrant.driver, self._setting)
                    remotes[entrant] = Service(
                        driver.name, _undialled, entrant.budget_ms, driver=driver
                    )
                services.append(remotes[entrant])
            else:
                services.append(None)
        return services

    async def _name_of(self, url: str, api_key: str | None) -> str:
        """Refuses a service of another setting. One that is down may yet come up, so it races."""
        with contextlib.suppress(ChannelClosed, Refused, WireError):
            channel = await dial(url, api_key)
            try:
                return (await greet(channel, self._setting)).name or public_address(url)
            finally:
                await channel.close()
        return public_address(url)
