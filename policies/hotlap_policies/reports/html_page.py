"""Reports as one HTML file that needs nothing else. All text is escaped here."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING, NamedTuple

from hotlap_policies.reports.pictures import render

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; font-variant-numeric: tabular-nums; color: #1c2330 }
body { max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; display: block; overflow-x: auto }
th, td { padding: .25rem .7rem; text-align: right; border-bottom: 1px solid #d9dee7 }
th { border-bottom-color: #1c2330; vertical-align: bottom }
.left { text-align: left }
svg { width: 100%; height: auto }
"""


class Link(NamedTuple):
    text: str
    href: str


def page(title: str, parts: Iterable[str]) -> bytes:
    head = (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style><h1>{escape(title)}</h1>"
    )
    return "\n".join([head, *parts, "</html>"]).encode(errors="replace")


def heading(text: str) -> str:
    return f"<h2>{escape(text)}</h2>"


def lead(text: str) -> str:
    return f"<p><strong>{escape(text)}</strong></p>"


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A column whose name starts with '<' is left-aligned."""

    def line(tag: str, cells: Sequence[object]) -> str:
        marked = (
            f"<{tag}{' class=left' * column.startswith('<')}>{_cell(cell)}</{tag}>"
            for column, cell in zip(columns, cells, strict=True)
        )
        return f"<tr>{''.join(marked)}</tr>"

    head = line("th", [column.lstrip("<") for column in columns])
    return f"<table>{head}{''.join(line('td', row) for row in rows)}</table>"


def chart(figure: "Figure") -> str:
    return "<svg" + render(figure, "svg").decode().partition("<svg")[2]


def _cell(cell: object) -> str:
    if isinstance(cell, Link):
        return f'<a href="{escape(cell.href)}">{escape(cell.text)}</a>'
    return escape("-" if cell is None else str(cell))
