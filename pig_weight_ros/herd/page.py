"""The manager's page: one HTML document, with no script and nothing to fetch."""

import time
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, StrictUndefined, Template

from pig_weight_ros.herd import charts
from pig_weight_ros.herd.alerts import list_alerts
from pig_weight_ros.herd.animals import load_curve
from pig_weight_ros.herd.database import Database, day_of, iso_day
from pig_weight_ros.herd.report import Report
from pig_weight_ros.settings import HerdSettings
from pig_weight_ros.tables import KG_PER

_MOST_ROWS, _MOST_PEN_LINES, _MOST_ANIMAL_LINES = 500, 6, 40
_NONE = "\N{EN DASH}"


def render_page(
    db: Database, settings: HerdSettings, unit: str, pen: str | None, animal: str | None
) -> str:
    report = Report(db, settings, pen)
    per_unit, today = KG_PER[unit], day_of(time.time(), settings.zone)
    window = settings.ship_min_kg / per_unit, settings.ship_max_kg / per_unit
    pens = [row for row in report.pens if row["present"]]
    weights = [kg / per_unit for kg in _weights(db, report, pens)]
    lines = [
        (name, style, {day: kg / per_unit for day, kg in load_curve(db, kind, name).items()})
        for kind, name, style in _lines(report, pens, pen, animal)
    ]
    shown = {row["pen"] for row in pens}

    def link(**changes: str | None) -> str:
        query = {"unit": unit, "pen": pen, "animal": animal} | changes
        return "?" + urlencode({name: value for name, value in query.items() if value})

    def mass(kg: float | None, digits: int = 1) -> str:
        return _NONE if kg is None else f"{kg / per_unit:.{digits}f}"

    return _template().render(
        report=report,
        settings=settings,
        pens=pens,
        pen=pen,
        animal=animal,
        unit=unit,
        link=link,
        mass=mass,
        short=lambda day: f"{date.fromisoformat(day):%d %b}" if day else _NONE,
        most=_MOST_ROWS,
        today=_count(db, pen, today),
        last=_count(db, pen, report.day) if report.day and report.day != today else None,
        as_of=report.day and iso_day(report.day),
        mean=sum(weights) / len(weights) if weights else None,
        alerts=[alert for alert in list_alerts(db) if alert["pen"] in shown],
        histogram=charts.histogram(weights, window) if weights else None,
        curves=charts.curves(lines, window) if any(line for *_, line in lines) else None,
    )


@cache
def _template() -> Template:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return environment.from_string(Path(__file__).with_name("page.html").read_text("utf-8"))


def _count(db: Database, pen: str | None, day: int) -> Any:
    return db.execute(
        """SELECT coalesce(sum(passages), 0) AS passages, coalesce(sum(weighed), 0) AS weighed
           FROM pen_days WHERE day = ? AND pen = coalesce(?, pen)""",
        (day, pen),
    ).fetchone()


def _weights(db: Database, report: Report, pens: list[dict[str, Any]]) -> list[float]:
    """One for each tagged animal. An untagged pen gives its last day's passages, thinned to the
    size of a tagged pen beside it so that it does not swamp the others."""
    sizes = {row["pen"]: row["animals"] for row in pens if row["animals"]}
    weights = [a["weight_kg"] for a in report.animals if a["present"] and a["pen"] in sizes]
    for row in (row for row in pens if not row["animals"]):
        own = db.execute(
            """SELECT weight_kg FROM passages WHERE pen = ? AND flag = '' AND weight_kg > 0
               AND day = ? ORDER BY weight_kg""",
            (row["pen"], max(load_curve(db, "pen", row["pen"]))),
        ).fetchall()
        step = max(len(own) // max(sizes.values()), 1) if sizes else 1
        weights += [kg for (kg,) in own[step // 2 :: step]]
    return weights


def _lines(
    report: Report, pens: list[dict[str, Any]], pen: str | None, animal: str | None
) -> list[tuple[str, str, str]]:
    if pen is None:
        heaviest = sorted(pens, key=lambda row: -row["weight_kg"])[:_MOST_PEN_LINES]
        return [("pen", row["pen"], f"c{number}") for number, row in enumerate(heaviest)]
    present = [row["animal_id"] for row in report.animals if row["present"]]
    lines = [("animal", name, "faint") for name in present[:_MOST_ANIMAL_LINES]]
    return [*lines, ("pen", pen, "c0"), *([("animal", animal, "c1")] if animal else [])]
