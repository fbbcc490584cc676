import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.scenes import LENS, later, pig, repeated, still

from pig_weight_ros.camera.crop import Crop, Window
from pig_weight_ros.camera.floor import Floor, Patches, explain_no_floor
from pig_weight_ros.camera.frame import Frame
from pig_weight_ros.camera.height_map import CELL_M, make_height_map
from pig_weight_ros.camera.intrinsics import Intrinsics
from pig_weight_ros.camera.steady_floor import SteadyFloor
from pig_weight_ros.settings import FloorSettings
from pig_weight_ros.sim.mesh import box
from pig_weight_ros.sim.scene import Mount, Slats

SMALL = Intrinsics(320, 240, 220, 220, 160, 120)
angles = st.floats(0, 6.28)
mounts = st.builds(
    Mount,
    height_m=st.floats(1.8, 3),
    turn_rad=angles,
    tilt_rad=st.floats(0, 0.3),
    tilt_towards_rad=angles,
)


@given(mounts)
def test_the_floor_is_found_with_a_pig_in_view(mount):
    floor = Patches(still([pig()], mount=mount, lens=SMALL)).fit_floor()
    assert floor.angle_deg(mount.floor) < 0.3
    assert floor.camera_height_m == pytest.approx(mount.height_m, abs=0.01)  # depth comes in steps


@given(mounts)
def test_a_box_has_one_size_on_the_height_map_under_any_mount(mount):
    frame = still([], [box((-0.3, -0.15, 0), (0.3, 0.15, 0.5))], mount, SMALL, wear=0)
    highest = make_height_map(frame, mount.floor).layers[0]
    assert highest.max() == pytest.approx(0.5, abs=0.005)
    assert 0.18 <= (highest > 0.49).sum() * CELL_M**2 < 0.225  # cells on the rim count whole


@given(mounts, angles, st.floats(0.005, 0.015))
def test_a_crop_holds_the_points_that_its_cells_look_at(mount, heading, cell_m):
    window = Window(0.1, -0.1, 0.5, heading, cell_m, mount.height_m)
    point = np.array([0.15, 0.05, 0.62])
    assert window.to_floor(window.to_cells(point), point[2]) == pytest.approx(point)
    crop = Crop.sample(still([], mount=mount, lens=SMALL, wear=0), mount.floor, window)
    assert np.abs(crop.height_m[crop.in_view]).max() < 0.001


@pytest.mark.parametrize(
    "lens",
    [
        SMALL,
        Intrinsics(320, 240, 220, 225, 150, 125, (-0.12, 0.03, 0.001, -0.002, 0)),
        Intrinsics(320, 240, 220, 220, 160, 120, (0.02, -0.01, 0, 0), fisheye=True),
    ],
)
def test_rays_project_back_onto_their_pixels(lens):
    pixels = np.array([(0, 0), (319, 239), (100, 30)])
    rays = lens.rays[pixels[:, 1], pixels[:, 0]]
    assert lens.project(2 * rays) == pytest.approx(pixels, abs=0.1)
    assert np.c_[lens.project_slopes(*rays.T[:2])] == pytest.approx(pixels, abs=0.1)
    assert lens.project_grid(np.diag([0.1, 0.1, 1]), (3, 4))[2, 3] == pytest.approx(
        lens.project(np.array([(0.3, 0.2, 1)]))[0], abs=0.01
    )


def test_the_floor_is_the_slat_tops_and_not_the_pit():
    floor = Patches(still([], mount=Mount(2.4), slats=Slats(0.1, 0.02, 0.5, True))).fit_floor()
    assert floor.camera_height_m == pytest.approx(2.4, abs=0.01)


def test_the_floor_holds_through_one_odd_frame_and_follows_a_moved_mount():
    before, after = (still([], mount=Mount(2.4, tilt_rad=tilt)) for tilt in (0, 0.1))
    keeper = SteadyFloor(FloorSettings())
    for frame in [*repeated(before, 10), *later([after], 2)]:
        keeper.update(frame)
    assert keeper.floor.tilt_deg < 0.2 and not keeper.steady
    for frame in later(repeated(after, 3), 3):
        keeper.update(frame)
    assert keeper.floor.tilt_deg == pytest.approx(5.7, abs=0.2)
    assert keeper.steady and keeper.moves == 1


def test_a_given_floor_is_used_as_it_is():
    keeper = SteadyFloor(FloorSettings(camera_height_m=2.0, tilt_right_deg=10))
    floor = keeper.update(still([]))
    nadir = LENS.project(floor.to_camera(np.zeros((1, 3))))[0]
    assert floor.camera_height_m == 2.0
    assert nadir == pytest.approx((LENS.cx + LENS.fx * np.tan(np.radians(10)), LENS.cy))


@pytest.mark.parametrize(("millimetres", "cause"), [(0, "no pixel"), (240, "unit"), (9600, "unit")])
def test_an_implausible_floor_is_explained(millimetres, cause):
    frame = Frame(0, "", np.full((480, 640), millimetres, np.uint16), LENS)
    assert Patches(frame).fit_floor() is None
    assert cause in explain_no_floor(frame)


@given(mounts)
def test_floor_and_camera_frames_are_inverses(mount):
    floor = Floor.from_normal(3 * np.array(mount.floor.up), mount.height_m)
    points = np.array([(0.3, -0.2, 0.6), (0, 0, 0)])
    assert floor.to_floor(floor.to_camera(points)) == pytest.approx(points, abs=1e-9)
    assert floor.to_floor(mount.to_camera(points))[:, 2] == pytest.approx(points[:, 2], abs=1e-9)
