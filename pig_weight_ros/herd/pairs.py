"""Passages whose pig was also on a scale: for calibration, and to show drift."""

import json
import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from pig_weight_ros.herd.database import Database, reading
from pig_weight_ros.spread import MAD_TO_SD

# The reading matched to the passage, or else the animal's imported weights of that day.
_SCALE_KG = """coalesce(p.scale_kg, (
    SELECT avg(s.weight_kg) FROM passages s INDEXED BY on_scale
    WHERE p.animal_id != '' AND s.animal_id = p.animal_id AND s.day = p.day
    AND s.model_id = '' AND s.flag = ''))"""
_LOOK_BACK_DAYS, _DRIFT_DAYS = 60, 14


@dataclass(frozen=True)
class Drift:
    share: float  # +0.04: the camera reads 4% heavy
    sd: float
    pairs: int


def paired_weights(db_path: str | Path, model_id: str | None = None) -> list[dict[str, Any]]:
    """Each weighed passage with a scale weight, oldest first: its record as `Record.as_dict()`,
    plus `scale_kg`, `animal_id` (None without a tag) and `pen`.

    The record is that of `model_id`, or else of the model that saw the passage last.
    """
    with reading(Path(db_path)) as db:
        rows = db.execute(
            f"""SELECT record, {_SCALE_KG} AS kg, animal_id, pen FROM passages p
                JOIN estimates e ON e.passage = p.id AND e.model_id = coalesce(?, p.model_id)
                WHERE kg IS NOT NULL ORDER BY stamp""",
            [model_id],
        ).fetchall()
    pairs = (
        json.loads(record) | {"scale_kg": kg, "animal_id": animal or None, "pen": pen}
        for record, kg, animal, pen in rows
    )
    return [pair for pair in pairs if pair["weight_kg"] is not None]


def drift(db: Database, pen: str, model_id: str, last_day: int) -> Drift | None:
    """Over the newest two weeks of pairs. An animal counts once: its error repeats."""
    rows = db.execute(
        f"""SELECT day, animal_id, id, weight_kg, {_SCALE_KG} AS kg FROM passages p
            WHERE pen = ? AND day > ? AND model_id = ? AND weight_kg > 0 AND kg > 0
            ORDER BY day DESC""",
        (pen, last_day - _LOOK_BACK_DAYS, model_id),
    ).fetchall()
    by_animal = defaultdict(list)
    for day, animal, passage, camera_kg, scale_kg in rows:
        if day > rows[0]["day"] - _DRIFT_DAYS:
            by_animal[animal or passage].append(camera_kg / scale_kg - 1)
    errors = [median(shares) for shares in by_animal.values()]
    if not errors:
        return None
    centre = median(errors)
    spread = MAD_TO_SD * median(abs(error - centre) for error in errors)
    return Drift(centre, 1.25 * spread / math.sqrt(len(errors)), len(errors))
