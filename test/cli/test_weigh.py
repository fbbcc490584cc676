import shutil
import subprocess
import sys

import cv2
import numpy as np
import onnxruntime
import pytest
from support.scenes import (
    baseline,
    json_lines,
    pig,
    still,
    view_of,
    walk,
    walk_weights,
    write_calibration,
)

from pig_weight_ros import cores
from pig_weight_ros.models.folder import SHIPPED
from pig_weight_ros.models.network import CPU


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "depth").mkdir()
    cv2.imwrite(str(tmp_path / "depth/[b]pig.png"), baseline()[0].depth_mm)
    return tmp_path / "depth"


@pytest.fixture
def lens(tmp_path):
    return "--camera-info", write_calibration(tmp_path / "lens.yaml")


def test_a_record_has_the_documented_fields_and_the_same_id_every_time(cli, folder, lens):
    code, out, errors = cli("weigh", folder, *lens, "--json")
    (record,) = json_lines(out)
    assert (code, errors) == (0, [])
    assert out == cli("weigh", folder, *lens, "--json")[1]
    expected = {
        "status": "weighed",
        "reason": "",
        "calibrated": False,
        "direction": 0,
        "frames_used": 1,
    }
    assert record.items() >= (expected | {"weight_kg": baseline()[1]}).items()
    assert (
        record["low_kg"] < record["weight_kg"] < record["high_kg"] and 0 < record["confidence"] < 1
    )
    assert np.shape(record["keypoints_px"]) == (5, 2) and len(record["features"]) >= 9
    assert record["source"].endswith("pig.png") and record["model_id"].startswith("prior-")


def test_the_table_keeps_a_files_name_as_text(cli, folder, lens):
    out = cli("weigh", folder, *lens)[1]
    assert "[b]pig.png" in out and f"{baseline()[1]:.1f}" in out and "1 of 1 weighed" in out


def test_masks_number_the_pigs_and_an_empty_scene_gets_an_empty_one(cli, folder, lens, tmp_path):
    pigs = [pig(y=0.25), pig(60, y=-0.2)]
    cv2.imwrite(str(folder / "two.png"), still(pigs).depth_mm)
    cv2.imwrite(str(folder / "empty.png"), still([]).depth_mm)
    code, _, (note,) = cli(
        "weigh", folder, *lens, "--masks", tmp_path / "m", "--annotate", tmp_path / "a"
    )
    assert code == 0 and "empty.png: no pig found" in note
    assert not cv2.imread(str(tmp_path / "m/empty.png"), -1).any()
    mask, owner = cv2.imread(str(tmp_path / "m/two.png"), -1), view_of(pigs).owner
    for index in (0, 1):
        assert (
            max(
                ((mask == n) & (owner == index)).sum() / ((mask == n) | (owner == index)).sum()
                for n in (1, 2)
            )
            > 0.94
        )
    assert cv2.imread(str(tmp_path / "a/two.png")).shape == (480, 640, 3)


def test_masks_never_overwrite_the_inputs_or_each_other(cli, folder, lens, tmp_path):
    code, _, (error,) = cli("weigh", folder, *lens, "--masks", folder)
    assert code == 1 and "overwrite" in error
    twin = shutil.copytree(folder, tmp_path / "twin")
    records = json_lines(cli("weigh", folder, twin, *lens, "--json", "--masks", tmp_path / "m")[1])
    assert len(list((tmp_path / "m").iterdir())) == len({r["passage_id"] for r in records}) == 2


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("broken.png", b"\x89PNG\r\n\x1a\n junk", "not a readable picture"),
        (
            "half.png",
            cv2.imencode(".png", np.eye(99, dtype=np.uint16))[1].tobytes()[:-60],
            "cut short",
        ),
        ("empty.tif", b"", "not a readable picture"),
        ("grey.png", cv2.imencode(".png", np.ones((480, 640), np.uint8))[1].tobytes(), "8-bit"),
        (
            "jet.jpg",
            cv2.imencode(".jpg", np.ones((480, 640, 3), np.uint8))[1].tobytes(),
            "colour-mapped",
        ),
        ("small.png", cv2.imencode(".png", np.ones((48, 64), np.uint16))[1].tobytes(), "64x48"),
        ("junk.npy", b"junk", "NumPy"),
        ("junk.ply", b"junk", "PLY"),
        ("junk.mcap", b"junk", "not a readable bag"),
        ("junk.db3", b"junk" * 99, "not a readable bag"),
        ("junk.bag", b"junk", "not a readable bag"),
        ("notes.docx", b"junk", "give a bag"),
        ("missing.png", None, "No such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_input_gets_one_line_and_the_good_one_its_weight(
    name, content, words, cli, folder, lens, tmp_path
):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    code, out, (error,) = cli("weigh", tmp_path / name, folder, *lens, "--json")
    assert code == 1 and name in error and words in error and ";" in error
    assert [record["weight_kg"] for record in json_lines(out)] == [baseline()[1]]


def test_images_without_intrinsics_are_refused_while_a_bag_is_still_weighed(cli, folder, walk_bag):
    code, out, (error,) = cli("weigh", folder, walk_bag, "--json")
    assert code == 1 and "--camera-info" in error
    assert [record["weight_kg"] for record in json_lines(out)] == walk_weights()


def test_fps_makes_files_one_recording(cli, lens, tmp_path):
    for number, frame in enumerate(walk()):
        cv2.imwrite(str(tmp_path / f"frame{number}.png"), frame.depth_mm)
    records = json_lines(cli("weigh", tmp_path, *lens, "--fps", 10, "--json")[1])
    assert [record["weight_kg"] for record in records] == pytest.approx(walk_weights(), rel=0.005)


def test_a_recording_gives_a_picture_of_each_passage_and_a_video_in_real_time(
    cli, walk_bag, tmp_path
):
    assert cli("weigh", walk_bag, "--annotate", tmp_path / "a", "--video", tmp_path / "v")[0] == 0
    assert sorted(path.name for path in (tmp_path / "a").iterdir()) == [
        "bag_0001.png",
        "bag_0002.png",
    ]
    video = cv2.VideoCapture(str(tmp_path / "v/bag.mp4"))
    seconds = video.get(cv2.CAP_PROP_FRAME_COUNT) / video.get(cv2.CAP_PROP_FPS)
    assert seconds == pytest.approx(len(walk()) / 10, abs=0.2)


def test_a_model_folder_is_used_and_a_bad_one_is_named(cli, folder, lens, tmp_path):
    model = shutil.copytree(SHIPPED, tmp_path / "model")
    manifest = model / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"name": "prior"', '"name": "mine"'))
    assert json_lines(cli("weigh", folder, *lens, "--json", "--model", model)[1])[0][
        "model_id"
    ].startswith("mine-")
    manifest.write_text(manifest.read_text().replace('"format_version": 1', '"format_version": 99'))
    code, _, (error,) = cli("weigh", folder, *lens, "--model", model)
    assert code == 1 and "format_version" in error


def test_a_bad_setting_is_named(cli, folder, lens):
    code, _, (error,) = cli("weigh", folder, *lens, "--set", "passage.frames=99")
    assert code == 1 and "passage.frames" in error


def test_weighing_imports_neither_ros_nor_torch_and_help_imports_no_numpy(folder, lens):
    def imported(*words):
        command = [sys.executable, "-X", "importtime", shutil.which("pig-weight"), *map(str, words)]
        lines = subprocess.run(
            command, capture_output=True, text=True, check=True
        ).stderr.splitlines()
        return {line.rpartition("|")[2].strip() for line in lines}

    assert imported("weigh", folder, *lens) & {"rclpy", "torch", "onnxruntime"} == {"onnxruntime"}
    assert "numpy" not in imported("--help")


def test_many_inputs_give_the_same_output_on_one_core_and_on_several(
    cli, folder, lens, walk_bag, tmp_path, monkeypatch
):
    (tmp_path / "broken.mcap").write_bytes(b"no bag")
    (folder / "torn.png").write_bytes(b"\x89PNG")
    results = []
    for count in (1, 3):
        monkeypatch.setattr(cores, "core_count", lambda count=count: count)
        inputs = (walk_bag, tmp_path / "broken.mcap", folder)
        results.append(cli("weigh", *inputs, *lens, "--json", "--masks", tmp_path / str(count)))
    code, out, errors = results[1]
    assert results[0] == results[1] and code == 1 and len(errors) == 2
    assert [row["weight_kg"] for row in json_lines(out)] == [*walk_weights(), baseline()[1]]
    assert (tmp_path / "3/[b]pig.png").read_bytes() == (tmp_path / "1/[b]pig.png").read_bytes()


def test_the_provider_serves_the_networks_or_is_refused(cli, folder, lens, monkeypatch):
    def weigh(provider):
        return cli("weigh", folder, *lens, "--json", "--set", f"provider={provider}")

    assert json_lines(weigh("CPUExecutionProvider")[1])[0]["weight_kg"] == baseline()[1]
    code, out, (error,) = weigh("abacus")
    assert (code, out) == (1, "") and "abacus" in error and "CPUExecutionProvider" in error

    # As with a GPU whose drivers are missing: it is listed, and the session comes up without it.
    asked, start = [], onnxruntime.InferenceSession
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["AbacusExecutionProvider"])
    monkeypatch.setattr(
        onnxruntime,
        "InferenceSession",
        lambda path, options, providers: asked.extend(providers) or start(path, options, [CPU]),
    )
    code, out, (error,) = weigh("abacus")
    assert (code, out) == (1, "") and "did not start" in error
    assert asked == ["AbacusExecutionProvider", CPU]
