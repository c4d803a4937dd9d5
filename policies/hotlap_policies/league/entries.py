"""Who takes part: the files of a folder or a zip, or the drivers of a TOML list."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from pydantic import model_validator

from hotlap.errors import HotlapError
from hotlap.race.plan import BudgetMs, distinct
from hotlap.toml_file import Strict, read_toml
from hotlap.wire.dialling import api_key_in
from hotlap_policies.drivers.spec import MODEL_SUFFIXES, DriverSpec
from hotlap_policies.league.hand_ins import handed_in

MAX_ENTRIES = 1000


@dataclass(frozen=True)
class Competitor:
    name: str
    driver: DriverSpec
    problem: str | None = None  # why it cannot race
    notes: tuple[str, ...] = ()  # what a teacher should know of it

    @property
    def files(self) -> list[Path]:
        """Those that are there."""
        try:
            return [file for file in self.driver.files if file.is_file()]
        except HotlapError:  # which its check will report
            return [file for file in [self.driver.file] if file and file.is_file()]

    @property
    def identity(self) -> str:
        """Changes when the entry does, but not when its folder is moved."""
        files, attribute = self.files, self.driver.attribute
        if not files:
            return hashlib.sha256(self.driver.source.encode(errors="replace")).hexdigest()
        suffix = f":{attribute}" if attribute else ""
        return hashlib.sha256(b"".join(map(Path.read_bytes, files)) + suffix.encode()).hexdigest()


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


def read_entries(
    path: Path, out: Path, *, run_python: bool, left_out: Callable[[str], None] = lambda name: None
) -> list[Competitor]:
    """Zip files are unpacked within `out`. `left_out` is told of each file that is no entry."""
    if path.is_dir() or (path.suffix.lower() == ".zip" and path.is_file()):
        found = _in_files(dict(handed_in(path, out)), run_python, left_out)
    else:
        found = _in_list(path)
    if not 1 <= len(found) <= MAX_ENTRIES:
        raise HotlapError(f"{path} has {len(found)} entries; a league takes 1 to {MAX_ENTRIES}")
    names = distinct("".join(c for c in entry.name if c.isprintable()) for entry in found)
    return [replace(entry, name=name) for name, entry in zip(names, found, strict=True)]


def _in_files(
    files: dict[Path, PurePath | HotlapError], run_python: bool, left_out: Callable[[str], None]
) -> list[Competitor]:
    found, parts = [], set()
    for file, shown in files.items():
        if isinstance(shown, HotlapError):
            continue
        name = shown.with_suffix("").as_posix()
        if file.suffix.lower() in MODEL_SUFFIXES:
            found.append(Competitor(name, DriverSpec.parse(str(file))))
        elif file.suffix == ".py":
            problem = None if run_python else "Python files run only with --run-python"
            found.append(Competitor(name, DriverSpec.parse(f"{file}:act"), problem))
    for entry in found:
        parts.update(entry.files)
    for file, shown in files.items():
        if file not in parts:
            is_name = isinstance(shown, PurePath)
            left_out(f"{shown}: not a .npz, .onnx, .py or .zip file" if is_name else str(shown))
    return found


def _in_list(path: Path) -> list[Competitor]:
    """Whoever lists a Python file has asked for it to run."""
    found = []
    for listed in read_toml(path, _List).drivers:
        driver = DriverSpec.parse(listed.driver, path.parent, api_key_in(listed.api_key_env))
        if listed.budget_ms and driver.budget_ms:
            raise HotlapError(f"{path}: {driver.name} has two budgets; drop its @ or budget_ms")
        name, file = listed.name or driver.name, driver.file and driver.file.resolve()
        driver = replace(driver, file=file, budget_ms=listed.budget_ms or driver.budget_ms)
        found.append(Competitor(name, driver))
    return found
