"""Adds one aisle's passages, tag reads and scale readings. The caller holds the transaction."""

import json
from pathlib import PurePath
from typing import Any

from pig_weight_ros.herd.database import Database, day_of
from pig_weight_ros.herd.flags import first_flag
from pig_weight_ros.herd.matching import Matcher, mark_stale
from pig_weight_ros.settings import HerdSettings

_SAME_PASSAGE_S = 2.0  # two models may choose different best frames


class Aisle:
    def __init__(self, name: str, settings: HerdSettings) -> None:
        self.name = name or "aisle"
        self.pen = settings.pen or self.name
        self._zone = settings.zone
        self._tags = Matcher.for_tags(self.name, settings.tag_window_s)
        self._scale = Matcher.for_scale(self.name, settings.scale_window_s)

    def add_record(self, db: Database, record: dict[str, Any]) -> int | None:
        """Takes `Record.as_dict()`. Returns the new estimate's row; None if it was known."""
        key = record["passage_id"], record["model_id"]
        if db.execute("SELECT 1 FROM estimates WHERE passage_id=? AND model_id=?", key).fetchone():
            return None
        stamp = record["stamp"]
        passage = self._seen_by_another_model(db, record) or self._new_passage(db, record)
        db.execute(
            """UPDATE passages SET model_id = :model_id, weight_kg = :weight_kg, low_kg = :low_kg,
               high_kg = :high_kg, calibrated = :calibrated, reason = :reason, flag = :flag
               WHERE id = :id""",
            record | {"id": passage, "flag": first_flag(stamp, record["weight_kg"])},
        )
        estimate = db.execute(
            "INSERT INTO estimates (passage, passage_id, model_id, record) VALUES (?, ?, ?, ?)",
            (passage, *key, json.dumps(record, separators=(",", ":"))),
        ).lastrowid
        mark_stale(db, passage)
        self._tags.match_around(db, stamp)
        self._scale.match_around(db, stamp)
        return estimate

    def add_tag(self, db: Database, stamp: float, tag: str) -> None:
        self._tags.add(db, stamp, tag)

    def add_scale_reading(self, db: Database, stamp: float, weight_kg: float) -> None:
        self._scale.add(db, stamp, weight_kg)

    def _new_passage(self, db: Database, record: dict[str, Any]) -> int:
        passage_id = record["passage_id"]
        if db.execute("SELECT 1 FROM passages WHERE passage_id = ?", [passage_id]).fetchone():
            passage_id += f"-{record['model_id']}"  # this model numbers a frame's pigs differently
        day = day_of(record["stamp"], self._zone)
        row = db.execute(
            "INSERT INTO passages (passage_id, stamp, day, aisle, source, pen) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            (passage_id, record["stamp"], day, self.name, record["source"], self.pen),
        )
        return row.lastrowid or 0

    def _seen_by_another_model(self, db: Database, record: dict[str, Any]) -> int | None:
        """An id holds the frame in which the pig was first seen, and another model may see it
        sooner. The same file and moment are then the same pig."""
        rows = db.execute(
            """SELECT id, passage_id, source FROM passages
               WHERE (passage_id = :passage_id
                      OR aisle = :aisle AND stamp BETWEEN :stamp - :near AND :stamp + :near)
               AND NOT EXISTS (SELECT 1 FROM estimates
                               WHERE passage = passages.id AND model_id = :model_id)
               ORDER BY passage_id != :passage_id, abs(stamp - :stamp)""",
            record | {"aisle": self.name, "near": _SAME_PASSAGE_S},
        ).fetchall()
        name = PurePath(record["source"]).name
        for passage, passage_id, source in rows:
            if passage_id == record["passage_id"] or PurePath(source).name == name:
                return int(passage)
        return None
