import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from pig_weight_ros.startup import use_one_thread

use_one_thread()
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """Other people's real frames and tables, which are not part of this repository."""
    folder = Path(os.environ.get("PIG_WEIGHT_DATA", Path(__file__).parents[2] / "shared/data"))
    if not folder.is_dir():
        pytest.skip(f"no real data in {folder}; set PIG_WEIGHT_DATA")
    return folder


@pytest.fixture
def cli(capfd):
    """Runs `pig-weight`, and returns its exit code, standard output and lines of standard error."""
    from pig_weight_ros.cli.main import main

    def run(*words):
        code = main([str(word) for word in words])
        out, err = capfd.readouterr()
        return code, out, err.splitlines()

    return run


@pytest.fixture(scope="session")
def walk_bag(tmp_path_factory):
    from support.scenes import walk

    from pig_weight_ros.recordings.bag_writer import write_bag

    path = tmp_path_factory.mktemp("walk") / "bag"
    write_bag(path, walk())
    return path
