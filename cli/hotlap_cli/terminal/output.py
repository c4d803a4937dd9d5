"""Results go to standard output, and everything else to standard error."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from hotlap.errors import HotlapError


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Cells are plain text, never markup. A column whose name starts with '<' is left-aligned."""
    table = Table(
        title=Text(title),
        title_justify="left",
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        collapse_padding=True,
    )
    for name in columns:
        table.add_column(
            name.lstrip("<"), justify="left" if name[:1] == "<" else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text("-" if cell is None else str(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def fixed(value: float | None, decimals: int = 2) -> str:
    return "-" if value is None else f"{value:.{decimals}f}"


@contextlib.contextmanager
def prints_to_stderr() -> Iterator[None]:
    """For running users' code, whose prints must not end up in a result."""
    with contextlib.redirect_stdout(sys.stderr):
        yield


@contextlib.contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    """A line that is rewritten on a terminal, by the caller and so with no thread of its own."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda text: None
        return
    with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:
        yield lambda text: live.update(Text(text), refresh=True)


def require_writable(path: Path) -> None:
    """Finds out before the work, and not after it, that its result could not be saved."""
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if path.is_dir():
        raise HotlapError(f"cannot write {path}: it is a folder")
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise HotlapError(f"cannot write {path}: {folder} is not a folder that you may write in")


def open_page(url: str) -> None:
    # In a process apart, a browser can neither print into a result nor die of our Ctrl-C.
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-P", "-m", "webbrowser", "-t", url]
    subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
