"""One pen's passages to its daily mean and spread, its growth and its alerts."""

from collections import Counter
from typing import Any

import numpy as np

from pig_weight_ros.herd import flags, signs
from pig_weight_ros.herd.alerts import store_alerts
from pig_weight_ros.herd.animals import (
    judge_growth,
    load_growth,
    store_curve,
    store_outliers,
    weighed_by_model,
)
from pig_weight_ros.herd.cleaning import medians_by, pen_outliers
from pig_weight_ros.herd.database import Database, iso_day
from pig_weight_ros.herd.pairs import Drift, drift
from pig_weight_ros.herd.series import Series
from pig_weight_ros.settings import HerdSettings

_LEAST_FOR_SPREAD = _LEAST_PAIRS = 8
_GONE_AFTER = 7  # further weighing days, after which a missing animal's alerts end
# Pigs that vanish together, near the window's lowest weight or above it, have been shipped.
_LEAST_LOAD, _SHIPPED_SHARE = 3, 0.9


def summarise_day(db: Database, pen: str, day: int) -> None:
    """Where most weights have a tag, each animal counts once; otherwise each passage does."""
    rows = db.execute(
        """SELECT id, pen, day, model_id, animal_id, weight_kg, flag FROM passages
           WHERE pen = ? AND day = ? AND flag != ? ORDER BY stamp""",
        (pen, day, flags.UNDATED),
    ).fetchall()
    db.execute("DELETE FROM pen_days WHERE pen = ? AND day = ?", (pen, day))
    weighed, animals = weighed_by_model(rows), len({row["animal_id"] for row in rows} - {""})
    for model_id, passages in Counter(row["model_id"] for row in rows).items():
        own = weighed.get(model_id, [])
        kg = np.array([row["weight_kg"] for row in own])
        tags = np.array([row["animal_id"] for row in own], str)
        outlier, untagged = np.array([bool(row["flag"]) for row in own], bool), tags == ""
        if untagged.any():
            outlier[untagged] = pen_outliers(kg)[untagged]
            store_outliers(db, own, outlier)
        tagged = bool(2 * untagged.sum() < len(own))
        used = ~outlier & ~untagged if tagged else ~outlier
        kg = medians_by(tags[used], kg[used])[1] if tagged else kg[used]
        mean, sd = kg.mean() if len(kg) else None, kg.std(ddof=1) if len(kg) > 1 else None
        db.execute(
            "INSERT INTO pen_days VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (pen, day, model_id, passages, len(own), animals, tagged, len(kg), mean, sd),
        )


def summarise_pen(db: Database, pen: str, settings: HerdSettings, today: int | None) -> None:
    days = db.execute("SELECT * FROM pen_days WHERE pen = ? ORDER BY day", [pen]).fetchall()
    if not days:
        return
    last_day, usable = days[-1]["day"], _representative(days)
    series = Series.of((row["day"], row["model_id"], row["mean_kg"]) for row in usable).current()
    usable = usable[len(usable) - len(series) :]
    tagged = bool(usable and usable[-1]["tagged"])
    spreads = [row["sd_kg"] for row in usable if row["sd_kg"] and row["day"] > series.day[-1] - 3]
    camera = db.execute(
        """SELECT model_id, calibrated FROM passages WHERE pen = ? AND day > ? AND model_id != ''
           ORDER BY day DESC, id DESC LIMIT 1""",
        (pen, last_day - 30),
    ).fetchone()
    off = drift(db, pen, camera["model_id"], last_day) if camera else None
    db.execute(
        "INSERT OR REPLACE INTO pens VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(pen, last_day, tagged, float(np.median(spreads)) if spreads else None),
            *(camera and camera["calibrated"], off and off.share, off and off.pairs),
            store_curve(db, "pen", pen, series),
        ),
    )
    # Tagged pigs have alerts of their own, which shipping the heaviest cannot set off.
    judge_growth(db, pen, "", series[:0] if tagged else series[series.day != today], last_day)
    _judge_spread(db, pen, [row for row in usable if row["day"] != today], last_day)
    store_alerts(db, pen, "", signs.DRIFT, _drifted(off, settings, last_day), last_day)
    _judge_presence(db, pen, [row for row in days if row["day"] != today], settings)


def _representative(days: list[Any]) -> list[Any]:
    """Leaves out days on which only a few of the pigs were weighed."""
    weighed = [row for row in days if row["count"]]
    counts = np.array([row["count"] for row in weighed])
    return [
        row
        for i, row in enumerate(weighed)
        if 3 * counts[i] >= np.median(counts[max(i - 7, 0) : i + 1])
    ]


def _judge_spread(db: Database, pen: str, days: list[Any], last_day: int) -> None:
    rows = [row for row in days if row["count"] >= _LEAST_FOR_SPREAD]
    day, sd, mean, count = (
        np.array([row[name] for row in rows]) for name in ("day", "sd_kg", "mean_kg", "count")
    )
    store_alerts(db, pen, "", signs.WIDENING, signs.widenings(day, sd / mean, count), last_day)


def _drifted(off: Drift | None, settings: HerdSettings, day: int) -> list[signs.Spell]:
    if (
        not off
        or off.pairs < _LEAST_PAIRS
        or abs(off.share) < max(settings.drift_share, 2 * off.sd)
    ):
        return []
    text = (
        f"The camera reads {abs(off.share):.1%} {'heavy' if off.share > 0 else 'light'} against "
        f"{off.pairs} scale weights. Check the mount and the scale, then calibrate."
    )
    return [signs.Spell(signs.DRIFT, day, None, text)]


def _judge_presence(db: Database, pen: str, days: list[Any], settings: HerdSettings) -> None:
    """Only days on which the pen was weighed count, so a dead reader makes no animal missing."""
    seen = {row["day"]: row["animals"] for row in days if row["animals"]}
    counts = list(seen.values())
    sessions = np.array(
        [day for i, day in enumerate(seen) if 2 * counts[i] >= max(counts[max(i - 7, 0) : i + 1])]
    )
    limit = settings.unseen_days
    query = "SELECT animal_id, seen_day, growth FROM animals WHERE pen = ? AND missed < ?"
    animals = db.execute(query, (pen, limit + _GONE_AFTER)).fetchall()
    left_on = Counter(row["seen_day"] for row in animals)
    for animal_id, seen_day, stored in animals:
        missed, growth = sessions[sessions > seen_day].tolist(), load_growth(stored)
        heavy = growth and growth.weight_kg >= _SHIPPED_SHARE * settings.ship_min_kg
        sold = heavy and left_on[seen_day] >= _LEAST_LOAD
        spells = []
        if len(missed) >= limit and not sold:
            text = f"Not seen since {iso_day(seen_day)}. Check the pig and its tag."
            spells = [signs.Spell(signs.NOT_SEEN, missed[limit - 1], None, text)]
        store_alerts(db, pen, animal_id, signs.NOT_SEEN, spells, seen_day)
        db.execute("UPDATE animals SET missed = ? WHERE animal_id = ?", (len(missed), animal_id))
        if len(missed) >= limit + (0 if sold else _GONE_AFTER):
            db.execute(
                "UPDATE alerts SET cleared_day = ? WHERE animal_id = ? AND cleared_day IS NULL",
                (missed[: limit + _GONE_AFTER][-1], animal_id),
            )
