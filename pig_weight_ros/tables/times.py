"""Dates and times in their common spellings, as Unix seconds."""

import re
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo

from dateutil import parser

from pig_weight_ros.tables.table import Column

_NUMBER = re.compile(r"\d+([.,]\d+)?(e\+?\d+)?", re.IGNORECASE)
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?!\d)")
_CLOCK = re.compile(r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)?\s*([ap]\.?m\.?)?", re.IGNORECASE)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
# A date alone stands for its noon, which is the same day in most other time zones.
_DEFAULTS = datetime(2000, 1, 1, 12), datetime(2004, 3, 2, 12)
_CURE = "write it as 2026-03-14 or 2026-03-14 09:30"


def read_times(
    date: Column | None,
    time: Column | None,
    *,
    zone: tzinfo | None = None,
    day_first: bool | None = None,
    any_seconds: bool = False,
) -> list[float | None]:
    """From a date column, a time column or both; None for a blank.

    Times without an offset are in `zone`, or else this machine's. `any_seconds` takes small
    numbers as seconds too, for recordings whose clock starts at zero.
    """
    column = _joined(date, time)
    if day_first is None:
        day_first = _infer_day_first(column)

    def seconds(cell: str) -> float:
        try:
            moment = _moment(cell, day_first, any_seconds)
            if isinstance(moment, float):
                return moment
            if not 1970 <= moment.year < 2200:
                raise ValueError
            return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()
        except (ValueError, OverflowError):
            raise ValueError(f"is not a date; {_CURE}") from None

    return column.parsed(seconds)


def _joined(date: Column | None, time: Column | None) -> Column:
    if not (date and time):
        column = date or time
        assert column, "give a date or a time"
        return column
    if not any(_CLOCK.match(cell) for cell in time.cells):
        whole = any(len(cell) >= 8 for cell in time.cells)
        return time if whole else date
    days = (re.sub(r"[ T]00:00(:00)?$", "", cell) for cell in date.cells)
    cells = [day and f"{day} {clock}".strip() for day, clock in zip(days, time.cells, strict=True)]
    return replace(date, cells=cells)


def _infer_day_first(column: Column) -> bool:
    """One date past the 12th settles the whole column."""
    doubt = None
    for line, cell in zip(column.lines, column.cells, strict=True):
        if match := _DAY_AND_MONTH.search(cell):
            first, second = int(match[1]), int(match[3])
            if max(first, second) > 12:
                return first > 12
            if first != second and match[2] != ".":  # nobody puts the month first with dots
                doubt = doubt or (line, cell)
    if doubt:
        raise column.fault(
            *doubt, f"could have the day or the month first; give --date-order, or {_CURE}"
        )
    return True


def _moment(cell: str, day_first: bool, any_seconds: bool) -> datetime | float:
    if _NUMBER.fullmatch(cell) and not re.fullmatch(r"20\d{6}(\d{6})?", cell):
        number = float(cell.replace(",", "."))
        for per_second in (1, 1e3, 1e6, 1e9):
            if 1e8 < number / per_second < 7e9:
                return number / per_second
        if any_seconds:
            return number
        if not 30_000 < number < 80_000:
            raise ValueError
        days = number + 0.5 if number.is_integer() else number
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(days * 86400))
    if re.fullmatch(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d", cell):
        return datetime.fromisoformat(cell)  # fifty times faster than the general parser

    def iso(match: re.Match[str]) -> str:
        day, month = (match[1], match[3]) if day_first else (match[3], match[1])
        year = int(match[4]) + (2000 if len(match[4]) == 2 else 0)
        return f"{datetime(year, int(month), int(day)):%Y-%m-%d}"

    text = _DAY_AND_MONTH.sub(iso, re.sub("[年月]", "-", cell).replace("日", " "), count=1)
    text = re.sub(r"(?:UTC|GMT)(?=[-+])", "", text)  # dateutil reads UTC+2 as POSIX does: -2
    if (ordered := re.match(r"\d{4}[-/.](\d\d?)", text)) and int(ordered[1]) > 12:
        raise ValueError
    # The parser fills in what is missing, so two defaults must give the same answer.
    first, second = (parser.parse(text, default=d, tzinfos=_offset) for d in _DEFAULTS)
    if first != second:
        raise ValueError
    return first


def _offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None:
        raise ValueError  # CST is Chicago, China or Cuba
    return seconds
