"""Who takes part: the files of a folder or a zip, or the drivers of a TOML list."""

import hashlib
import zipfile
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import model_validator

from hotlap.errors import HotlapError
from hotlap.files.archive import MAX_UNPACKED_BYTES
from hotlap.race.plan import BudgetMs, distinct
from hotlap.toml_file import Strict, read_toml
from hotlap.wire.dialling import api_key_in
from hotlap_policies.drivers.spec import DriverSpec

MAX_ENTRIES = 1000
MODEL_SUFFIXES = (".npz", ".onnx")


@dataclass(frozen=True)
class Competitor:
    name: str
    driver: DriverSpec
    problem: str | None = None  # why it cannot race

    @property
    def identity(self) -> str:
        """Changes when the entry does, but not when its folder is moved."""
        file, attribute = self.driver.file, self.driver.attribute
        if file is None or not file.is_file():
            return hashlib.sha256(self.driver.source.encode(errors="replace")).hexdigest()
        suffix = f":{attribute}" if attribute else ""
        return hashlib.sha256(file.read_bytes() + suffix.encode()).hexdigest()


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


def read_entries(path: Path, out: Path, *, run_python: bool) -> list[Competitor]:
    """A zip file is unpacked within `out`."""
    folder = _unpack(path, out) if path.suffix.lower() == ".zip" and path.is_file() else path
    found = _in_folder(folder, run_python) if folder.is_dir() else _in_list(path)
    if not 1 <= len(found) <= MAX_ENTRIES:
        raise HotlapError(f"{path} has {len(found)} entries; a league takes 1 to {MAX_ENTRIES}")
    names = distinct("".join(c for c in entry.name if c.isprintable()) for entry in found)
    return [replace(entry, name=name) for name, entry in zip(names, found, strict=True)]


def _unpack(path: Path, out: Path) -> Path:
    """Into a folder that is named by the content, so that nothing of another file lies there."""
    try:
        folder = out / f"entries-{hashlib.sha256(path.read_bytes()).hexdigest()[:12]}"
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise HotlapError(f"{path}: it unpacks to over {MAX_UNPACKED_BYTES // 2**20} MiB")
            archive.extractall(folder)
    except (OSError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise HotlapError(f"{path}: cannot unpack it: {error}") from error
    return folder


def _in_folder(folder: Path, run_python: bool) -> list[Competitor]:
    found = []
    for file in sorted(folder.resolve().glob("[!.]*")):
        if file.suffix.lower() in MODEL_SUFFIXES:
            found.append(Competitor(file.stem, DriverSpec.parse(str(file))))
        elif file.suffix == ".py":
            problem = None if run_python else "Python files run only with --run-python"
            found.append(Competitor(file.stem, DriverSpec.parse(f"{file}:act"), problem))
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
