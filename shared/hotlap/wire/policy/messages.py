"""The three messages of the policy protocol: metadata, request and reply."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from hotlap.arrays import Floats
from hotlap.errors import HotlapError, first_problem
from hotlap.latency.budget import DEFAULT_BUDGET, Budget, hold_ticks
from hotlap.latency.referee import Reply
from hotlap.latency.verdict import Outcome
from hotlap.policy import Driver, as_numbers, as_plan, as_plans, join_plans, usable
from hotlap.setting import Setting
from hotlap.wire.channel import MAX_FRAME_BYTES
from hotlap.wire.codec import WireError, pack, unpack, unpack_numpy

STATE = "observation/state"
ERROR_TEXT_BYTES = 2**16  # room for a traceback, which is not parsed
ROW_BYTES = 20  # a list of two doubles, which is the longest way to write an action
OTHER_REPLY_BYTES = 4096  # for the other keys, and for rows beyond those that can be used
_BAD_ROW = np.full((1, 2), np.nan)


@dataclass(frozen=True)
class Metadata:
    name: str | None = None
    setting: Setting | None = None
    model_sha256: str | None = None
    batch: bool = False

    @classmethod
    def of(cls, driver: Driver) -> Self:
        return cls(driver.name, driver.setting, driver.model_sha256, driver.batch)

    def pack(self) -> bytes:
        fields = vars(self) | {"setting": self.setting and self.setting.model_dump(mode="json")}
        return pack({key: value for key, value in fields.items() if value})

    @classmethod
    def unpack(cls, frame: bytes | str) -> Self:
        if isinstance(frame, str):
            raise WireError(_error_line(frame))
        fields = unpack(frame)
        name, sha256, setting = (
            fields.get("name"),
            fields.get("model_sha256"),
            fields.get("setting"),
        )
        # Metadata is free-form, so a key of ours may hold something else of the service's own.
        ours = isinstance(setting, dict) and setting.keys() & Setting.model_fields.keys()
        try:
            return cls(
                _printable(name[:64]) if isinstance(name, str) else None,
                Setting.model_validate(setting) if ours else None,
                sha256[:64] if isinstance(sha256, str) else None,
                fields.get("batch") is True,
            )
        except ValidationError as error:
            raise WireError(f"the metadata's setting is wrong: {first_problem(error)}") from error


@dataclass(slots=True)
class Request:
    state: Floats  # (state size,), or (cars, state size) for a batch
    budget: Budget
    id: int | None

    def pack(self) -> bytes:
        return pack({STATE: self.state, "budget_ms": float(self.budget.ms), "id": self.id})

    @classmethod
    def unpack(cls, frame: bytes | str) -> Self:
        if isinstance(frame, str):
            raise WireError("a request must be a binary frame")
        fields = unpack(frame)
        if STATE not in fields:
            raise WireError(f"the request has no '{STATE}'")
        state = as_numbers(unpack_numpy(fields[STATE]), "the state")
        budget_ms, request_id = fields.get("budget_ms", DEFAULT_BUDGET.ms), fields.get("id")
        if not isinstance(budget_ms, int | float) or not isinstance(request_id, int | None):
            raise WireError("budget_ms must be a number, and id a whole number")
        return cls(np.array(state, np.float32), Budget(budget_ms), request_id)


def pack_reply(actions: NDArray[Any], request_id: int | None, infer_ms: float) -> bytes:
    reply = {"actions": actions, "server_timing": {"infer_ms": infer_ms}}
    return pack(reply if request_id is None else reply | {"id": request_id})


def reply_limit(cars: int, budget: Budget) -> int:
    """The size of the largest reply that is parsed. Parsing more would hold up other races."""
    usable_bytes = cars * hold_ticks(budget.turn_ticks) * ROW_BYTES
    return min(OTHER_REPLY_BYTES + usable_bytes, MAX_FRAME_BYTES)


def oversized_reply(limit: int) -> Reply:
    return Reply(reason=f"the reply is larger than the {limit} bytes that its cars can use")


def read_reply(
    frame: bytes | str, batch_size: int | None, budget: Budget = DEFAULT_BUDGET
) -> Reply:
    """Never raises: what is wrong with a frame is part of the reply."""
    if isinstance(frame, str):
        return Reply(fault=Outcome.ERROR, reason=_error_line(frame))
    if len(frame) > OTHER_REPLY_BYTES and len(frame) > reply_limit(batch_size or 1, budget):
        return oversized_reply(reply_limit(batch_size or 1, budget))
    reply = Reply()
    try:
        fields = unpack(frame)
        reply.id, reply.infer_ms = fields.get("id"), _infer_ms(fields.get("server_timing"))
        if isinstance(reply.id, dict):
            reply.id = reply.id.get(b"data", reply.id)  # a NumPy scalar
        if "actions" not in fields:
            raise WireError("the reply has no 'actions'")
        reply.unclipped = _plans(fields["actions"], batch_size)
        reply.plans, reply.non_finite = usable(reply.unclipped)
    except HotlapError as error:
        reply.reason = str(error)
    return reply


def _plans(actions: object, batch_size: int | None) -> NDArray[Any]:
    if batch_size is None:
        return as_plan(unpack_numpy(actions))[None]
    try:
        return as_plans(unpack_numpy(actions), batch_size)
    except HotlapError:
        if not isinstance(actions, list) or len(actions) != batch_size:
            raise
    return join_plans([_row(row)[None] for row in actions])


def _row(row: object) -> NDArray[Any]:
    try:
        return as_plan(unpack_numpy(row))
    except HotlapError:
        return _BAD_ROW


def _infer_ms(timing: object) -> float | None:
    value = timing.get("infer_ms") if isinstance(timing, dict) else None
    return float(value) if isinstance(value, int | float) and math.isfinite(value) else None


def _error_line(text: str) -> str:
    """A service may send a whole traceback, whose last line says the most."""
    line = text.strip().rpartition("\n")[2][:300]
    return "it answered with an error: " + _printable(line)


def _printable(text: str) -> str:
    return "".join(c for c in text if c.isprintable())
