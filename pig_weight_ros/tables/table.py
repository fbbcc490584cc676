"""Finds a table's header among titles and notes, and its columns by their headings."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from pig_weight_ros.errors import InputError
from pig_weight_ros.tables.cells import Row, readings
from pig_weight_ros.tables.headings import Heading

Value = TypeVar("Value")
MAX_ROWS = 2_000_000
_HEADER_WITHIN = 50  # rows
_BLANKS = {"", "-", "--", "na", "n/a", "#n/a", "nan", "null", "none"}


@dataclass(frozen=True)
class Column:
    path: Path
    title: str
    lines: list[int]
    cells: list[str]

    def parsed(self, parse: Callable[[str], Value]) -> list[Value | None]:
        """None for a blank. `parse` raises ValueError with the cause and the cure."""
        known: dict[str, Value | None] = {}
        for line, cell in zip(self.lines, self.cells, strict=True):
            if cell not in known:
                try:
                    known[cell] = None if cell.lower() in _BLANKS else parse(cell)
                except ValueError as error:
                    raise self.fault(line, cell, str(error)) from error
        return [known[cell] for cell in self.cells]

    def tags(self) -> list[str]:
        """As text, so that leading zeros stay; empty for a blank."""
        return [tag or "" for tag in self.parsed(_tag)]

    def fault(self, line: int, cell: str, why: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {self.title} {cell[:60]!r} {why}")


@dataclass(frozen=True)
class Table:
    path: Path
    titles: list[str]
    lines: list[int]  # of each row, as an editor or a spreadsheet numbers them
    rows: list[list[str]]

    def find(self, heading: Heading) -> Column | None:
        """The best column that is not empty. One that the user named must exist."""
        ranked = sorted(
            (not any(row[index] for row in self.rows), rank, index)
            for index, title in enumerate(self.titles)
            if (rank := heading.rank(title)) is not None
        )
        if not ranked:
            if heading.title:
                raise _missing(self.path, heading, self.titles)
            return None
        columns = [
            Column(self.path, self.titles[index], self.lines, [row[index] for row in self.rows])
            for empty, rank, index in ranked
            if (empty, rank) == ranked[0][:2]
        ]
        if any(column.cells != columns[0].cells for column in columns):
            titles = " and ".join(repr(column.title) for column in columns)
            raise InputError(f"{self.path}: {titles} could each be {_cure(heading, 'one')}")
        return columns[0]

    def require(self, heading: Heading) -> Column:
        if column := self.find(heading):
            return column
        raise _missing(self.path, heading, self.titles)


def read_table(path: Path, headings: Sequence[Heading], sheet: str | None = None) -> Table:
    """The header is the row that holds the first of `headings`, and the most of the others."""
    candidates = []
    widest: list[str] = []
    for name, rows in readings(path):
        if sheet and name and name != sheet:
            continue
        top = list(islice((row for row in rows if any(row[1])), _HEADER_WITHIN))
        widest = max([widest, *(cells for _, cells in top[:5])], key=lambda c: sum(map(bool, c)))
        for index, (_, cells) in enumerate(top):
            found = [any(h.rank(cell) is not None for cell in cells) for h in headings]
            if found[0]:
                candidates.append((sum(found), name, cells, chain(top[index + 1 :], rows)))
    if not widest:
        raise InputError(f"{path}: no table{f' on a sheet {sheet!r}' if sheet else ''}; check it")
    if not candidates:
        raise _missing(path, headings[0], widest)
    score, _, titles, body = max(candidates, key=lambda candidate: candidate[0])
    sheets = sorted({candidate[1] for candidate in candidates if candidate[0] == score})
    if len(sheets) > 1:
        raise InputError(f"{path}: the sheets {sheets} each hold a table; choose one with --sheet")
    table = Table(path, titles, [], [])
    for row in body:
        _add(table, row)
    return table


def _add(table: Table, row: Row) -> None:
    (line, cells), width = row, len(table.titles)
    note = cells and cells[0].startswith("#") and not any(cells[1:])
    if note or not any(cells) or cells == table.titles:
        return
    if any(cells[width:]):
        raise InputError(
            f"{table.path}, line {line}: {len(cells)} cells under {width} headings; "
            "put quotes around a value that holds the separator"
        )
    if any("\n" in cell and _holds_rows(cell, width) for cell in cells):
        raise InputError(f"{table.path}, line {line}: a quote swallows the next rows; close it")
    if len(table.rows) == MAX_ROWS:
        raise InputError(f"{table.path}: over {MAX_ROWS:,} rows; split it")
    table.lines.append(line)
    table.rows.append(cells[:width] + [""] * (width - len(cells)))


def _holds_rows(cell: str, width: int) -> bool:
    return any(cell.split("\n")[1].count(separator) == width - 1 for separator in ",;\t|")


def _tag(cell: str) -> str:
    if re.fullmatch(r"\d[.,]\d+E\+\d+", cell, re.IGNORECASE):
        raise ValueError("has lost digits in a spreadsheet; format the column as text")
    if iso := re.fullmatch(r"(\d{3})[ ._-](\d{12})", cell):
        return iso[1] + iso[2]  # an ISO 11784 number, as the tag reader gives it
    # Excel's ways of keeping digits as text, and the decimals that a numeric column adds.
    kept = re.fullmatch(r"""="(\d+)"|'(\d+)|(\d+)\.0""", cell)
    return kept[kept.lastindex or 0] if kept else cell


def _missing(path: Path, heading: Heading, titles: list[str]) -> InputError:
    among = ", ".join(repr(title[:40]) for title in titles[:20] if title)
    wanted = f"{heading.title!r} for " if heading.title else ""
    return InputError(f"{path}: among {among}, none is {wanted}{_cure(heading, 'it')}")


def _cure(heading: Heading, which: str) -> str:
    how = f"name {which} with {heading.option}" if heading.option else f"call {which} that"
    return f"the {heading.meaning}; {how}"
