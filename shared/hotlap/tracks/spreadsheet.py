"""Reads columns of numbers from a CSV file, as people type it and spreadsheets save it."""

import csv
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from hotlap.arrays import Doubles
from hotlap.errors import HotlapError

# A comma comes after the delimiters that leave it free to be a decimal mark.
DELIMITERS = ";\t|, "
MAX_TITLE_ROWS = 100
MAX_LINES = 2**20 + 1  # a spreadsheet may save all its rows, however few are filled

METRES = {"m": 1.0, "km": 1e3, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "feet": 0.3048, "in": 0.0254}

_UNIT = re.compile(
    r"|-|%|°|(?:(?:1|[kcm]?m|met(?:er|re)s?|ft|feet|in|rad(?:ians?)?|deg(?:rees?)?|m?s|sec|h|"
    r"[mk]ph|mps|kmh)(?:\^?-?[12]|²)?/?){1,2}(?<!^1)"
)
_PLAIN = re.compile(r"[+-]?(?:\d+(?:([.,])\d*)?|([.,])\d+)(?:[eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?\d{1,3}([., '\u00a0\u202f\u2019])\d{3}(?:\1\d{3})*(?!\1)([.,])\d+")
_FAILED_FORMULA = re.compile(r"#[A-Z][A-Z/0]*[!?]?|###+")  # such as #N/A and #DIV/0!
_PERHAPS_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Sheet:
    source: str  # how messages name the file
    delimiter: str
    header: list[str]  # empty if the file has none
    rows: dict[int, list[str]]  # by their number in the file, from 1
    units: list[str]  # of each column, if a row gives them

    @property
    def column_count(self) -> int:
        return len(self.header or next(iter(self.rows.values())))

    def metres(self, columns: list[int]) -> Doubles:
        """As `numbers`, from the columns' own units."""
        units = [self.units[at] if at < len(self.units) else "" for at in columns]
        units = ["m" if unit in ("", "-") or unit.startswith("met") else unit for unit in units]
        if others := [unit for unit in units if unit not in METRES]:
            raise HotlapError(f"{self.source}: a column of lengths is in {others[0]!r}")
        return np.asarray(self.numbers(columns) * [METRES[unit] for unit in units])

    def numbers(self, columns: list[int]) -> Doubles:
        """These columns of every row, with NaN for an empty cell."""
        values = np.full((len(self.rows), len(columns)), np.nan)
        marks: dict[str, str] = {}  # where each decimal mark first appears
        certain = False
        for index, (row, cells) in enumerate(self.rows.items()):
            for place, column in enumerate(columns):
                cell = cells[column] if column < len(cells) else ""
                if not cell:
                    continue
                number = _number(cell)
                if number is None:
                    raise HotlapError(f"{self.source}: row {row}: {cell[:40]!r} is not a number")
                values[index, place], mark = number
                if mark:
                    marks.setdefault(mark, f"row {row}: {cell[:40]!r}")
                    certain = certain or not _PERHAPS_THOUSANDS.fullmatch(cell)
        if len(marks) > 1:
            first, second = marks.values()
            raise HotlapError(
                f"{self.source}: {second} has another decimal mark than {first}; "
                "use one mark, and no thousands separators"
            )
        if not certain and (
            doubtful := marks.get(",") or (self.delimiter == ";" and marks.get("."))
        ):
            raise HotlapError(
                f"{self.source}: {doubtful} could hold decimals or thousands; "
                "save it with commas between cells and decimal points"
            )
        return values


def read_sheet(
    source: str,
    text: str,
    is_header: Callable[[list[str]], bool],
    is_label: Callable[[str], object],
    max_rows: int,
) -> Sheet:
    """The table in `text`, below any title. Blank rows and `#` comments are passed over."""
    if "\0" in text:
        raise HotlapError(f"{source}: not UTF-8 text; save it as CSV UTF-8")
    lines = re.split(r"\r\n?|\n", text, maxsplit=MAX_LINES)
    if len(lines) > MAX_LINES:
        raise HotlapError(f"{source}: more than {MAX_LINES:,} lines")
    try:
        delimiter, header, start = _find_table(source, lines[:MAX_TITLE_ROWS], is_header, is_label)
        rows: dict[int, list[str]] = {}
        units: list[str] = []
        for row, cells in _rows(lines[start:], delimiter):
            if cells and not rows and _units(cells):
                units = _units(cells)
            elif cells and cells != header and not _is_remark(cells):
                rows[start + row] = cells
            if len(rows) > max_rows:
                raise HotlapError(f"{source}: more than {max_rows:,} rows; thin the points out")
    except csv.Error as error:
        raise HotlapError(f"{source}: not a CSV file: {error}") from error
    if not rows:
        raise HotlapError(f"{source}: holds no rows of numbers")
    sheet = Sheet(source, delimiter, header, rows, units)
    for row, cells in rows.items():
        if len(cells) > sheet.column_count:
            raise HotlapError(
                f"{source}: row {row}: {len(cells)} cells in a table of {sheet.column_count} "
                "columns; with decimal commas, put semicolons between the cells"
            )
    return sheet


def _find_table(
    source: str,
    lines: list[str],
    is_header: Callable[[list[str]], bool],
    is_label: Callable[[str], object],
) -> tuple[str, list[str], int]:
    """The delimiter, the header, and how many lines come before the numbers."""
    splits = [
        (index, delimiter, cells)
        for index, line in enumerate(lines)
        for delimiter in DELIMITERS
        for _, cells in _rows([line], delimiter)
    ]
    for index, delimiter, cells in splits:
        if is_header(cells):
            return (
                delimiter,
                cells[1:] if cells[0] == "#" and delimiter == " " else cells,
                index + 1,
            )
    for index, delimiter, cells in splits:
        if len(cells) > 1 and all(_number(cell) or is_label(cell) for cell in cells):
            # Names that mean nothing to the caller are still a header, and not to be ignored.
            above = [(i, c) for i, d, c in splits if i < index and d == delimiter and c]
            start = above.pop()[0] if above and _units(above[-1][1]) else index
            names = above[-1][1] if above else []
            return delimiter, names if len(names) == len(cells) else [], start
    raise HotlapError(f"{source}: holds no table of numbers")


def _rows(lines: list[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's number and cells, without empty cells at its end."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for raw in reader:
        cells = [cell.strip() for cell in raw]
        while cells and not cells[-1]:
            cells.pop()
        yield reader.line_num, cells


def _is_remark(cells: list[str]) -> bool:
    """Whether a row is a comment or gives the units."""
    if cells[0].startswith("#"):
        return len(cells) == 1 or not _FAILED_FORMULA.fullmatch(cells[0])
    return any(map(str.isalpha, _units(cells)))


def _units(cells: list[str]) -> list[str]:
    """Empty unless each cell is a unit, as in `m`, `[m]` or `(m/s)`."""
    units = [cell.strip("#()[] ").lower() for cell in cells]
    return units if all(map(_UNIT.fullmatch, filter(None, units))) else []


def _number(cell: str) -> tuple[float, str | None] | None:
    """A cell's value and its decimal mark, if it holds a finite number."""
    cell = cell.replace("\N{MINUS SIGN}", "-").removesuffix("m").rstrip()
    if grouped := _GROUPED.fullmatch(cell):
        cell = cell.replace(grouped[1], "")
    plain = _PLAIN.fullmatch(cell)
    if plain and math.isfinite(value := float(cell.replace(",", "."))):
        return value, plain[1] or plain[2]
    return None
