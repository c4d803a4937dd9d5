"""The `.npz` container of models, demos, replays and checkpoints: typed, versioned, unpickled."""

import io
import json
import os
import secrets
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from hotlap.errors import HotlapError, first_problem

HEADER = "hotlap"  # the array that holds kind, version and metadata as JSON
MAX_UNPACKED_BYTES = 2**30

Arrays = Mapping[str, NDArray[Any]]
Upgrade = Callable[[dict[str, Any]], dict[str, Any]]
Meta = TypeVar("Meta", bound=BaseModel)

# All that zipfile and NumPy raise for a damaged archive.
_DAMAGE = (
    ValueError,
    EOFError,
    MemoryError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
    tokenize.TokenError,
)


class _Header(BaseModel):
    kind: str
    version: int
    meta: dict[str, Any]


@dataclass(frozen=True)
class Archive:
    path: Path
    arrays: Arrays

    @property
    def is_plain(self) -> bool:
        """Whether it is a bare `np.savez` file, which Hotlap did not write."""
        return HEADER not in self.arrays

    def meta(
        self, kind: str, version: int, model: type[Meta], upgrades: Sequence[Upgrade] = ()
    ) -> Meta:
        """The metadata, if this is a `kind` file in format `version`.

        The last of `upgrades` brings the format before that up to it, and so on back.
        """
        if self.is_plain:
            raise HotlapError(f"{self.path}: not a Hotlap {kind}")
        try:
            header = _Header.model_validate_json(str(self.arrays[HEADER]))
            if header.kind != kind:
                raise HotlapError(f"{self.path}: this is a {header.kind}, not a {kind}")
            if not 0 <= (behind := version - header.version) <= len(upgrades):
                raise HotlapError(
                    f"{self.path}: {kind} format {header.version}, but this Hotlap reads "
                    f"format {version}; upgrade Hotlap"
                )
            for upgrade in upgrades[len(upgrades) - behind :]:
                header.meta = upgrade(header.meta)
            return model.model_validate(header.meta)
        except ValidationError as error:
            raise HotlapError(f"{self.path}: damaged {kind}: {first_problem(error)}") from error

    def array(self, name: str, dtype: Any, *shape: int | None) -> NDArray[Any]:
        """A numeric array as contiguous `dtype`. `None` in the shape stands for any length."""
        if name not in self.arrays:
            raise HotlapError(f"{self.path}: has no array '{name}'")
        array = self.arrays[name]
        if array.dtype.kind not in "biuf":
            raise HotlapError(f"{self.path}: '{name}' holds {array.dtype}, not numbers")
        if array.ndim != len(shape) or any(
            wanted not in (None, size) for wanted, size in zip(shape, array.shape, strict=True)
        ):
            wanted = ", ".join("n" if size is None else str(size) for size in shape)
            raise HotlapError(f"{self.path}: '{name}' has shape {array.shape}, not ({wanted})")
        with np.errstate(over="ignore", invalid="ignore"):
            return np.asarray(array, dtype=dtype, order="C")


def read_archive(
    path: Path, content: IO[bytes] | None = None, max_bytes: int = MAX_UNPACKED_BYTES
) -> Archive:
    """Reads the file at `path`, or else `content`, which errors then call by that name."""
    try:
        with zipfile.ZipFile(content or path) as file:
            if sum(member.file_size for member in file.infolist()) > max_bytes:
                raise ValueError(f"it unpacks to more than {max_bytes // 2**20} MiB")
            arrays = {
                name.removesuffix(".npy"): np.lib.format.read_array(
                    file.open(name), allow_pickle=False
                )
                for name in file.namelist()
            }
    except OSError as error:
        raise HotlapError(f"{path}: {error.strerror or error}") from error
    except _DAMAGE as error:
        raise HotlapError(f"{path}: not a readable .npz file: {error}") from error
    return Archive(path, arrays)


def pack_archive(
    kind: str, version: int, meta: BaseModel, arrays: Arrays, *, compress: bool = True
) -> bytes:
    header = {"kind": kind, "version": version, "meta": meta.model_dump(mode="json")}
    members: dict[str, Any] = {HEADER: np.array(json.dumps(header)), **arrays}
    buffer = io.BytesIO()
    (np.savez_compressed if compress else np.savez)(buffer, **members)
    return buffer.getvalue()


def write_atomically(path: Path, content: bytes) -> None:
    """Leaves either the whole new file or the old one, whenever the program is stopped."""
    partial = path.parent / f".{path.name}.{secrets.token_hex(4)}.partial"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise HotlapError(f"cannot write {path}: {error.strerror}") from error
