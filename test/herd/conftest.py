import csv
import json

import pytest


@pytest.fixture
def db(tmp_path):
    return tmp_path / "herd.db"


@pytest.fixture
def herd(cli, db):
    """Runs `pig-weight herd ... --json`, which must succeed, and returns its records."""

    def run(*words):
        code, out, err = cli("herd", *words, "--db", db, "--json")
        assert code == 0, err
        return [json.loads(line) for line in out.splitlines()]

    return run


@pytest.fixture
def table(tmp_path):
    def save(rows, header=("tag", "pen", "date", "weight_kg")):
        with (tmp_path / "farm.csv").open("w", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        return tmp_path / "farm.csv"

    return save
