import shutil
import sqlite3
import struct
import tracemalloc
from contextlib import closing
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import zstandard
from support import messages as m
from support.scenes import LENS, baseline, json_lines, later, repeated, walk, walk_weights

from pig_weight_ros.errors import InputError
from pig_weight_ros.recordings import storage
from pig_weight_ros.recordings.bag_topics import choose_topics
from pig_weight_ros.recordings.bags import Bag
from pig_weight_ros.settings import CameraSettings

SDK = "/device_0/sensor_0"


def frames():
    return repeated(baseline()[0], 3)


@pytest.fixture
def weigh_bag(cli):
    def run(path, *options):
        code, out, errors = cli("weigh", path, "--json", *options)
        return code, [record["weight_kg"] for record in json_lines(out)], errors

    return run


@pytest.mark.parametrize(
    ("kind", "compression"),
    [*product(["MCAP", "SQLITE3"], [None, "FILE", "MESSAGE"]), ("MCAP", "STORAGE")],
)
def test_every_ros2_container_gives_the_same_weight(kind, compression, weigh_bag, tmp_path):
    bag = m.write_bag(tmp_path / "bag", m.depth_messages(frames()), kind, compression)
    assert weigh_bag(bag) == (0, [baseline()[1]], [])
    (bag / "metadata.yaml").unlink()
    assert weigh_bag(bag) == weigh_bag(next(bag.iterdir())) == (0, [baseline()[1]], [])


@pytest.mark.parametrize("compression", [None, "LZ4", "BZ2"])
def test_a_ros1_bag_gives_the_same_weight(compression, weigh_bag, tmp_path):
    bag = m.write_bag(
        tmp_path / "old.bag", m.depth_messages(frames(), m.ROS1), compression=compression
    )
    assert weigh_bag(bag) == (0, [baseline()[1]], [])


@pytest.mark.parametrize("place", ["option", "suffix", "metadata"])
def test_a_realsense_viewer_bag_in_quarter_millimetres_gives_the_same_weight(
    place, weigh_bag, tmp_path
):
    depth, ros1 = baseline()[0].depth_mm * 4, place != "metadata"
    image = (
        f"{SDK}/Depth_0/image/data",
        m.image(depth, "mono16", store=m.ROS1 if ros1 else m.ROS2),
    )
    info = (
        f"{SDK}/Depth_0/info/camera_info",
        m.info(LENS, store=m.ROS1, p=np.zeros(12), distortion_model="None"),
    )
    text = (
        "width=640;height=480;fx=570;ppx=319.5;fy=570;ppy=239.5;model=Brown "
        "Conrady;coeffs=0,0,0,0,0"
    )
    messages = {
        "option": [
            (f"{SDK}/option/Depth Units/value", m.make("Float32", 0.00025, store=m.ROS1)),
            info,
            image,
        ],
        "suffix": [info, (*image, struct.pack("<f", 0.00025))],
        "metadata": [
            (f"{SDK}/Depth_0/camera_info", m.make("String", text)),
            image,
            (
                f"{SDK}/Depth_0/image/metadata",
                m.make("String", "frame_number=1;depth_units=0.000250;"),
            ),
        ],
    }[place]
    bag = m.write_bag(tmp_path / ("viewer.bag" if ros1 else "viewer"), messages, "SQLITE3")
    assert weigh_bag(bag) == (0, [baseline()[1]], [])


def test_quarter_millimetres_that_nothing_declares_are_reported_as_a_likely_unit_error(
    weigh_bag, tmp_path
):
    frame = replace(baseline()[0], depth_mm=baseline()[0].depth_mm * 4)
    bag = m.write_bag(tmp_path / "bag", m.depth_messages([frame]))
    code, found, (note,) = weigh_bag(bag)
    assert (code, found) == (0, []) and "unit error" in note
    assert weigh_bag(bag, "--set", "camera.depth_unit_m=0.00025")[1] == [baseline()[1]]


@pytest.mark.parametrize(("kind", "suffix"), [("MCAP", "mcap"), ("SQLITE3", "db3")])
def test_splits_cut_short_by_a_power_failure_are_read_in_order_and_left_untouched(
    kind, suffix, weigh_bag, tmp_path
):
    bag, half = tmp_path / "bag", len(walk()) // 2
    bag.mkdir()
    for number, part in (
        (2, walk()[:half]),
        (9, walk()[half:]),
        (10, [*later(walk(), 60), *later(walk()[:1] * 70, 90)]),
    ):
        written = m.write_bag(tmp_path / f"part{number}", m.depth_messages(part), kind)
        last = shutil.move(next(written.glob(f"*.{suffix}")), bag / f"bag_{number}.{suffix}")
    with last.open("r+b") as file:
        file.truncate(last.stat().st_size // 2)
    before = {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in bag.iterdir()}

    code, found, (error,) = weigh_bag(bag)
    assert found == pytest.approx(2 * walk_weights(), rel=0.005)
    assert code == 1 and f"bag_10.{suffix} breaks off" in error and "lost" in error
    assert before == {
        path: (path.stat().st_size, path.stat().st_mtime_ns) for path in bag.iterdir()
    }


def test_messages_still_in_sqlites_journal_are_read(weigh_bag, tmp_path):
    (file,) = m.write_bag(tmp_path / "bag", m.depth_messages(frames()), "SQLITE3").glob("*.db3")
    with closing(sqlite3.connect(file)) as database:
        rows = database.execute("SELECT * FROM messages").fetchall()
        database.executescript("DELETE FROM messages; VACUUM; PRAGMA journal_mode = WAL")
        with database:
            database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        shutil.copytree(file.parent, tmp_path / "cut")
    assert weigh_bag(tmp_path / "cut")[:2] == (0, [baseline()[1]])


def test_a_broken_frame_is_named_once_and_the_next_is_processed(weigh_bag, tmp_path):
    good = [m.compressed_depth(f.depth_mm, "png", stamp_ns=f.stamp_ns) for f in frames()]
    broken = replace(good[0], data=good[0].data[:999])
    topic = "/depth/image/compressedDepth"
    messages = [
        *((topic, image) for image in (broken, broken, *good)),
        ("/depth/camera_info", m.info(LENS)),
    ]
    code, found, (error,) = weigh_bag(m.write_bag(tmp_path / "bag", messages))
    assert (code, found) == (1, [baseline()[1]]) and "cut short" in error


def test_a_message_that_unpacks_beyond_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(storage, "MAX_MESSAGE_BYTES", 1 << 20)
    bomb = storage.Stored("/depth/image", "", 0, zstandard.compress(bytes(64 << 20)))
    tracemalloc.start()
    with pytest.raises(InputError, match="limit"):
        bomb.unpacked()
    assert tracemalloc.get_traced_memory()[1] < 8 << 20
    tracemalloc.stop()


@pytest.mark.parametrize("kind", ["MCAP", "SQLITE3"])
def test_memory_does_not_grow_with_the_bags_length(kind, tmp_path):
    peaks = []
    for count in (10, 100):
        bag = m.write_bag(
            tmp_path / str(count), m.depth_messages(repeated(baseline()[0], count)), kind
        )
        tracemalloc.start()
        assert sum(1 for _ in Bag(bag, CameraSettings()).frames(pytest.fail, pytest.fail)) == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


def test_a_drivers_native_depth_and_its_own_info_are_chosen():
    encodings = {
        "/cam/aligned_depth_to_color/image_raw": "16UC1",
        "/cam/depth/image_rect_raw/compressedDepth": "16UC1; compressedDepth png",
        "/cam/depth/color/points": "points",
        "/cam/infra/image_raw": "mono16",
        "/cam/color/image_raw/compressed": "rgb8; jpeg compressed bgr8",
    }
    infos = [f"/cam/{name}/camera_info" for name in ("color", "aligned_depth_to_color", "depth")]
    assert choose_topics(encodings, infos, CameraSettings()) == {
        "depth": "/cam/depth/image_rect_raw/compressedDepth",
        "depth_info": "/cam/depth/camera_info",
        "color": "/cam/color/image_raw/compressed",
        "color_info": "/cam/color/camera_info",
    }
    assert "depth_info" not in choose_topics(encodings, infos[:1], CameraSettings())


def test_two_cameras_are_listed_and_one_can_be_named(weigh_bag, tmp_path):
    messages = [
        (f"/{side}{topic}", message)
        for topic, message in m.depth_messages(frames())
        for side in "ab"
    ]
    bag = m.write_bag(tmp_path / "bag", messages)
    code, _, (error,) = weigh_bag(bag)
    assert code == 1 and all(
        word in error for word in ("/a/depth/image", "/b/depth/image", "--depth-topic")
    )
    assert weigh_bag(bag, "--depth-topic", "b/depth/image")[:2] == (0, [baseline()[1]])
