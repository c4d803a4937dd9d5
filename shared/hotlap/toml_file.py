"""Reads a TOML file into a typed model."""

import tomllib
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from hotlap.errors import HotlapError, first_problem


class Strict(BaseModel):
    """Base of what users type: a misspelt key or a NaN is an error, never ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


Model = TypeVar("Model", bound=BaseModel)


def read_toml(path: Path, model: type[Model]) -> Model:
    try:
        return model.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise HotlapError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise HotlapError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        raise HotlapError(f"{path}: not valid TOML: {error}") from error
    except ValidationError as error:
        raise HotlapError(f"{path}: {first_problem(error)}") from error
