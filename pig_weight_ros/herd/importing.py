"""A farm's table of weights into the records: all of it, or nothing."""

import hashlib
import re
from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from pathlib import Path
from typing import NamedTuple

from pig_weight_ros import tables
from pig_weight_ros.errors import InputError
from pig_weight_ros.herd import flags
from pig_weight_ros.herd.database import Database, day_of, transaction
from pig_weight_ros.tables import Heading, Table

_MODEL = Heading("model", "modelid")
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Layout:
    """What the user says about a table, where it is not obvious."""

    weight: Heading = tables.WEIGHT
    animal: Heading = tables.ANIMAL
    pen: Heading = tables.PEN
    date: Heading = tables.DATE
    time: Heading = tables.TIME
    unit: str | None = None
    sheet: str | None = None
    day_first: bool | None = None
    counted_from: tuple[datetime, timedelta] | None = None  # where times are days or weeks from 1
    default_pen: str = "imported"


class Weight(NamedTuple):
    passage_id: str
    stamp: float
    day: int
    source: str
    pen: str
    animal_id: str
    model_id: str
    weight_kg: float | None
    flag: str
    exported_as: str


def noon(day: date) -> datetime:
    return datetime.combine(day, time(12))


def read_farm_table(path: Path, layout: Layout, zone: tzinfo | None) -> tuple[list[Weight], str]:
    """The weights, and a line that says how the table was understood."""
    headings = [layout.weight, layout.animal, layout.pen, layout.date, layout.time]
    table = tables.read_table(path, headings, layout.sheet)
    if not table.rows:
        raise InputError(f"{path}: no rows under the header; check the file")
    weight = table.require(layout.weight)
    kg, stamps = tables.read_weights(weight, layout.unit), _stamps(table, layout, zone)
    names = (_names(table, h) for h in (layout.animal, layout.pen, _MODEL, tables.PASSAGE))
    weights, repeats = [], Counter[tuple[object, ...]]()
    for stamp, weight_kg, written, animal, pen, model, exported in zip(
        stamps, kg.kg, kg.written, *names, strict=True
    ):
        pen = pen or layout.default_pen
        # The same row gets the same id in any file and under any unit. Two untagged pigs can
        # weigh the same on one day, so repeats within a file are numbered.
        row = (animal, "" if animal else pen, stamp, written)
        repeats[row] += 1
        key = hashlib.blake2b(repr((row, repeats[row])).encode(), digest_size=8).hexdigest()
        flag = flags.BLANK if weight_kg is None else flags.first_flag(stamp, weight_kg)
        day = day_of(stamp, zone)
        weights.append(
            Weight(
                f"import-{stamp:.0f}-{key}",
                stamp,
                day,
                path.name,
                pen,
                animal,
                model,
                weight_kg,
                flag,
                exported,
            )
        )
    animal_column, pen_column = table.find(layout.animal), table.find(layout.pen)
    assumed = f", taken as {kg.assumed_unit} (else import again with --unit)"
    return weights, (
        f"weights from {weight.title!r}{assumed if kg.assumed_unit else ''}; "
        f"animals from {repr(animal_column.title) if animal_column else 'no column'}; "
        f"pens from {repr(pen_column.title) if pen_column else 'no column'}"
    )


def store_weights(db: Database, weights: list[Weight]) -> int:
    """Returns how many were new. A known row takes the new unit and pen."""
    with transaction(db):
        weights = [weight for weight in weights if not _is_our_export(db, weight)]
        (before,) = db.execute("SELECT coalesce(max(id), 0) FROM passages").fetchone()
        if before:
            db.executemany(
                "INSERT OR IGNORE INTO stale_days SELECT pen, day FROM passages WHERE passage_id=?",
                (weight[:1] for weight in weights),
            )
        db.executemany(
            """INSERT INTO passages
               (passage_id, stamp, day, source, pen, animal_id, model_id, weight_kg, flag)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (passage_id) DO UPDATE
               SET weight_kg = excluded.weight_kg, flag = excluded.flag, pen = excluded.pen""",
            (weight[:-1] for weight in weights),
        )
        days = {(weight.pen, weight.day) for weight in weights}
        db.executemany("INSERT OR IGNORE INTO stale_days VALUES (?, ?)", days)
        animals = {(weight.animal_id,) for weight in weights if weight.animal_id}
        db.executemany("INSERT OR IGNORE INTO stale_animals VALUES (?)", animals)
        return int(db.execute("SELECT count(*) FROM passages WHERE id > ?", [before]).fetchone()[0])


def count_flags(db: Database, source: str) -> dict[str, int]:
    query = "SELECT flag, count(*) FROM passages WHERE source = ? AND flag != '' GROUP BY flag"
    return dict(db.execute(query, [source]).fetchall())


def _is_our_export(db: Database, weight: Weight) -> bool:
    query = "SELECT 1 FROM passages WHERE passage_id = ? AND abs(stamp - ?) < 1"
    key = weight.exported_as, weight.stamp
    return bool(weight.exported_as and db.execute(query, key).fetchone())


def _names(table: Table, heading: Heading) -> list[str]:
    column = table.find(heading)
    if not column:
        return [""] * len(table.rows)
    names = column.tags() if heading.meaning == tables.ANIMAL.meaning else column.cells
    for line, name in zip(column.lines, names, strict=True):
        if len(name) > _LONGEST_NAME:
            raise column.fault(line, name, f"is over {_LONGEST_NAME} characters; shorten it")
    # Undo the mark with which an export keeps a spreadsheet from running a name.
    plain = {name: re.sub(r"^'(?=[-=+@])", "", name) for name in set(names)}
    return [plain[name] for name in names]


def _stamps(table: Table, layout: Layout, zone: tzinfo | None) -> list[float]:
    day, clock = table.find(layout.date), table.find(layout.time)
    if day and clock and _is_count(day) != bool(layout.counted_from):
        day = None  # a week's number beside whole times, or the other way round
    column = day or table.require(layout.time)
    if layout.counted_from:
        first, step = layout.counted_from
        stamps = column.parsed(
            lambda cell: (first.replace(tzinfo=zone) + step * (_count(cell) - 1)).timestamp()
        )
    elif _is_count(column):
        why = "is not a date; if it counts weeks or days, give --week-one DATE or --day-one DATE"
        raise column.fault(column.lines[0], column.cells[0], why)
    else:
        stamps = tables.read_times(day, clock, zone=zone, day_first=layout.day_first)
    if None in stamps:
        raise column.fault(column.lines[stamps.index(None)], "", "is empty; fill in the date")
    return [stamp for stamp in stamps if stamp is not None]


def _is_count(column: tables.Column) -> bool:
    return re.fullmatch(r"\d{1,3}", column.cells[0]) is not None


def _count(cell: str) -> float:
    if not re.fullmatch(r"\d{1,4}([.,]\d+)?", cell):
        raise ValueError("is not a number of days or weeks; write it as 12")
    return float(cell.replace(",", "."))
