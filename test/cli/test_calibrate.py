import json
import math
import sqlite3
from contextlib import closing
from datetime import datetime, timezone

import pytest
from support.herds import START_S, herd, write_records, write_table
from support.scenes import baseline, json_lines, pig, still, weigh

from pig_weight_ros.models.folder import Model
from pig_weight_ros.pipeline import Pipeline
from pig_weight_ros.settings import Settings
from pig_weight_ros.sim.scene import Mount

ANIMALS = herd(24)


def clock(animal, shift_s=0):
    return datetime.fromtimestamp(animal.records[0]["stamp"] + shift_s, timezone.utc).isoformat()


@pytest.fixture
def calibrate(cli, tmp_path):
    def run(header, rows, *options, animals=ANIMALS):
        records = write_records(
            tmp_path / "r.jsonl", animals, animal_id=lambda number: f"00{number}"
        )
        code, _, notes = cli(
            "calibrate",
            records,
            write_table(tmp_path / "w.csv", header, rows),
            "--out",
            tmp_path / "m",
            *options,
        )
        return (Model.load(tmp_path / "m").manifest.calibration if code == 0 else None), notes

    return run


TABLES = {
    "passage": ("passage_id,weight_kg", [(a.animal, a.scale_kg) for a in ANIMALS]),
    "tag": ("Ear tag,Weight (kg)", [(f"00{n}", a.scale_kg) for n, a in enumerate(ANIMALS)]),
    "time": ("time,weight_kg", [(clock(a, 2), a.scale_kg) for a in ANIMALS]),
    "pounds": ("passage_id,weight_lb", [(a.animal, a.scale_kg * 2.20462) for a in ANIMALS]),
    "span": (
        "start,end,total_kg",
        [(START_S - 5, START_S + 999, sum(a.scale_kg for a in ANIMALS))],
    ),
    "list": (
        "passage_id,weight_kg",
        [(" ".join(a.animal for a in ANIMALS), sum(a.scale_kg for a in ANIMALS))],
    ),
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_every_kind_of_table_finds_the_herds_offset(table, calibrate):
    calibration, notes = calibrate(*table)
    assert (calibration.animals, notes) == (24, [])
    assert math.exp(calibration.coefficients[0]) == pytest.approx(1.12, abs=0.015)


def test_rows_that_cannot_be_used_are_named_by_line(calibrate):
    rows = [(a.animal, a.scale_kg) for a in ANIMALS]
    rows[0], rows[1] = (rows[0][0], rows[0][1] * 10), (rows[1][0], "")
    calibration, notes = calibrate(
        "passage_id,weight_kg", [*rows, ("nobody", 90), (rows[2][0], 55), rows[3]]
    )
    assert calibration.animals == 21
    for line, words in (
        (2, "decimal point"),
        (3, "no weight"),
        (26, "matches"),
        (27, "different weights"),
    ):
        assert any(f"line {line}" in note and words in note for note in notes)


def test_a_time_between_two_pigs_is_not_guessed(calibrate):
    calibration, (note, error) = calibrate(
        "time,weight_kg", [(clock(ANIMALS[0], 14), 100)], "--within", 20
    )
    assert calibration is None and "line 2" in note and "no weighed passage" in error


def test_the_report_stands_alone_keeps_text_as_text_and_is_never_overwritten(cli, tmp_path):
    records = write_records(tmp_path / "r.jsonl", ANIMALS)
    table = write_table(
        tmp_path / "<b>w.csv", "passage_id,weight_kg", [*TABLES["passage"][1], ("x", 90)]
    )
    code, out, _ = cli("calibrate", records, table, "--out", tmp_path / "m")
    page = (tmp_path / "m/report.html").read_text()
    assert code == 0 and "Guess the mean" in out and "conformal" in out
    assert (
        "&lt;b&gt;w.csv" in page
        and "data:image/png" in page
        and "http" not in page.split("base64")[0]
    )
    assert "exists already" in cli("calibrate", records, table, "--out", tmp_path / "m")[2][0]


def test_a_calibration_moves_real_records_until_the_mount_moves(cli, tmp_path):
    frame, weight = baseline()
    (record,) = weigh([frame])
    (tmp_path / "r.jsonl").write_text(json.dumps(record.as_dict()))
    table = write_table(
        tmp_path / "w.csv", "passage_id,weight_kg", [(record.passage.passage_id, 1.1 * weight)]
    )
    assert cli("calibrate", tmp_path / "r.jsonl", table, "--out", tmp_path / "m")[0] == 0
    site = Model.load(tmp_path / "m")
    ((home, _),), ((moved, _),) = (
        Pipeline(Settings(), site).run([f]) for f in (frame, still([pig()], mount=Mount(2.6)))
    )
    assert home.calibrated and home.weight_kg == pytest.approx(1.09 * weight, rel=0.01)
    assert not moved.calibrated and moved.weight_kg == pytest.approx(weight, rel=0.03)


def test_evaluate_scores_every_passage_beside_baselines_and_leaves_out_fitted_animals(
    cli, tmp_path, calibrate
):
    animals = [*ANIMALS, *herd(30, seed=1)]
    records = write_records(tmp_path / "all.jsonl", animals, animal_id=lambda number: f"00{number}")
    refusal = {"passage_id": "late", "weight_kg": None, "features": {}}
    records.write_text(records.read_text() + json.dumps(refusal))
    table = write_table(
        tmp_path / "all.csv",
        "passage_id,weight_kg",
        [*((a.animal, a.scale_kg) for a in animals), ("late", 99)],
    )
    options = ("--json", "--out", tmp_path / "report.html")

    rows = {row["method"]: row for row in json_lines(cli("evaluate", records, table, *options)[1])}
    assert (rows["As recorded"]["count"], rows["As recorded"]["share_weighed"]) == (55, 54 / 55)
    assert rows["As recorded"]["bias_kg"] < -8 and rows["Guess the mean"]["r2"] < 0.05
    assert rows["Calibrated, each animal held out"]["mape"] < 0.04 and {
        "Linear",
        "Quadratic",
        "RBF",
    } < set(rows)
    assert all(
        word in (tmp_path / "report.html").read_text()
        for word in ("By weight", "By posture", "Pearson")
    )

    calibrate(*TABLES["passage"])
    _, out, (*_, note) = cli("evaluate", records, table, "--model", tmp_path / "m", *options)
    assert json_lines(out)[0]["count"] == 31 and "24 weighings are left out" in note


def test_a_herd_database_with_scale_readings_needs_no_table(cli, walk_bag, tmp_path):
    db = tmp_path / "herd.db"
    records = json_lines(cli("weigh", walk_bag, "--json", "--db", db)[1])
    with closing(sqlite3.connect(db)) as database, database:
        database.execute("UPDATE passages SET scale_kg = 1.1 * weight_kg")
    assert cli("calibrate", db, "--out", tmp_path / "m")[0] == 0
    again = json_lines(cli("weigh", walk_bag, "--json", "--model", tmp_path / "m")[1])
    assert [r["weight_kg"] for r in again] == pytest.approx(
        [1.096 * r["weight_kg"] for r in records], rel=0.005
    )


def test_a_damaged_record_is_named_by_line(cli, tmp_path):
    records = write_records(tmp_path / "r.jsonl", ANIMALS[:2])
    records.write_text(records.read_text()[:-40])
    code, _, (error,) = cli("calibrate", records, records, "--out", tmp_path / "m")
    assert code == 1 and "line 2" in error
