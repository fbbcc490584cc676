"""Every weighing as CSV or as ICAR ADE, streamed in the order in which they were recorded."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import cache
from typing import Any

from pig_weight_ros.herd.database import Database
from pig_weight_ros.tables import KG_PER

_SOURCE = "pig_weight_ros"


@dataclass(frozen=True)
class Selection:
    pen: str | None = None
    first_day: int = 0
    last_day: int = 10**7

    def rows(self, db: Database, columns: str, where: str = "1") -> Any:
        cursor = db.cursor()
        cursor.row_factory = None
        return cursor.execute(
            f"""SELECT {columns} FROM passages NOT INDEXED
                WHERE pen = coalesce(?, pen) AND day BETWEEN ? AND ? AND {where}""",
            (self.pen, self.first_day, self.last_day),
        )


def csv_lines(db: Database, selection: Selection, unit: str = "kg") -> Iterator[str]:
    """Refusals and flagged weights too. Cells repeat, so each is formatted only once."""
    text = cache(_cell)

    @cache
    def number(kg: float | None) -> str:
        return "" if kg is None else f"{kg / KG_PER[unit]:.2f}"

    yield (
        f"passage_id,time,pen,animal_id,weight_{unit},low_{unit},high_{unit},scale_{unit},"
        "reason,flag,model_id\r\n"
    )
    columns = """passage_id, datetime(stamp, 'unixepoch'), pen, animal_id,
                 weight_kg, low_kg, high_kg, scale_kg, reason, flag, model_id"""
    for key, at, pen, animal, kg, low, high, scale, reason, flag, model in selection.rows(
        db, columns
    ):
        yield (
            f"{_cell(key)},{at}Z,{text(pen)},{text(animal)},{number(kg)},{number(low)},"
            f"{number(high)},{number(scale)},{text(reason)},{flag},{text(model)}\r\n"
        )


def icar_lines(db: Database, selection: Selection) -> Iterator[str]:
    """One collection of weight events. An untagged pig is a group event for one of its pen."""
    meta = {"source": _SOURCE, "modified": f"{datetime.now(timezone.utc):%Y-%m-%dT%H:%M:%SZ}"}

    @cache
    def shared(pen: str, animal: str) -> str:
        fields: dict[str, Any] = {"meta": meta, "contemporaryGroup": pen}
        if animal:
            scheme = "std.iso.11785" if re.fullmatch(r"\d{15}", animal) else f"{_SOURCE}.farm"
            fields["resourceType"] = "icarWeightEventResource"
            fields["animal"] = {"id": animal, "scheme": scheme}
        else:
            fields["resourceType"] = "icarGroupWeightEventResource"
            fields["groupMethod"], fields["countObserved"] = "InventoryClassification", 1
            fields["inventoryClassification"] = {"name": pen, "species": "Pig"}
        return json.dumps(fields)[1:-1]

    @cache
    def measure(kg: float, tagged: bool, imaged: bool) -> str:
        # Without a method, a reader takes a weight for a scale's.
        how = {"units": "KGM", "method": "Imaged" if imaged else "LoadCell"}
        one = {"weight": {"measurement": kg} | how}
        return json.dumps(one if tagged else how | {"animalWeights": [{"weight": kg}]})[1:-1]

    columns = """json_quote(passage_id), strftime('%Y-%m-%dT%H:%M:%SZ', stamp, 'unixepoch'),
                 pen, animal_id, weight_kg, model_id != ''"""
    rows, comma = selection.rows(db, columns, "weight_kg > 0 AND flag = ''"), ""
    yield '{"member": ['
    for key, at, pen, animal, kg, imaged in rows:
        yield (
            f'{comma}\n{{"id": {key}, "eventDateTime": "{at}", {shared(pen, animal)}, '
            f"{measure(round(kg, 2), bool(animal), imaged)}}}"
        )
        comma = ","
    yield "\n]}\n"


_NEEDS_CARE = re.compile(r'^[-=+@\s]|[",;\t\r\n]')


def _cell(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running a name as a formula."""
    if not _NEEDS_CARE.search(text):
        return text
    mark = "'" if text.lstrip().startswith(tuple("=+-@")) else ""
    return '"' + mark + text.replace('"', '""') + '"'
