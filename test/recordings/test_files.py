import cv2
import numpy as np
import open3d as o3d
import pytest
from support.messages import points_of
from support.scenes import LENS, baseline, json_lines, pig, still, view_of, write_calibration

from pig_weight_ros.camera.calibration import from_file
from pig_weight_ros.errors import InputError
from pig_weight_ros.recordings.images import in_order, read_depth
from pig_weight_ros.sim.scene import Mount


def write_cloud(path, points, **options):
    cloud = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(points[np.isfinite(points[..., 2])]))
    o3d.io.write_point_cloud(str(path), cloud, **options)
    return path


WRITERS = {
    "a.PNG": lambda path, mm: path.write_bytes(cv2.imencode(".png", mm)[1]),
    "a.tiff": lambda path, mm: cv2.imwrite(str(path), mm),
    "metres.tif": lambda path, mm: cv2.imwrite(str(path), mm / np.float32(1000)),
    "a.npy": np.save,
    "metres.npy": lambda path, mm: np.save(path, mm[..., None] / 1000),
    "float_mm.npy": lambda path, mm: np.save(path, mm.astype(float)),
    "a.csv": lambda path, mm: np.savetxt(path, mm / 1000, "%.3f", ","),
    "a.txt": lambda path, mm: np.savetxt(path, mm, "%d"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_kind_of_file_holds_the_same_depth(name, tmp_path):
    depth = baseline()[0].depth_mm[200:260, 100:200]
    WRITERS[name](tmp_path / name, depth)
    np.testing.assert_array_equal(read_depth(tmp_path / name), depth)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff2.4,0,1.75\r\n2.4,1.5,2\r\n",
        "2,4;0;1,75\n2,4;1,5;2\n",
        "Depth export\n\nx0,x1,x2\n2400,,1750\n,,\n2400,1500,2000\n\n",
        '"2.4"\t"NaN"\t"1.75"\t\n"2.4"\t"1.5"\t"2"\t\n',
        '"2,4",0,"1,75"\n"2,4","1,5",2\n',
    ],
)
def test_a_table_as_people_save_it(text, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    assert read_depth(tmp_path / "a.csv").tolist() == [[2400, 0, 1750], [2400, 1500, 2000]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2\n1,x\n", "line 2"),
        ("1,2\n\n1,2,3\n", "line 3"),
        ("1,x,3\n1,2,3\n", "line 1"),
        ("", "no table"),
    ],
)
def test_a_broken_table_names_its_line(text, cause, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_depth(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("name", "scale", "options"),
    [("a.ply", 1, {}), ("mm.ply", 1000, {"write_ascii": True}), ("a.pcd", 1, {"compressed": True})],
)
def test_a_cloud_file_gives_the_same_weight_without_intrinsics(name, scale, options, cli, tmp_path):
    frame, weight = baseline()
    (record,) = json_lines(
        cli("weigh", write_cloud(tmp_path / name, scale * points_of(frame), **options), "--json")[1]
    )
    assert record["weight_kg"] == pytest.approx(weight, rel=0.005)


def test_a_cut_out_pig_is_measured_and_is_weighed_once_the_floor_is_given(cli, tmp_path):
    points = points_of(still([pig()], mount=Mount(2.4)))[
        view_of([pig()], mount=Mount(2.4)).owner == 0
    ]
    cloud = write_cloud(tmp_path / "pig.ply", points)
    code, out, _ = cli("weigh", cloud)
    assert code == 0 and "floor.camera_height_m" in out and "hip_width_m 0." in out
    (record,) = json_lines(cli("weigh", cloud, "--json", "--set", "floor.camera_height_m=2.4")[1])
    assert record["weight_kg"] == pytest.approx(baseline()[1], rel=0.03)


def test_a_cloud_that_is_cut_short_is_refused(cli, tmp_path):
    cloud = write_cloud(tmp_path / "a.ply", points_of(baseline()[0]))
    cloud.write_bytes(cloud.read_bytes()[:-3_000_000])
    code, out, errors = cli("weigh", cloud, "--json")
    assert (code, out) == (1, "") and "cut short" in errors[-1]


def test_frames_are_ordered_as_people_count(tmp_path):
    names = ["f2.png", "f10.png", "f100.png"]
    assert [path.name for path in in_order([tmp_path / name for name in sorted(names)])] == names


def test_a_calibration_may_be_a_printed_camera_info(tmp_path):
    assert from_file(write_calibration(tmp_path / "a.yaml")) == LENS
    printed = "height: 480\nwidth: 640\nd: []\nk: [570, 0, 319.5, 0, 570, 239.5, 0, 0, 1]\n---\n"
    (tmp_path / "b.yaml").write_text(printed)
    assert from_file(tmp_path / "b.yaml") == LENS
