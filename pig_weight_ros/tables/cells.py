"""A file's cells as text, whatever saved it."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from pig_weight_ros.errors import InputError

Row = tuple[int, list[str]]  # the line number, and the cells
MAX_BYTES = 200_000_000
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def readings(path: Path) -> list[tuple[str, Iterator[Row]]]:
    """The ways to read a file: each sheet of a workbook by name, or text by each separator."""
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    _check_size(path, len(data))
    if data.startswith(_ZIP):
        return _sheets(path, data)
    text = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None or data.startswith(_OLD_EXCEL) or "\0" in str(text):
        raise InputError(f"{path}: not a table that can be read; save it as XLSX or CSV UTF-8")
    return [("", _lines(path, str(text), separator)) for separator in ",;\t|"]


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path}: holds over {MAX_BYTES // 10**6} MB; split it")


def _lines(path: Path, text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}; close the open quote") from error


def _sheets(path: Path, data: bytes) -> list[tuple[str, Iterator[Row]]]:
    import openpyxl

    def rows(sheet: Any) -> Iterator[Row]:
        sheet.reset_dimensions()  # some programs declare too few rows
        for line, cells in enumerate(sheet.iter_rows(), 1):
            yield line, [_text(cell) for cell in cells]

    try:
        _check_size(path, sum(i.file_size for i in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles that it does not know
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return [(sheet.title, iter(list(rows(sheet)))) for sheet in book.worksheets]
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError) as error:
        raise InputError(f"{path}: not a whole XLSX workbook; save it as XLSX or CSV") from error


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat()
    if isinstance(value, int | float) and float(value).is_integer():
        # A tag typed as 0042 is kept as 42, with a format that puts the zeros back.
        padded = re.fullmatch("0+", cell.number_format or "")
        return f"{int(value):0{len(padded[0]) if padded else 1}d}"
    return "" if value is None else str(value).strip()
