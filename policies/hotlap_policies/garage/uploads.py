"""The check of a file that anyone may have sent."""

import io
from pathlib import Path

import numpy as np

from hotlap.errors import HotlapError
from hotlap.files.archive import read_archive
from hotlap.setting import Setting
from hotlap_policies.garage.limits import MAX_PARAMETERS, MAX_UNPACKED_BYTES
from hotlap_policies.network.model import Model, model_in


def unpack_model(content: bytes, name: str = "model") -> Model:
    return model_in(read_archive(Path(name), io.BytesIO(content), MAX_UNPACKED_BYTES))


def checked_upload(content: bytes, file: str, setting: Setting) -> bytes:
    """The model as Hotlap writes it, without whatever else the file held."""
    if not file.lower().endswith(".npz"):
        raise HotlapError(
            f"{file}: the garage takes only the .npz files of `hotlap train`. "
            "Code and ONNX race through `hotlap join`."
        )
    model = unpack_model(content, file)
    if model.setting is None:
        raise HotlapError(f"{file} was trained for another environment, and cannot race")
    setting.require(model.setting, file)
    require_small(len(model.network.parameters), file)
    if not np.isfinite(model.act(np.ones((1, model.state_size), np.float32))).all():
        raise HotlapError(f"{file}: its answers are not finite")
    return model.pack()


def require_small(parameters: int, subject: str) -> None:
    if parameters > MAX_PARAMETERS:
        raise HotlapError(
            f"{subject} has {parameters:,} parameters, and the garage takes {MAX_PARAMETERS:,}"
        )
