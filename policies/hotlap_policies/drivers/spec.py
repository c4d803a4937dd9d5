"""A DRIVER, as people type it on a command line or in a league's list."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self, TypeAlias

from hotlap.errors import HotlapError
from hotlap.latency.budget import Budget
from hotlap.wire.dialling import public_address
from hotlap_policies.drivers.onnx_files import weight_files

SHIPPED_MODELS = ("mlp", "td3")
MODEL_SUFFIXES = (".npz", ".onnx")

Kind: TypeAlias = Literal[
    "human", "rules", "keyboard", "planner", "model", "onnx", "python", "remote"
]
_BY_NAME: dict[str, Kind] = {
    "human": "human",
    "rules": "rules",
    "keyboard": "keyboard",
    "planner": "planner",
}
_BY_NAME |= dict.fromkeys(SHIPPED_MODELS, "model")


@dataclass(frozen=True)
class DriverSpec:
    """It says what to load, and loads nothing. What does not exist is found out by loading it."""

    kind: Kind
    text: str  # as it was typed, less any budget
    file: Path | None = None  # of the user's own
    attribute: str = ""  # the function or class in a Python file
    budget_ms: float | None = None  # its own, as in td3@50ms
    api_key: str | None = field(default=None, repr=False)

    @classmethod
    def parse(cls, text: str, folder: Path = Path(), api_key: str | None = None) -> Self:
        """A relative path starts from `folder`."""
        own = re.fullmatch(r"(.+)@(\d+(?:\.\d+)?) ?ms", text)
        text, budget_ms = (own[1], Budget(float(own[2])).ms) if own else (text, None)
        if text in _BY_NAME:
            return cls(_BY_NAME[text], text, budget_ms=budget_ms)
        if "://" in text:
            return cls("remote", text, budget_ms=budget_ms, api_key=api_key)
        # Split from the right: a Windows path has a colon of its own.
        source, _, attribute = text.rpartition(":")
        if not source.endswith(".py"):
            source, attribute = text, ""
        file = folder / Path(source).expanduser()
        kinds: dict[str, Kind] = {".py": "python", ".onnx": "onnx"}
        return cls(kinds.get(file.suffix.lower(), "model"), text, file, attribute, budget_ms)

    @property
    def name(self) -> str:
        """It holds no folder, and none of the secrets that an address may have."""
        if self.kind == "remote":
            return public_address(self.text)
        return self.file.stem if self.file else self.text

    @property
    def source(self) -> str:
        """As it would be typed in the current folder."""
        if self.file is None or not self.file.suffix:
            return self.text
        return f"{self.file}:{self.attribute}" if self.attribute else str(self.file)

    @property
    def files(self) -> list[Path]:
        """All that it is made of."""
        if self.file is None:
            return []
        weights = weight_files(self.file) if self.kind == "onnx" else []
        return [self.file, *(self.file.parent / one for one in weights)]

    @property
    def is_foreign(self) -> bool:
        """Whether it runs code that is not ours, which may hang or crash."""
        return self.kind in ("onnx", "python", "remote")

    @property
    def batches(self) -> bool:
        """Whether it is ours and keeps no state."""
        return self.kind in ("rules", "model")

    def without_budget(self) -> Self:
        """For where a budget of its own would do nothing."""
        if self.budget_ms is not None:
            raise HotlapError(f"{self.name} can have no budget of its own here")
        return self
