"""Joins a farm's table of scale weights to records: by passage, tag or time, or as group totals."""

import json
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from pig_weight_ros.errors import InputError
from pig_weight_ros.learning.animals import Row, Weighing
from pig_weight_ros.tables import (
    ANIMAL,
    DATE,
    PASSAGE,
    TIME,
    WEIGHT,
    Column,
    Heading,
    read_table,
    read_times,
    read_weights,
)

MAX_RECORD_BYTES = 1 << 30
_WEIGHT = Heading("weight", f"{WEIGHT.synonyms} total totalweight")
_START = Heading("start", "start starttime from begin")
_END = Heading("end", "end endtime to until")
_COUNT = Heading("count", "headcount count head pigs animals")
_FIRST_DATE_S = 1e8  # an earlier stamp counts from the start of its recording
_SAME_DAY_S = 18 * 3600  # a tag's passages on other days are of a lighter or heavier pig


@dataclass(frozen=True)
class JoinOptions:
    unit: str | None = None
    within_s: float = 5.0
    day_first: bool | None = None
    sheet: str | None = None


def read_records(path: Path) -> list[Row]:
    """The last record of each passage in a file of JSON lines."""
    if path.stat().st_size > MAX_RECORD_BYTES:
        raise InputError(f"{path}: over the limit of 1 GB; keep the days that were weighed")
    records = {}
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        try:
            if line.strip():
                record = json.loads(line)
                sound = (
                    all(0 < value < 1e6 for value in record["features"].values())
                    if record.get("weight_kg")
                    else True
                )
                if not sound:
                    raise ValueError("a feature is not a positive number")
                records[str(record["passage_id"])] = record | {
                    "stamp": float(record.get("stamp") or 0)
                }
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(
                f"{path}, line {number}: not a record ({error}); write it with `weigh --json`"
            ) from error
    if not records:
        raise InputError(f"{path}: holds no records; write them with `weigh --json`")
    return list(records.values())


def join(
    records: list[Row], table_path: Path, options: JoinOptions
) -> tuple[list[Weighing], list[str]]:
    """The weighings, and a note on each row that could not be joined."""
    table = read_table(
        table_path, [_WEIGHT, PASSAGE, ANIMAL, TIME, DATE, _START, _END], options.sheet
    )
    column = read_weights(table.require(_WEIGHT), options.unit)
    weights = column.kg
    from_zero = min(record["stamp"] for record in records) < _FIRST_DATE_S
    blank = [None] * len(weights)

    def times(column: Column | None, date: Column | None) -> list[float | None]:
        return (
            read_times(date, column, day_first=options.day_first, any_seconds=from_zero)
            if column or date
            else list(blank)
        )

    passage, animal, start, end, count, date = map(
        table.find, (PASSAGE, ANIMAL, _START, _END, _COUNT, DATE)
    )
    moments = times(table.find(TIME), date)
    spans = (
        zip(times(start, date), times(end, date), strict=True)
        if start and end
        else zip(blank, blank, strict=True)
    )
    if not (passage or animal or any(m is not None for m in moments) or (start and end)):
        raise InputError(
            f"{table_path}: no passage_id, animal_id or time column, and no start and end; add one"
        )
    passages, tags = (
        column.tags() if column else [""] * len(weights) for column in (passage, animal)
    )
    counts = count.parsed(_whole_number) if count else blank

    index, weighings = _Index(records), []
    notes = (
        [f"{table_path.name}: its weights are taken as {column.assumed_unit}"]
        if column.assumed_unit
        else []
    )
    for line, kg, ids, tag, moment, (first, last), heads in zip(
        table.lines, weights, passages, tags, moments, spans, counts, strict=True
    ):
        label = f"{table_path.name}, line {line}"
        if not kg or kg < 0:
            notes.append(f"{label}: no weight")
            continue
        group = first is not None and last is not None
        if ids:
            found = index.by_ids(ids)
            group = len(found) > 1 and not tag
        elif first is not None and last is not None:
            found = index.between(first, last)
        else:
            found = index.by_tag(tag, moment) or (
                index.nearest(moment, options.within_s) if moment is not None else []
            )
        if not any(record.get("weight_kg") for record in found):
            notes.append(
                f"{label}: {'its pig was refused' if found else 'no single record matches it'}"
            )
        if found:
            heads = (heads or len(found)) if group else 1
            name = tag or found[0].get("animal_id") or found[0]["passage_id"]
            weighings.append(Weighing(str(name), kg / heads, tuple(found), heads, label))
    return _without_rivals(weighings, notes), notes


class _Index:
    def __init__(self, records: list[Row]) -> None:
        self._records = sorted(records, key=lambda record: record["stamp"])
        self._stamps = [record["stamp"] for record in self._records]
        self._ids = {str(record["passage_id"]): record for record in records}
        self._tags = defaultdict(list)
        for record in self._records:
            # A still or a bag of one pig may be named after it.
            self._tags[
                str(record.get("animal_id") or Path(record.get("source") or "").stem).casefold()
            ].append(record)

    def by_ids(self, text: str) -> list[Row]:
        ids = [text] if text in self._ids else re.split(r"[\s;|+]+", text)
        return [self._ids[key] for key in ids] if all(key in self._ids for key in ids) else []

    def by_tag(self, tag: str, moment: float | None) -> list[Row]:
        found = self._tags.get(tag.casefold(), []) if tag else []
        dated = [record for record in found if record["stamp"] > _FIRST_DATE_S]
        if moment is None:
            return (
                [] if dated and dated[-1]["stamp"] - dated[0]["stamp"] > 2 * _SAME_DAY_S else found
            )
        return (
            [record for record in dated if abs(record["stamp"] - moment) < _SAME_DAY_S]
            if dated
            else found
        )

    def between(self, first: float, last: float) -> list[Row]:
        return self._records[bisect_left(self._stamps, first) : bisect_right(self._stamps, last)]

    def nearest(self, moment: float, within_s: float) -> list[Row]:
        """Only if no other is nearly as near."""
        found = sorted(
            self.between(moment - within_s, moment + within_s),
            key=lambda r: abs(r["stamp"] - moment),
        )
        gaps = [abs(record["stamp"] - moment) for record in found[:2]]
        return [] if len(gaps) == 2 and gaps[1] <= 2 * gaps[0] else found[:1]


def _without_rivals(weighings: list[Weighing], notes: list[str]) -> list[Weighing]:
    """A row that is typed twice counts once.

    Rows that give one pig two weights count not at all.
    """
    claims = defaultdict(list)
    for weighing in weighings:
        claims[tuple(record["passage_id"] for record in weighing.records)].append(weighing)
    kept = []
    for rivals in claims.values():
        kilograms = [rival.scale_kg for rival in rivals]
        if max(kilograms) <= 1.03 * min(kilograms):
            kept.append(rivals[0])
        else:
            notes.append(
                f"{' and '.join(rival.label for rival in rivals)}: "
                "different weights for one passage"
            )
    return kept


def _whole_number(cell: str) -> int:
    if not re.fullmatch(r"[1-9]\d*([.,]0*)?", cell):
        raise ValueError("is not a number of pigs; write a whole number")
    return int(re.split("[.,]", cell)[0])
