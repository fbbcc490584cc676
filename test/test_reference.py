import runpy
from pathlib import Path

from pig_weight_ros.models.folder import SHIPPED
from pig_weight_ros.settings import Settings, read_params_file

ROOT = Path(__file__).parents[1]


def test_the_configuration_and_the_reference_page_are_up_to_date():
    for path, text in runpy.run_path(ROOT / "scripts/write_reference.py")["files"]().items():
        assert path.read_text() == text, "run: make reference"
    assert Settings.from_values(read_params_file(ROOT / "config/pig_weight.yaml")) == Settings()


def test_the_shipped_model_is_under_ten_megabytes():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 10_000_000
