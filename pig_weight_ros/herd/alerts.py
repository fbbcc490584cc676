"""Keeps the stored alerts in step with the signs."""

import math
from collections.abc import Iterable
from typing import Any

from pig_weight_ros.herd.database import Database, iso_day
from pig_weight_ros.herd.signs import Spell


def store_alerts(
    db: Database, pen: str, animal_id: str, kind: str, spells: Iterable[Spell], day: int
) -> None:
    """A spell that overlaps a stored alert is that alert. One with no spell ends on `day`."""
    stored = db.execute(
        "SELECT * FROM alerts WHERE animal_id = ? AND kind = ? AND (animal_id != '' OR pen = ?) "
        "ORDER BY day DESC",
        (animal_id, kind, pen),
    ).fetchall()
    ends: dict[int, int | None] = {
        row["id"]: max(day, row["day"]) for row in stored if row["cleared_day"] is None
    }
    for spell in spells:
        overlapping = (
            row["id"]
            for row in stored
            if row["day"] <= (spell.cleared_day or math.inf)
            and spell.day < (row["cleared_day"] or math.inf)
        )
        if known := next(overlapping, None):
            ends[known] = spell.cleared_day
        else:
            db.execute(
                "INSERT INTO alerts VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                (kind, pen, animal_id, spell.day, spell.cleared_day, spell.text),
            )
    db.executemany(
        "UPDATE alerts SET cleared_day = ? WHERE id = ?", [(d, i) for i, d in ends.items()]
    )


def list_alerts(db: Database, cleared: bool = False) -> list[dict[str, Any]]:
    """The newest first."""
    query = "SELECT * FROM alerts WHERE ? OR cleared_day IS NULL ORDER BY day DESC, id"
    return [alert_fields(row) for row in db.execute(query, [cleared])]


def alert_fields(row: Any) -> dict[str, Any]:
    return {
        "alert_id": f"{row['kind']}-{iso_day(row['day'])}-{row['id']}",
        "kind": row["kind"],
        "date": iso_day(row["day"]),
        "cleared": row["cleared_day"] and iso_day(row["cleared_day"]),
        "pen": row["pen"],
        "animal_id": row["animal_id"] or None,
        "text": row["text"],
    }
