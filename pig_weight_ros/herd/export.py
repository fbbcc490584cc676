"""Every weighing as CSV or as ICAR ADE, in the order in which they were recorded.

SQLite writes the lines, in half the time that Python takes to be handed their cells.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any

from pig_weight_ros.herd.database import Database
from pig_weight_ros.tables import KG_PER

_SOURCE = "pig_weight_ros"
_ROWS_A_PIECE = 2000


@dataclass(frozen=True)
class Selection:
    pen: str | None
    first_day: int
    last_day: int

    def pieces(self, db: Database, line: str, where: str, **values: Any) -> Iterator[str]:
        """The SQL expression `line` for each chosen passage, joined, some thousands at a time."""
        (last,) = db.execute("SELECT coalesce(max(id), 0) FROM passages").fetchone()
        query = f"""SELECT group_concat({line}, '') FROM passages NOT INDEXED
                    WHERE id > :after AND id <= :after + {_ROWS_A_PIECE} AND {where}
                    AND day BETWEEN :first_day AND :last_day AND (:pen IS NULL OR pen = :pen)"""
        for after in range(0, last, _ROWS_A_PIECE):
            if piece := db.execute(query, vars(self) | values | {"after": after}).fetchone()[0]:
                yield piece


def csv_text(db: Database, selection: Selection, unit: str) -> Iterator[str]:
    """Refusals and flagged weights too."""
    cells = {
        "passage_id": _text("passage_id"),
        "time": ("%sZ", "datetime(stamp, 'unixepoch')"),
        "pen": _text("pen"),
        "animal_id": _text("animal_id"),
        **{
            f"{name}_{unit}": ("%s", f"iif({name}_kg IS NULL, '', printf('%.2f', {name}_kg / :kg))")
            for name in ("weight", "low", "high", "scale")
        },
        "reason": _text("reason"),
        "flag": ("%s", "flag"),
        "model_id": _text("model_id"),
    }
    forms, values = zip(*cells.values(), strict=True)
    yield ",".join(cells) + "\r\n"
    line = f"printf('{','.join(forms)}\r\n', {', '.join(values)})"
    yield from selection.pieces(db, line, "1", kg=KG_PER[unit])


def _text(column: str) -> tuple[str, str]:
    """%w doubles quotes. An apostrophe keeps a spreadsheet from running a name as a formula."""
    return '"%w"', f"iif({column} GLOB '[-=+@ \t\r\n]*', '''' || {column}, {column})"


_ICAR_EVENT = '"id": %s, "eventDateTime": "%sZ", "contemporaryGroup": %s, "meta": %s'
_ICAR_ANIMAL = (
    '"resourceType": "icarWeightEventResource", "animal": {"id": %s, "scheme": "%s"}, '
    '"weight": {"measurement": %.2f, "units": "KGM", "method": "%s"}'
)
_ICAR_GROUP = (
    '"resourceType": "icarGroupWeightEventResource", "groupMethod": "InventoryClassification", '
    '"inventoryClassification": {"name": %s, "species": "Pig"}, "countObserved": 1, '
    '"animalWeights": [{"weight": %.2f}], "units": "KGM", "method": "%s"'
)


def icar_text(db: Database, selection: Selection) -> Iterator[str]:
    """One collection of weight events. An untagged pig is a group event for one of its pen."""
    meta = {"source": _SOURCE, "modified": f"{datetime.now(timezone.utc):%Y-%m-%dT%H:%M:%SZ}"}
    when = "date(stamp, 'unixepoch') || 'T' || time(stamp, 'unixepoch')"
    event = f"json_quote(passage_id), {when}, json_quote(pen), :meta"
    scheme = f"iif(animal_id GLOB '{'[0-9]' * 15}', 'std.iso.11785', '{_SOURCE}.farm')"
    weight = "weight_kg, iif(model_id = '', 'LoadCell', 'Imaged')"
    line = f"""iif(animal_id != '',
        printf(:animal, {event}, json_quote(animal_id), {scheme}, {weight}),
        printf(:group, {event}, json_quote(pen), {weight}))"""
    pieces = selection.pieces(
        db,
        line,
        "weight_kg > 0 AND flag = ''",
        meta=json.dumps(meta),
        animal=f",\n{{{_ICAR_EVENT}, {_ICAR_ANIMAL}}}",
        group=f",\n{{{_ICAR_EVENT}, {_ICAR_GROUP}}}",
    )
    yield '{"member": [' + next(pieces, "").lstrip(",")
    yield from pieces
    yield "\n]}\n"
