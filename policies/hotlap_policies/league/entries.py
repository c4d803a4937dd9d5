"""Who takes part: the files of a folder, or the drivers of a TOML list."""

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import model_validator

from hotlap.errors import HotlapError
from hotlap.race.plan import BudgetMs, distinct
from hotlap.toml_file import Strict, read_toml
from hotlap.wire.dialling import api_key_in, public_address

MAX_ENTRIES = 1000
MODEL_SUFFIXES = (".npz", ".onnx")


@dataclass(frozen=True)
class Competitor:
    name: str
    driver: str
    budget_ms: float | None = None
    problem: str | None = None  # why it cannot race
    api_key: str | None = field(default=None, repr=False)

    @property
    def is_remote(self) -> bool:
        return "://" in self.driver

    @property
    def file(self) -> Path | None:
        return _file_of(self.driver)

    @property
    def is_foreign(self) -> bool:
        """Whether it runs code that is not ours, which may hang or crash."""
        return self.is_remote or (self.file is not None and self.file.suffix.lower() != ".npz")

    @property
    def identity(self) -> str:
        """Changes when the entry does, but not when its folder is moved."""
        file = self.file
        if file is None or not file.is_file():
            return hashlib.sha256(self.driver.encode(errors="replace")).hexdigest()
        attribute = self.driver.removeprefix(str(file))
        return hashlib.sha256(file.read_bytes() + attribute.encode()).hexdigest()


class _Listed(Strict):
    driver: str
    name: str | None = None
    budget_ms: BudgetMs | None = None
    api_key_env: str | None = None  # the environment variable that holds its key

    @model_validator(mode="before")
    @classmethod
    def _driver_alone(cls, value: object) -> object:
        return {"driver": value} if isinstance(value, str) else value


class _List(Strict):
    drivers: list[_Listed]


def read_entries(path: Path, *, run_python: bool) -> list[Competitor]:
    found = _in_folder(path, run_python) if path.is_dir() else _in_list(path)
    if not 1 <= len(found) <= MAX_ENTRIES:
        raise HotlapError(f"{path} has {len(found)} entries; a league takes 1 to {MAX_ENTRIES}")
    names = distinct("".join(c for c in entry.name if c.isprintable()) for entry in found)
    return [replace(entry, name=name) for name, entry in zip(names, found, strict=True)]


def _in_folder(folder: Path, run_python: bool) -> list[Competitor]:
    found = []
    for file in sorted(folder.resolve().glob("[!.]*")):
        if file.suffix.lower() in MODEL_SUFFIXES:
            found.append(Competitor(file.stem, str(file)))
        elif file.suffix == ".py":
            problem = None if run_python else "Python files run only with --run-python"
            found.append(Competitor(file.stem, f"{file}:act", problem=problem))
    return found


def _in_list(path: Path) -> list[Competitor]:
    """Whoever lists a Python file has asked for it to run."""
    found = []
    for listed in read_toml(path, _List).drivers:
        file, driver = _file_of(listed.driver), listed.driver
        name = file.stem if file else public_address(driver) or driver
        if file is not None:
            attribute = (
                driver[driver.rindex(":") :]
                if file.suffix == ".py" and not driver.endswith(".py")
                else ""
            )
            driver = f"{(path.parent / file.expanduser()).resolve()}{attribute}"
        api_key = api_key_in(listed.api_key_env)
        found.append(Competitor(listed.name or name, driver, listed.budget_ms, api_key=api_key))
    return found


def _file_of(driver: str) -> Path | None:
    source = driver.rpartition(":")[0]
    if "://" in driver or not Path(driver).suffix:
        return None
    return Path(source if source.endswith(".py") else driver)
