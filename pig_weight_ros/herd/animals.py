"""One animal's passages to its outliers, daily weights, growth and alerts."""

import json
from dataclasses import astuple
from typing import Any

import numpy as np

from pig_weight_ros.arrays import Array
from pig_weight_ros.herd import flags, signs
from pig_weight_ros.herd.alerts import store_alerts
from pig_weight_ros.herd.cleaning import animal_outliers, medians_by
from pig_weight_ros.herd.database import Database
from pig_weight_ros.herd.growth import Growth, fit_growth
from pig_weight_ros.herd.series import Series


def summarise_animal(db: Database, animal_id: str, today: int | None) -> None:
    rows = db.execute(
        """SELECT id, pen, day, model_id, weight_kg, flag FROM passages
           WHERE animal_id = ? AND animal_id != '' AND flag != ? ORDER BY stamp""",
        (animal_id, flags.UNDATED),
    ).fetchall()
    if not rows:  # its only tag read has turned out to be ambiguous
        db.execute("DELETE FROM animals WHERE animal_id = ?", [animal_id])
        return
    points = []
    for model_id, own in weighed_by_model(rows).items():
        day, kg = (np.array([row[name] for row in own]) for name in ("day", "weight_kg"))
        outlier = animal_outliers(day, kg)
        store_outliers(db, own, outlier)
        days, medians = medians_by(day[~outlier], kg[~outlier])
        points += [(d, model_id, w) for d, w in zip(days, medians, strict=True)]
    series, pen, seen_day = Series.of(points).current(), rows[-1]["pen"], rows[-1]["day"]
    db.execute(
        "INSERT OR REPLACE INTO animals VALUES (?, ?, ?, 0, ?)",
        (animal_id, pen, seen_day, store_curve(db, "animal", animal_id, series)),
    )
    db.execute("INSERT OR IGNORE INTO stale_days VALUES (?, ?)", (pen, seen_day))
    judge_growth(db, pen, animal_id, series[series.day != today], seen_day)


def weighed_by_model(rows: list[Any]) -> dict[str, list[Any]]:
    groups: dict[str, list[Any]] = {}
    for row in rows:
        if row["weight_kg"] is not None and row["flag"] in ("", flags.OUTLIER):
            groups.setdefault(row["model_id"], []).append(row)
    return groups


def store_outliers(db: Database, rows: list[Any], outlier: Array) -> None:
    for row, out in zip(rows, outlier.tolist(), strict=True):
        if out != bool(row["flag"]):
            flag = flags.OUTLIER if out else ""
            db.execute("UPDATE passages SET flag = ? WHERE id = ?", (flag, row["id"]))
            db.execute("INSERT OR IGNORE INTO stale_days VALUES (?, ?)", (row["pen"], row["day"]))


def store_curve(db: Database, kind: str, name: str, series: Series) -> str | None:
    """Returns its growth, as it is stored."""
    daily = dict(zip(series.day.tolist(), series.kg.round(2).tolist(), strict=True))
    db.execute(
        "INSERT OR REPLACE INTO curves VALUES (?, ?, ?, ?)",
        (kind, name, json.dumps(list(daily)), json.dumps(list(daily.values()))),
    )
    return json.dumps(astuple(fit_growth(series))) if daily else None


def load_curve(db: Database, kind: str, name: str) -> dict[int, float]:
    query = "SELECT days, kg FROM curves WHERE kind = ? AND name = ?"
    row = db.execute(query, (kind, name)).fetchone()
    return dict(zip(*map(json.loads, row), strict=True)) if row else {}


def load_growth(stored: str | None) -> Growth | None:
    return Growth(*json.loads(stored)) if stored else None


def judge_growth(db: Database, pen: str, animal_id: str, series: Series, day: int) -> None:
    for kind, find in ((signs.STALLED, signs.stalls), (signs.LOSS, signs.losses)):
        store_alerts(db, pen, animal_id, kind, find(series) if len(series) else [], day)
