import json
import sqlite3
from contextlib import closing
from itertools import permutations

import pytest
from support.herd import DAY, column, on_day, record, store

from pig_weight_ros.herd import paired_weights


def test_a_repeated_message_adds_nothing_and_a_refusal_is_kept(db):
    store(db, [record(0), record(9, None), record(0), record(9, None)])
    assert column(db, "reason") == ["", "bent"]
    assert [json.loads(text) for text in column(db, "record", "estimates")] == [
        record(0),
        record(9, None),
    ]


@pytest.mark.parametrize("shift_s", [0, 0.4], ids=["the same ids", "seen a few frames later"])
def test_a_new_model_adds_estimates_and_no_pigs(db, shift_s):
    store(db, [record(0, 80), record(1.5, 60)])
    store(db, 2 * [record(shift_s, 84, "m2"), record(1.5 + shift_s, 63, "m2")])
    assert column(db, "weight_kg") == [84, 63]
    assert column(db, "model_id", "estimates ORDER BY id") == ["m1", "m1", "m2", "m2"]


def test_another_recording_on_the_same_clock_is_other_pigs(db):
    store(db, [record(0, source="a.bag"), record(0.1, model="m2", source="b.bag")])
    assert len(column(db, "id")) == 2


def test_weighing_a_bag_twice_records_it_once(cli, walk_bag, db):
    for _ in range(2):
        code, out, _ = cli("weigh", walk_bag, "--json", "--db", db, "--set", "herd.pen=7")
        assert code == 0 and out
        assert list(map(json.loads, column(db, "record", "estimates ORDER BY id"))) == list(
            map(json.loads, out.splitlines())
        )
    assert column(db, "pen", "pens") == ["7"]


@pytest.mark.parametrize(
    ("events", "animals"),
    [
        ([record(0), (0.5, "007"), (0.9, "007"), record(3), (3.1, "008")], ["007", "008"]),
        ([record(0), (0.5, "007"), (-0.5, "008")], [""]),
        ([record(0), (0.5, "007"), record(1.2, None)], ["", ""]),
        ([record(0), (4, "007")], [""]),
    ],
    ids=["clear", "two tags", "two pigs", "too late"],
)
def test_only_a_clear_tag_is_assigned_in_any_order_of_arrival(tmp_path, events, animals):
    for number, order in enumerate(list(permutations(events))[:: 7 if len(events) > 3 else 1]):
        path = tmp_path / f"{number}.db"
        store(path, order)
        assert column(path, "animal_id") == animals
        assert column(path, "animal_id", "animals") == list(filter(None, animals))


def test_a_tag_that_turns_out_doubtful_is_taken_back(db, herd):
    store(db, [record(0), (0.5, "007")])
    store(db, [(0.7, "008")])
    assert herd("growth") == []


def test_pairs_come_from_the_scale_or_from_that_days_table(db, herd, table):
    store(db, [record(0), (1, 82.5), record(60), (59, 70.0), (61, 90.0), record(120), (120, "007")])
    store(db, [record(200, None), (200, 75.0), record(DAY), (DAY, "007"), record(0, 85, "m2")])
    herd("import", table([("007", "aisle", on_day(0), 79)]))
    first, second = paired_weights(db, "m1")
    assert first == record(0) | {"scale_kg": 82.5, "animal_id": None, "pen": "aisle"}
    assert (second["scale_kg"], second["animal_id"]) == (79, "007")
    assert [pair["weight_kg"] for pair in paired_weights(db)] == [85, 80]


@pytest.mark.parametrize(
    ("change", "words"),
    [("PRAGMA user_version = 2", "format 2"), ("PRAGMA application_id = 0", "another program")],
)
def test_a_newer_or_foreign_database_is_refused_untouched(cli, db, table, change, words):
    store(db, [record(0)])
    with closing(sqlite3.connect(db)) as other:
        other.execute(change)
    before = db.read_bytes()
    for action in (["growth"], ["import", table([("1", "A", on_day(0), 80)])]):
        code, out, (line,) = cli("herd", *action, "--db", db)
        assert (code, out) == (1, "") and words in line
    assert db.read_bytes() == before


def test_reading_makes_no_database(cli, db):
    code, _, (line,) = cli("herd", "growth", "--db", db)
    assert code == 1 and "no herd records" in line and not db.exists()
