import json
import re
from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.scenes import LENS, pig, still, weigh, write_calibration

from pig_weight_ros.commissioning import largest_pig_kg
from pig_weight_ros.sim.scene import Mount


@pytest.fixture
def check(cli, tmp_path):
    def run(frame):
        cv2.imwrite(str(tmp_path / "depth.png"), frame.depth_mm)
        lens, picture = write_calibration(tmp_path / "lens.yaml"), tmp_path / "check.png"
        code, out, _ = cli(
            "check", tmp_path / "depth.png", "--camera-info", lens, "--picture", picture, "--json"
        )
        assert code == 0 and cv2.imread(str(picture)).shape == (480, 640, 3)
        result = json.loads(out)
        return result["passed"], {finding["name"]: finding for finding in result["findings"]}

    return run


def test_a_good_mount_passes_with_its_measures(check):
    passed, found = check(still([pig()], mount=Mount(2.6, tilt_rad=np.radians(8))))
    assert passed
    assert found["camera_height"]["value"] == pytest.approx(2.6, abs=0.01)
    assert found["tilt"]["value"] == pytest.approx(8, abs=0.3)
    assert 1 < found["floor_noise"]["value"] < 12 and found["depth_fill"]["value"] > 90


@pytest.mark.parametrize(
    ("mount", "scale", "name", "advice"),
    [
        (Mount(2.4, tilt_rad=0.45), 1, "tilt", "straight down"),
        (Mount(1.7), 1, "largest_pig_along_long_side", "raise"),
        (Mount(2.4), 4, "floor", "unit"),
        (Mount(2.4), 0.1, "floor", "unit"),
        (Mount(2.4), 0, "depth_fill", "lens"),
    ],
)
def test_a_bad_mount_fails_with_advice(mount, scale, name, advice, check):
    frame = still([], mount=mount)
    passed, found = check(replace(frame, depth_mm=(frame.depth_mm * scale).astype(np.uint16)))
    assert not passed and advice in found[name]["advice"]


def test_the_largest_pig_that_is_said_to_fit_is_weighed():
    mount = Mount(2.1)
    (record,) = weigh([still([pig(largest_pig_kg(LENS, mount.floor, 0), x=-0.1)], mount=mount)])
    assert record.weight_kg


def test_a_bag_is_checked_in_words(cli, walk_bag, tmp_path):
    code, out, _ = cli("check", walk_bag, "--picture", tmp_path / "check.png")
    assert code == 0 and re.search(r"camera height +2\.(39|40|41) m", out) and "PASS" in out
