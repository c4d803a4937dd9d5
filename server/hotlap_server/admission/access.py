"""Who may reach the server, and who is its operator."""

import ipaddress
import socket
from dataclasses import dataclass, field
from typing import Annotated, Self

import psutil
from fastapi import Depends
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from hotlap.wire.refusal import Refused
from hotlap_server.admission.tokens import driver_id, new_token, same_token

LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Access:
    hosts: tuple[str, ...] = LOOPBACK
    invite_url: str | None = None  # set when the server is open to a network
    operator_token: str = field(default_factory=new_token)

    @classmethod
    def for_network(cls, name: str, port: int, operator_token: str) -> Self:
        """Open to all who reach this machine as `name`, by its own name, or by number."""
        machine = socket.gethostname().lower()
        hosts = (*LOOPBACK, name.lower(), machine, f"{machine}.local")
        return cls(hosts, f"http://{f'[{name}]' if ':' in name else name}:{port}", operator_token)

    def allows(self, host: str) -> bool:
        if host in self.hosts:
            return True
        try:
            ipaddress.ip_address(host)  # a number cannot be made to point elsewhere
        except ValueError:
            return False
        return self.invite_url is not None

    def is_operator(self, token: str) -> bool:
        return same_token(self.operator_token, token)

    def require(self, token: str, owner: str | None = None, *, action: str) -> None:
        """Refuses unless the token is the operator's, or the key of the driver `owner`."""
        if not (self.is_operator(token) or driver_id(token) == owner):
            raise Refused("forbidden", f"that token may not {action}")


def network_address() -> str:
    """This machine's likeliest address on a local network, or else its name."""
    up = {name for name, stats in psutil.net_if_stats().items() if stats.isup}
    addresses = [
        address.address
        for name, addresses in psutil.net_if_addrs().items()
        if name in up and not name.startswith(("docker", "br-", "veth", "virbr", "vEthernet"))
        for address in addresses
        if address.family == socket.AF_INET and not address.address.startswith(("127.", "169.254."))
    ]
    return addresses[0] if addresses else socket.gethostname()


_Credentials = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


async def _bearer(credentials: _Credentials) -> str:
    if credentials is None:
        raise Refused("no_token", "this needs a token, as 'Authorization: Bearer TOKEN'")
    return credentials.credentials


async def _caller(credentials: _Credentials) -> str | None:
    return driver_id(credentials.credentials) if credentials else None


Token = Annotated[str, Depends(_bearer)]
Caller = Annotated[str | None, Depends(_caller)]  # the id of the driver whose key is shown, if any
