"""The herd figures of docs/herd.md: `real` on the real tables, `million` on a simulated herd."""

import csv
import json
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections import Counter, defaultdict
from datetime import date
from pathlib import Path

from common import print_table, real_data

import numpy as np
from scipy.stats import theilslopes

from pig_weight_ros.herd import signs
from pig_weight_ros.herd.cleaning import animal_outliers, medians_by
from pig_weight_ros.herd.database import writing
from pig_weight_ros.herd.growth import fit_growth
from pig_weight_ros.herd.importing import store_weights
from pig_weight_ros.herd.series import Series
from pig_weight_ros.herd.simulated import simulated_batch
from pig_weight_ros.herd.summaries import refresh
from pig_weight_ros.settings import HerdSettings


def herd(*words):
    command = ["pig-weight", "herd", *map(str, words), "--json"]
    return [json.loads(line) for line in subprocess.check_output(command).splitlines()]


def weights_by_animal(name, animal, day, kg):
    points = defaultdict(list)
    with (real_data() / "tables" / name).open() as file:
        for row in csv.DictReader(file):
            if row[animal] and kg(row) > 0:
                points[row[animal]].append((day(row), kg(row)))
    return {a: tuple(map(np.array, zip(*p, strict=True))) for a, p in points.items()}


def series_of(day, kg):
    kept = ~animal_outliers(day, kg)
    days, medians = medians_by(day[kept], kg[kept])
    return Series(days, medians, np.zeros(len(days), int)).current()


def first_stall(day, kg, since):
    """As a barn would learn of it: each day is judged on the weights up to that day."""
    for today in range(since, since + 29):
        series = series_of(day[day <= today], kg[day <= today])
        if any(spell.cleared_day is None for spell in signs.stalls(series)):
            return today - since
    return np.inf


def feeder(folder):
    db = folder / "feeder.db"
    (imported,) = herd("import", real_data() / "tables/feeder_visits.csv", "--db", db)
    animals = weights_by_animal(
        "feeder_visits.csv",
        "animal_number",
        lambda row: date.fromisoformat(row["visit_time"][:10]).toordinal(),
        lambda row: float(row["weight"]) / 1000,
    )
    errors, delays = [], []
    for row in herd("growth", "--db", db):
        day, kg = animals[row["animal_id"]]
        days, medians = medians_by(day, kg)
        if len(days) < 14:
            continue
        errors.append(abs(row["gain_kg_per_day"] / theilslopes(medians, days)[0] - 1))
        trend = np.polynomial.Polynomial.fit(days, medians, 3)
        for start in days[0] + np.array([35, 49, 63]):
            halved = kg - np.maximum(trend(day) - trend(start), 0) * (day > start) / 2
            if days[-1] >= start + 28 and first_stall(day, kg, start) > 0:
                delays.append(first_stall(day, halved, start))
    animal_days = sum(len(set(day)) for day, _ in animals.values())
    alerts = Counter(alert["kind"] for alert in herd("alerts", "--all", "--db", db))
    live = Counter()
    for day, kg in animals.values():
        before = set()
        for today in np.unique(day):
            series = series_of(day[day <= today], kg[day <= today])
            spells = signs.stalls(series) + signs.losses(series)
            now = {spell.kind for spell in spells if spell.cleared_day is None}
            live.update(now - before)
            before = now
    found = np.array(delays)[np.isfinite(delays)]
    return [
        ("feeder: import", imported),
        (
            f"feeder: gain against Theil-Sen, {len(errors)} animals",
            f"median {np.median(errors):.1%}, worst {max(errors):.1%}",
        ),
        ("feeder: alerts after one import", dict(alerts)),
        (f"feeder: alerts day by day, {animal_days} animal-days", dict(live)),
        ("feeder: those per 100 animal-days", f"{100 * live.total() / animal_days:.2f}"),
        ("feeder: halvings flagged within 28 days", f"{len(found)} of {len(delays)}"),
        (
            "feeder: days to flag them",
            "median {:.0f}, 90% within {:.0f}".format(*np.quantile(found, [0.5, 0.9])),
        ),
        forecasts("feeder", {a: medians_by(*points) for a, points in animals.items()}, 7),
    ]


def forecasts(name, animals, step):
    errors = []
    for day, kg in animals.values():
        for last in range(0, len(day), step):
            if day[last] - day[0] >= 21 and day[last] + 28 in day:
                known, recent = day <= day[last], (day <= day[last]) & (day >= day[last] - 21)
                target = day[last] + 28
                guesses = [fit_growth(series_of(day[known], kg[known])).weight_on(target)]
                guesses += [
                    np.polyval(np.polyfit(day[k], kg[k], 1), target) for k in (known, recent)
                ]
                errors.append(np.abs(np.array(guesses) - kg[day == target]))
    return (
        f"{name}: MAE of {len(errors)} forecasts, 28 days ahead",
        "{:.2f} kg; line through all {:.2f}, last 3 weeks {:.2f}".format(*np.mean(errors, axis=0)),
    )


def real(folder):
    dietox = weights_by_animal(
        "dietox.csv", "Pig", lambda row: 7 * int(row["Time"]), lambda row: float(row["Weight"])
    )
    print_table(("Real data", "Result"), [*feeder(folder), forecasts("dietox", dietox, 1)])


def million(folder):
    db, rows = folder / "million.db", []
    weights = list(simulated_batch(date.today(), pens=50, pigs=50, days=100, visits=4))
    start = time.perf_counter()
    with writing(db) as connection:
        store_weights(connection, weights)
        refresh(connection, HerdSettings())
    rows.append((f"store and summarise {len(weights):,}", f"{time.perf_counter() - start:.1f}"))
    del weights
    today, table = date.today(), folder / "weights.csv"
    table.write_text(f"tag,pen,date,kg\n999000000010003,Simulated 1,{today},120\n")
    commands = ["growth", "growth --json", "growth --daily --json", "pens", "shipping", "alerts"]
    commands += [f"import {table}", f"export --since {today}", "export", "export --format icar"]
    for words in commands:
        start = time.perf_counter()
        command = ["pig-weight", "herd", *words.split(), "--db", db]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        rows.append((words.replace(str(table), "(one row)"), f"{time.perf_counter() - start:.2f}"))
    command = ["pig-weight", "herd", "serve", "--port", "0", "--db", db]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            for query in ("", "?pen=Simulated+1"):
                start = time.perf_counter()
                urllib.request.urlopen(address + query).read()
                rows.append((f"page /{query}", f"{time.perf_counter() - start:.2f}"))
        finally:
            server.terminate()
    print_table(("Simulated herd", "Seconds"), rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"real": real, "million": million}[sys.argv[1] if sys.argv[1:] else "real"](Path(scratch))
