"""Gives passages their tags and scale readings, by time, and only where there is no doubt.

Every arrival reconsiders its neighbours, so the result does not depend on the order of arrival.
"""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from typing import Any

from pig_weight_ros.herd.database import Database

_SCALE_AGREEMENT = 1.03


def mark_stale(db: Database, passage: int) -> None:
    db.execute(
        "INSERT OR IGNORE INTO stale_days SELECT pen, day FROM passages WHERE id=?", [passage]
    )
    db.execute(
        "INSERT OR IGNORE INTO stale_animals "
        "SELECT animal_id FROM passages WHERE id = ? AND animal_id != ''",
        [passage],
    )


@dataclass(frozen=True)
class Matcher:
    aisle: str
    window_s: float
    table: str
    column: str
    agreed: Callable[[list[Any]], Any]  # the one value in a passage's reads, if there is one

    @classmethod
    def for_tags(cls, aisle: str, window_s: float) -> "Matcher":
        return cls(aisle, window_s, "tag_reads", "animal_id", _one_tag)

    @classmethod
    def for_scale(cls, aisle: str, window_s: float) -> "Matcher":
        return cls(aisle, window_s, "scale_readings", "scale_kg", _one_weight)

    def add(self, db: Database, stamp: float, value: str | float) -> None:
        insert = f"INSERT OR IGNORE INTO {self.table} VALUES (?, ?, ?)"
        if db.execute(insert, (self.aisle, stamp, value)).rowcount:
            self.match_around(db, stamp)

    def match_around(self, db: Database, stamp: float) -> None:
        # A new passage can put in doubt a read one window away, and so a passage two away.
        if not self._near(db, "1", self.table, stamp, 3):
            return
        for passage, at, old in self._near(db, f"id, stamp, {self.column}", "passages", stamp, 2):
            reads = self._near(db, "stamp, value", self.table, at, 1)
            shared = any(len(self._near(db, "1", "passages", read[0], 1)) > 1 for read in reads)
            new = self.agreed([] if shared else [read[1] for read in reads])
            if new != old:
                mark_stale(db, passage)
                db.execute(f"UPDATE passages SET {self.column} = ? WHERE id = ?", (new, passage))
                mark_stale(db, passage)

    def _near(self, db: Database, columns: str, table: str, at: float, windows: int) -> list[Any]:
        reach = windows * self.window_s
        return db.execute(
            f"SELECT {columns} FROM {table} WHERE aisle = ? AND stamp BETWEEN ? AND ?",
            (self.aisle, at - reach, at + reach),
        ).fetchall()


def _one_tag(tags: list[str]) -> str:
    return tags[0] if len(set(tags)) == 1 else ""


def _one_weight(kg: list[float]) -> float | None:
    return median(kg) if kg and max(kg) <= _SCALE_AGREEMENT * min(kg) else None
