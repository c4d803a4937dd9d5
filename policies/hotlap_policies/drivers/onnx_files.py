"""An ONNX model is all of its files: the graph, and any that hold its weights."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from hotlap.errors import HotlapError

NO_EXTRA = 'ONNX needs the onnx extra: pip install ".[onnx]" in the checkout'


def import_onnx() -> ModuleType:
    try:
        import onnx  # noqa: PLC0415 - an extra
    except ImportError as error:
        raise HotlapError(NO_EXTRA) from error
    return onnx


def weight_files(path: Path) -> list[Path]:
    """From the model's folder. PyTorch's default export makes one, NAME.onnx.data."""
    onnx = import_onnx()
    try:
        model = onnx.load_model(path, "protobuf", load_external_data=False)
    except OSError as error:
        raise HotlapError(f"{path}: {error.strerror}") from error
    except Exception as error:  # protobuf's
        raise HotlapError(f"{path}: not a usable ONNX model: {error}") from error
    files = sorted({Path(location) for location in _locations(model)})
    for file in files:
        if file.is_absolute() or ".." in file.parts:
            raise HotlapError(f"{path}: its weights must lie within its folder, not at {file}")
        if not (path.parent / file).is_file():
            raise HotlapError(f"{path}: its weights are in {file}, which must lie beside it")
    return files


def sha256_of(path: Path) -> str:
    digest = hashlib.sha256()
    for file in (Path(path.name), *weight_files(path)):
        digest.update((path.parent / file).read_bytes())
    return digest.hexdigest()


def _locations(message: Any) -> Iterator[str]:
    """Tensors may lie anywhere: in subgraphs, attributes and functions too."""
    if message.DESCRIPTOR.name == "TensorProto":
        yield from (entry.value for entry in message.external_data if entry.key == "location")
        return
    for field, value in message.ListFields():
        if field.message_type is not None:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from _locations(part)
