"""Every file that was handed in: in a folder, its subfolders, and zips at any of their levels."""

import hashlib
import os
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePath

from hotlap.errors import HotlapError
from hotlap.files.archive import MAX_UNPACKED_BYTES

MAX_FILES = 20_000
LEAGUE_MARK = "league.sha256"
_CLUTTER = (".", "__MACOSX", "__pycache__")


def handed_in(path: Path, out: Path) -> Iterator[tuple[Path, PurePath | HotlapError]]:
    """Each file with its name as a teacher would know it, or with why it cannot be unpacked."""
    unpacker = _Unpacker(out.resolve())
    folders = [(path.resolve() if path.is_dir() else unpacker.unpack(path, path), PurePath())]
    count = 0
    while folders:
        top, prefix = folders.pop(0)
        for file in _files_in(top, out.resolve()):
            if (count := count + 1) > MAX_FILES:
                raise HotlapError(f"{path} holds more than {MAX_FILES:,} files")
            shown = prefix / file.relative_to(top)
            if file.suffix.lower() != ".zip":
                yield file, shown
                continue
            try:
                folders.append((unpacker.unpack(file, shown), shown.with_suffix("")))
            except HotlapError as error:
                yield file, error


def _files_in(top: Path, out: Path) -> Iterator[Path]:
    """A league's own output is no hand-in, though its replays are .npz files."""
    for folder, subfolders, names in os.walk(top):
        here, ours = Path(folder), ("replays", "heats", "unpacked") if LEAGUE_MARK in names else ()
        subfolders[:] = sorted(
            name
            for name in subfolders
            if not name.startswith(_CLUTTER)
            and name not in ours
            and here / name not in (out, out / "unpacked")
            and not (here / name / LEAGUE_MARK).exists()
        )
        yield from (here / name for name in sorted(names) if not name.startswith(_CLUTTER))


class _Unpacker:
    def __init__(self, out: Path) -> None:
        self._out, self._room = out, MAX_UNPACKED_BYTES

    def unpack(self, file: Path, shown: PurePath) -> Path:
        """Into a folder of its own, named by its content, so that nothing stale lies there."""
        try:
            digest = hashlib.sha256(file.read_bytes() + bytes(shown)).hexdigest()
            with zipfile.ZipFile(file) as archive:
                size = sum(member.file_size for member in archive.infolist())
                if size > self._room or len(archive.infolist()) > MAX_FILES:
                    most = f"{MAX_UNPACKED_BYTES // 2**20} MiB or {MAX_FILES:,} files"
                    raise HotlapError(f"{shown}: the zips unpack to over {most}")
                if "policy.pth" in archive.namelist():
                    raise HotlapError(f"{shown}: a Stable-Baselines3 agent; export it as ONNX")
                self._room -= size
                archive.extractall(folder := self._out / "unpacked" / digest[:16])
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            raise HotlapError(f"{shown}: cannot unpack it: {error}") from error
        return folder
