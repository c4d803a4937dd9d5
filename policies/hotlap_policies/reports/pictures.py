"""From a matplotlib figure to a file's bytes, and from a user's text to a label."""

import io
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("png", "svg", "pdf")
DPI = 130
OUR_MARK = b"tEXtCreator\0Hotlap"  # near the start of each PNG that `render` makes
LINE, FAULT, STALL = "#1f63b5", "#c8102e", "#b36b00"


def literal(text: str) -> str:
    """Matplotlib reads a formula between dollar signs, and hides a label that starts with `_`."""
    return " " * text.startswith("_") + text.replace("$", r"\$")


def render(figure: "Figure", format: str) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=format, dpi=DPI, metadata={"Creator": "Hotlap"})
    return content.getvalue()
