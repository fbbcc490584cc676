"""The herd's figures as plain records, the same for the commands and the page."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from statistics import NormalDist, fmean
from typing import Any

import numpy as np

from pig_weight_ros.herd.animals import load_growth
from pig_weight_ros.herd.database import Database, iso_day
from pig_weight_ros.herd.feed import FeedPlan
from pig_weight_ros.herd.growth import Growth
from pig_weight_ros.settings import HerdSettings
from pig_weight_ros.spread import Z_90

Fields = dict[str, Any]
_EMPTIED_AFTER_DAYS = 21  # behind the rest of the herd


class Report:
    """As of `day`, the last with a passage: old records do not turn into forecasts by waiting."""

    def __init__(self, db: Database, settings: HerdSettings, pen: str | None = None) -> None:
        self.feed = FeedPlan(settings)
        self._db, self._settings, self._pen = db, settings, pen
        self._pens = {row["pen"]: row for row in db.execute("SELECT * FROM pens ORDER BY pen")}
        shown = [row["seen_day"] for name, row in self._pens.items() if pen in (None, name)]
        self.day: int | None = max(shown, default=None)
        self.pen_names = list(self._pens)

    @cached_property
    def animals(self) -> list[Fields]:
        rows = self._db.execute(
            "SELECT * FROM animals WHERE pen = coalesce(?, pen) AND growth IS NOT NULL", [self._pen]
        )
        return [
            {
                "animal_id": row["animal_id"],
                "pen": row["pen"],
                "present": row["missed"] < self._settings.unseen_days and self._in_use(row["pen"]),
            }
            | self._growth_fields(load_growth(row["growth"]))
            for row in rows
        ]

    @cached_property
    def pens(self) -> list[Fields]:
        present = defaultdict(list)
        for animal in self.animals:
            if animal["present"]:
                present[animal["pen"]].append(animal["weight_kg"])
        return [
            self._pen_fields(row, present[name] if row["tagged"] else [])
            for name, row in self._pens.items()
            if self._pen in (None, name) and row["growth"]
        ]

    @cached_property
    def shipping(self) -> list[Fields]:
        """Animals that are in the window, over it, or in it within days; the heaviest first."""
        until = iso_day((self.day or 1) + self._settings.ship_within_days)
        due = (a for a in self.animals if a["present"] and (a["ship_date"] or "never") <= until)
        return [
            animal | {"status": self._status(animal["weight_kg"])}
            for animal in sorted(due, key=lambda animal: -animal["weight_kg"])
        ]

    def _status(self, kg: float) -> str:
        if kg < self._settings.ship_min_kg:
            return "soon"
        return "over" if kg > self._settings.ship_max_kg else "ready"

    def _in_use(self, pen: str) -> bool:
        row = self._pens.get(pen)
        return bool(row and row["seen_day"] > (self.day or 0) - _EMPTIED_AFTER_DAYS)

    def _pen_fields(self, row: Any, weights: list[float]) -> Fields:
        low, high = self._settings.ship_min_kg, self._settings.ship_max_kg
        growth = load_growth(row["growth"])
        assert growth
        mean, sd, inside = growth.weight_kg, row["sd_kg"], None
        if len(weights) > 1:
            mean, sd = fmean(weights), float(np.std(weights, ddof=1))
            inside = fmean(low <= kg <= high for kg in weights)
        elif sd:
            inside = NormalDist(mean, sd).cdf(high) - NormalDist(mean, sd).cdf(low)
        return (
            {
                "pen": row["pen"],
                "animals": len(weights) or None,
                "present": self._in_use(row["pen"]),
            }
            | self._growth_fields(replace(growth, weight_kg=round(mean, 2)))
            | {
                "sd_kg": sd and round(sd, 2),
                "share_in_window": inside and round(inside, 3),
                "calibrated": None if row["calibrated"] is None else bool(row["calibrated"]),
                "drift_share": row["drift_share"] and round(row["drift_share"], 4),
                "scale_pairs": row["pairs"] or 0,
            }
        )

    def _growth_fields(self, growth: Growth | None) -> Fields:
        assert growth
        gain, margin = growth.gain_kg_per_day, Z_90 * (growth.gain_sd or 0)
        ready = growth.day_reaching(self._settings.ship_min_kg)
        over = growth.day_reaching(self._settings.ship_max_kg)
        advice = self.feed.advice(growth.weight_kg)
        return {
            "first_date": iso_day(growth.first_day),
            "last_date": iso_day(growth.last_day),
            "days_weighed": growth.days_weighed,
            "weight_kg": growth.weight_kg,
            "gain_kg_per_day": gain,
            "gain_low_kg_per_day": None if gain is None else round(gain - margin, 4),
            "gain_high_kg_per_day": None if gain is None else round(gain + margin, 4),
            "recent_gain_kg_per_day": growth.recent_gain_kg_per_day,
            "forecast_28_days_kg": round(growth.weight_on(growth.last_day + 28), 2),
            "ship_date": ready and iso_day(ready),
            "ship_by_date": over and iso_day(over),
            "feed_kg_per_day": advice.kg_per_day,
            "diet": advice.diet,
        }
