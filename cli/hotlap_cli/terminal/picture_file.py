"""Where a command's picture goes. It replaces a file only when told to, or if it is outdated."""

import itertools
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hotlap.errors import HotlapError
from hotlap.files.archive import write_atomically
from hotlap_cli.terminal.output import require_writable, say
from hotlap_policies.reports.pictures import FORMATS, OUR_MARK, render

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Picture = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Where to save the picture: .png, .svg or .pdf."),
]
NoPicture = Annotated[bool, typer.Option("--no-picture", help="Save no picture.")]


def unused(path: Path) -> Path:
    """The path itself, or else the first of name-2, name-3, ... that does not exist."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(one for one in itertools.chain([path], numbered) if not one.exists())


def named_after(*words: str) -> Path:
    """A new file in the current folder."""
    return unused(Path(re.sub(r"[^\w.-]+", "-", "-".join(words))[:100] + ".png"))


def beside(model: Path) -> Path:
    """The picture of an earlier model of that name gives way. Any other file stays."""
    path = model.with_suffix(".png") if model.suffix == ".npz" else Path(f"{model}.png")
    try:
        with path.open("rb") as file:
            return path if OUR_MARK in file.read(1024) else unused(path)
    except OSError:
        return unused(path)


def require_picture_name(path: Path) -> None:
    if path.suffix[1:].lower() not in FORMATS:
        raise HotlapError(f"{path}: a picture's name must end in .png, .svg or .pdf")
    require_writable(path)


def save_picture(figure: "Figure", path: Path) -> None:
    write_atomically(path, render(figure, path.suffix[1:].lower()))


class PictureFile:
    """Make it before the work, so that a bad name is refused before the work."""

    def __init__(self, asked: Path | None, default: Path | None, *, off: bool = False) -> None:
        self._asked = asked is not None
        self.path = None if off else asked or default
        if asked:
            require_picture_name(asked)

    def save(self, draw: Callable[[], "Figure"]) -> None:
        if self.path is None:
            return
        try:
            save_picture(draw(), self.path)
        except HotlapError as error:
            if self._asked:
                raise
            say(f"No picture: {error}")
        else:
            say(f"Picture: {self.path}")
