"""A policy service as a driver in this process, for work that has no clock."""

import contextlib
import itertools
import weakref
from collections.abc import Iterator

import numpy as np
from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, reconnect

from hotlap.arrays import Floats
from hotlap.budget import Budget
from hotlap.policy import Driver, Policy, PolicyError, PolicyGone
from hotlap.referee import LOCKSTEP_LIMIT_S
from hotlap.setting import TICK_RATE
from hotlap.wire.channel import (
    OPEN_TIMEOUT_S,
    NoRedirects,
    check_address,
    dial_options,
    public_address,
)
from hotlap.wire.codec import WireError
from hotlap.wire.policy_messages import MAX_FRAME_BYTES, Metadata, Request, read_reply


class _Direct(NoRedirects, reconnect):
    pass


def remote_driver(url: str, api_key: str | None = None, *, called: str | None = None) -> Driver:
    """Errors speak of the service by its address, unless it is `called` something else."""
    address = called or public_address(check_address(url))

    @contextlib.contextmanager
    def failures_named() -> Iterator[None]:
        try:
            yield
        except TimeoutError as error:
            raise PolicyGone(f"{address} did not answer in time") from error
        except OSError as error:
            raise PolicyGone(f"cannot reach {address}: {error.strerror or error}") from error
        except (EOFError, WebSocketException, WireError) as error:
            raise PolicyError(f"{address}: {error}") from error

    def open_connection(stack: contextlib.ExitStack) -> tuple[ClientConnection, Metadata]:
        with failures_named():
            connection = stack.enter_context(
                _Direct(url, **dial_options(api_key), max_size=MAX_FRAME_BYTES)
            )
            return connection, Metadata.unpack(connection.recv(OPEN_TIMEOUT_S))

    def start() -> Policy:
        stack, ids = contextlib.ExitStack(), itertools.count()
        connection, _ = open_connection(stack)

        def policy(states: Floats, turn_ticks: int) -> Floats:
            budget = Budget(turn_ticks * 1000 // TICK_RATE)  # the most that gives such turns
            request = Request(states if metadata.batch else states[0], budget, next(ids))
            with failures_named():
                connection.send(request.pack())
                frame = connection.recv(LOCKSTEP_LIMIT_S)
            reply = read_reply(frame, len(states) if metadata.batch else None)
            if reply.plans is None or reply.finite is None:
                raise PolicyError(reply.reason)
            if reply.id not in (None, request.id):
                raise PolicyError(f"{address}: the reply has the wrong id")
            return np.where(reply.finite[:, None, None], reply.plans, np.float32("nan"))

        weakref.finalize(policy, stack.close)
        return policy

    with contextlib.ExitStack() as stack:
        _, metadata = open_connection(stack)
    return Driver(
        metadata.name or address, start, metadata.batch, metadata.setting, metadata.model_sha256
    )
