"""What the recipes of cloning and TD3 share: kinds of value, and how a user changes one."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationError

from hotlap.errors import HotlapError, first_problem
from hotlap.toml_file import Strict

# These two read a value as it is typed: 64,64 and none.
LISTED = BeforeValidator(lambda x: x.replace(",", " ").split() if isinstance(x, str) else x)
OPTIONAL = BeforeValidator(lambda x: None if isinstance(x, str) and x.lower() == "none" else x)

Share = Annotated[float, Field(ge=0, le=1)]
BelowOne = Annotated[float, Field(ge=0, lt=1)]
Rate = Annotated[float, Field(gt=0, le=1)]
Amount = Annotated[float, Field(ge=0, le=1000)]
Count = Annotated[int, Field(ge=1, le=65_536)]
Positive = Annotated[float, Field(gt=0)]
LAYER_COUNT = Field(min_length=1, max_length=8)


class Hyperparameters(Strict):
    def changed(self, changes: Mapping[str, Any], spelled: Callable[[str], str] = str) -> Self:
        """An error names the hyperparameter as `spelled` writes it."""
        fields = self.model_dump()
        changes = {key.replace("-", "_"): value for key, value in changes.items()}
        if unknown := changes.keys() - fields.keys():
            names = ", ".join(fields)
            raise HotlapError(f"no hyperparameter is called {min(unknown)!r}; use {names}")
        try:
            return self.model_validate(fields | changes)
        except ValidationError as error:
            place, _, reason = first_problem(error).partition(": ")
            raise HotlapError(f"{spelled(place.partition('.')[0])}: {reason}") from error
