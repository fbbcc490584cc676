"""Real frames. `benchmarks/real_frames.py` prints the figures behind these checks."""

import cv2
import numpy as np
import pytest
from support.scenes import json_lines

from pig_weight_ros.camera.decoding import Decoder
from pig_weight_ros.recordings.bag_messages import deserialize
from pig_weight_ros.recordings.storage import read_storage


@pytest.fixture
def weigh_real(cli, data):
    def run(folder, inputs, *options):
        camera = data / folder / "camera.yaml"
        code, out, _ = cli(
            "weigh", data / folder / inputs, "--camera-info", camera, "--json", *options
        )
        assert code == 0
        return json_lines(out)

    return run


def test_crate_stills_give_one_weight_with_the_head_on_the_right(weigh_real, data):
    weighed = [record for record in weigh_real("crate", "depth") if record["weight_kg"]]
    assert len({record["source"] for record in weighed}) == len(weighed)
    assert len(weighed) >= 0.9 * len(list((data / "crate/depth").iterdir()))
    for record in weighed:
        assert record["keypoints_px"][0][0] > record["keypoints_px"][-1][0]
        assert 0.2 < record["features"]["hip_width_m"] < 0.36


def test_the_sorter_pig_is_outlined_and_its_scale_weight_is_in_the_interval(
    weigh_real, data, tmp_path
):
    records = weigh_real("sorter", "depth", "--color", data / "sorter/color", "--masks", tmp_path)
    assert [record["low_kg"] < 99.1 < record["high_kg"] for record in records] == [True, True]
    for path in (data / "sorter/mask").iterdir():
        theirs, ours = (cv2.imread(str(p), 0) > 0 for p in (path, tmp_path / path.name))
        assert (theirs & ours).sum() / (theirs | ours).sum() >= 0.92


def test_the_pen_pig_is_found(weigh_real):
    (record,) = weigh_real("pen", "depth_m.csv")
    assert np.array(record["keypoints_px"][2]) == pytest.approx((500, 270), abs=35)


def test_the_lying_sow_and_the_office_get_no_weight(weigh_real, cli, data):
    assert not any(record["weight_kg"] for record in weigh_real("lying_sow", "depth_mm.txt"))
    assert cli("weigh", data / "bags/realsense_viewer.bag", "--json")[:2] == (0, "")


def test_a_cloud_of_the_pig_alone_gets_features_and_says_what_a_weight_needs(cli, data, weigh_real):
    cloud = data / "sorter/pig_only_frame0000.ply"
    (alone,) = json_lines(cli("weigh", cloud, "--json")[1])
    (whole,) = weigh_real("sorter", "depth/frame0000.png")
    assert (alone["reason"], alone["weight_kg"]) == ("no_floor", None)
    assert "height_m" not in alone["features"]
    assert alone["features"]["hip_width_m"] == pytest.approx(
        whole["features"]["hip_width_m"], rel=0.06
    )


def test_one_real_frame_decodes_to_the_same_pixels_from_every_transport(data):
    def first(name, word):
        return deserialize(
            next(s for s in read_storage(data / f"bags/ros1_{name}.bag") if word in s.topic)
        )

    raw = first("raw", "depth")
    for name in ("raw", "compressed", "compressedDepth"):
        np.testing.assert_array_equal(
            Decoder().depth(first(name, "depth")), raw.data.view("<u2").reshape(240, 424)
        )
    rgb = first("raw", "hand_color").data.reshape(480, 640, 3)
    np.testing.assert_array_equal(Decoder().color(first("raw", "hand_color")), rgb[..., ::-1])
    assert (
        cv2.absdiff(
            Decoder().color(first("compressed", "hand_color")), rgb[..., ::-1].copy()
        ).mean()
        < 7
    )
