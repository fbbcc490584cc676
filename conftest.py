"""Keeps every test, and every node that one starts, away from the user's own herd database."""

import pytest


@pytest.fixture(autouse=True)
def scratch_data_home(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
