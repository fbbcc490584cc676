"""The other commands at a usual size and at ten times that, on simulated inputs and every core.

`train` needs the `train` extra.
"""

import csv
import json
import tempfile
from datetime import date, datetime
from importlib.util import find_spec
from pathlib import Path

from common import print_table, timed

from pig_weight_ros.herd.simulated import simulated_batch


def write_table(path, headings, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([headings, *rows])
    return path


def commands(folder, times):
    """Each is a name, what is counted and how many, and the words.

    Later ones use earlier output.
    """
    bag, dataset, db = folder / "bag", folder / "dataset", folder / "herd.db"
    yield "simulate", f"{4 * times} pigs", ("simulate", bag, "--pigs", 4 * times)
    yield "check", "that bag", ("check", bag, "--picture", folder / "check.png")

    pigs = 200 * times
    yield "dataset", f"{pigs} pigs", ("dataset", "--simulate", pigs, "--out", dataset)
    records = dataset / "records.jsonl"
    rows = [json.loads(line) for line in records.read_text().splitlines()]
    weights = [(row["passage_id"], row["scale_kg"]) for row in rows]
    table = write_table(folder / "scale.csv", ("passage_id", "weight_kg"), weights)
    yield "calibrate", "those pigs", ("calibrate", records, table, "--out", folder / "site")
    yield "evaluate", "those pigs", ("evaluate", records, table, "--out", folder / "report.html")
    if find_spec("timm"):
        yield "train weight", "those pigs", ("train", "weight", dataset, "--out", folder / "net")

    batch = simulated_batch(date.today(), pens=5 * times, pigs=50, days=100, visits=4)
    visits = [
        (w.animal_id, w.pen, f"{datetime.fromtimestamp(w.stamp):%Y-%m-%d %H:%M:%S}", w.weight_kg)
        for w in batch
    ]
    table = write_table(folder / "visits.csv", ("tag", "pen", "time", "weight_kg"), visits)
    yield "herd import", f"{len(visits):,} rows", ("herd", "import", table, "--db", db)
    for action in ("growth", "growth --daily --json", "export"):
        yield f"herd {action}", "those rows", ("herd", *action.split(), "--db", db)


if __name__ == "__main__":
    results = {}
    for times in (1, 10):
        with tempfile.TemporaryDirectory() as scratch:
            for name, size, words in commands(Path(scratch), times):
                seconds, megabytes = timed(*words)
                results.setdefault(name, []).extend((size, f"{seconds:.1f}", f"{megabytes:.0f}"))
    columns = ("Usual size", "Seconds", "MB", "Ten times", "Seconds", "MB")
    print_table(("Simulated", *columns), [(name, *cells) for name, cells in results.items()])
