import csv
import io
import json

import pytest
from support.herd import HOSTILE, column, on_day, record, store


def test_zeros_blanks_and_outliers_are_imported_and_flagged(db, herd, table):
    weights = [50, 51, 0, 53, 540, 55, "", 57, -3, 59, 60, 61]
    path = table([("007", "A", on_day(day), kg) for day, kg in enumerate(weights)])
    flagged = {"blank": 1, "impossible": 1, "outlier": 1, "zero": 1}
    assert herd("import", path) == [{"rows": 12, "added": 12, "flagged": flagged}]
    assert herd("import", path) == [{"rows": 12, "added": 0, "flagged": flagged}]
    (pig,) = herd("growth")
    assert (pig["animal_id"], pig["weight_kg"], pig["gain_kg_per_day"]) == ("007", 61, 1)


@pytest.mark.parametrize(
    "row", [("2", "A", on_day(1), "8o"), ("2", "A", "", 80), ("2" * 201, "A", on_day(1), 80)]
)
def test_one_bad_row_stops_the_whole_import(cli, db, table, row):
    store(db, [record(0)])
    code, out, (line,) = cli("herd", "import", table([("1", "A", on_day(0), 80), row]), "--db", db)
    assert (code, out) == (1, "") and "line 3" in line
    assert len(column(db, "id")) == 1


def test_odd_columns_can_be_named_and_a_wrong_unit_mended(cli, db, herd, table):
    path = table(2 * [("Sam", on_day(0), 200)], ("who", "when", "how heavy"))
    code, _, (line,) = cli("herd", "import", path, "--db", db)
    assert code == 1 and "--weight-column" in line and "'how heavy'" in line
    names = ["--weight-column", "How heavy", "--animal-column", "who", "--time-column", "when"]
    herd("import", path, *names)
    herd("import", path, *names, "--unit", "lb")
    assert column(db, "weight_kg") == pytest.approx([90.718] * 2, abs=0.001)
    assert herd("growth")[0]["weight_kg"] == 90.72


def test_names_stay_text_in_every_output_and_come_back_unchanged(cli, db, herd, table, tmp_path):
    herd("import", table([(name, name, on_day(0), 80) for name in HOSTILE]))
    for name in HOSTILE:
        assert [(pig["animal_id"], pig["pen"]) for pig in herd("growth", "--pen", name)] == [
            (name, name)
        ]
        assert name in cli("herd", "pens", "--db", db)[1]
    rows = list(csv.DictReader(io.StringIO(cli("herd", "export", "--db", db)[1])))
    assert [row["pen"] for row in rows] == ["'=cmd()", *HOSTILE[1:]]
    events = json.loads(cli("herd", "export", "--db", db, "--format", "icar")[1])["member"]
    assert [event["contemporaryGroup"] for event in events] == HOSTILE

    cli("herd", "export", "--db", db, "--out", tmp_path / "out.csv")
    assert herd("import", tmp_path / "out.csv")[0]["added"] == 0
    cli("herd", "import", tmp_path / "out.csv", "--db", tmp_path / "copy.db")
    assert column(tmp_path / "copy.db", "pen", "passages ORDER BY id") == HOSTILE


def test_icar_says_imaged_for_the_camera_and_groups_the_untagged(cli, db, herd, table):
    store(db, [record(0, 80), (0, "982000001088420"), record(60, 70), record(120, None)])
    herd("import", table([("7", "A", f"{on_day(1)}T10:00:00+02:00", 75)]))
    tagged, untagged, scale = json.loads(cli("herd", "export", "--db", db, "--format", "icar")[1])[
        "member"
    ]
    assert tagged["animal"] == {"id": "982000001088420", "scheme": "std.iso.11785"}
    assert tagged["weight"] == {"measurement": 80, "units": "KGM", "method": "Imaged"}
    assert (untagged["resourceType"], untagged["method"]) == (
        "icarGroupWeightEventResource",
        "Imaged",
    )
    assert untagged["animalWeights"] == [{"weight": 70}]
    assert (scale["weight"]["method"], scale["eventDateTime"]) == (
        "LoadCell",
        f"{on_day(1)}T08:00:00Z",
    )


def test_an_export_can_be_narrowed_and_never_overwrites_the_database(cli, db):
    store(db, [record(0, 80), record(86400, 100), record(86460, None)])
    out = cli("herd", "export", "--db", db, "--since", on_day(1), "--unit", "lb")[1]
    rows = [(row["weight_lb"], row["reason"]) for row in csv.DictReader(io.StringIO(out))]
    assert rows == [("220.46", ""), ("", "bent")]
    assert cli("herd", "export", "--db", db, "--out", db)[0] == 1
    assert len(column(db, "id")) == 3
