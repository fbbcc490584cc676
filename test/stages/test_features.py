"""Features of solids of known size, seen in perspective and outlined perfectly."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.scenes import still

from pig_weight_ros.anatomy import Part
from pig_weight_ros.camera.crop import SHAPE, Crop, Window
from pig_weight_ros.camera.intrinsics import Intrinsics
from pig_weight_ros.settings import CloudSettings
from pig_weight_ros.sim.mesh import box, ellipsoid, loft
from pig_weight_ros.sim.scene import Mount, cast
from pig_weight_ros.stages.cloud import clean_trunk, edge_preserving_filter
from pig_weight_ros.stages.features import trunk_features, trunk_of
from pig_weight_ros.stages.outlining import Outline
from pig_weight_ros.stages.reports import Pig
from pig_weight_ros.stages.silhouette import concavities, cut_near

FINE = Intrinsics(800, 600, 600, 600, 400, 300)


def outline_of(solid, x=0.0, y=0.0, heading=0.0, height=2.5, spoil=None):
    mount, solid = Mount(height), solid.moved((x, y, 0), heading)
    frame = still([], [solid], mount, FINE, wear=0)
    window = Window(x, y, 0.5, heading, 0.01, height)
    crop = Crop.sample(frame, mount.floor, window)
    rows, columns = (np.indices(np.multiply(SHAPE, 3)) - 1) / 3
    rays = (
        np.dstack([columns, rows, np.ones_like(rows)]) @ (mount.floor.rotation.T @ window.to_ray).T
    )
    hit = cast([solid], mount, (rays / rays[..., 2:]).astype(np.float32)).owner == 0
    beliefs = np.zeros((6, *SHAPE), np.uint8)
    beliefs[Part.TRUNK] = 255 * hit.reshape(SHAPE[0], 3, SHAPE[1], 3).mean(axis=(1, 3))
    if spoil:
        spoil(crop.height_m)
    return Outline(crop, beliefs, np.zeros((5, 3)))


def measure(solid, **where):
    outline = outline_of(solid, **where)
    points, _ = clean_trunk(outline, CloudSettings())
    return trunk_features(trunk_of(Pig(None, outline, 0.0), points))


def capsule(bend=0.0):
    """1 m long, 0.3 m wide and 0.65 m high, with a round rump and a flat front."""
    along = np.r_[0.15 * (1 - np.cos(np.linspace(0.05, np.pi / 2, 12))), np.linspace(0.17, 1, 30)]
    radii = np.sqrt(0.15**2 - np.maximum(0.15 - along, 0) ** 2)[:, None]
    around = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    y, z, s = (
        radii * np.cos(around),
        0.5 + radii * np.sin(around),
        along[:, None] - 0.5 + 0 * around,
    )
    if bend:
        s, y = (1 / bend - y) * np.sin(s * bend), 1 / bend - (1 / bend - y) * np.cos(s * bend)
    return loft(np.dstack([s, y, z]))


CAPSULE_AREA = 0.85 * 0.3 + np.pi * 0.15**2 / 2
CAPSULE_VOLUME = 0.5 * CAPSULE_AREA + 0.85 * np.pi * 0.15**2 / 2 + np.pi * 0.15**3 / 3


@settings(max_examples=15)
@given(st.floats(-0.1, 0.1), st.floats(-0.35, 0.35), st.floats(0, 6.28), st.floats(2.0, 3.0))
def test_a_capsule_measures_true_from_any_mount_and_lane(along, across, heading, height):
    x, y = np.array([[np.cos(heading), -np.sin(heading)], [np.sin(heading), np.cos(heading)]]) @ (
        along,
        across,
    )
    features = measure(capsule(), x=x, y=y, heading=heading, height=height)
    assert features["length_m"] == pytest.approx(1, rel=0.02)
    assert features["height_m"] == pytest.approx(0.65, rel=0.01)
    assert features["projection_area_m2"] == pytest.approx(CAPSULE_AREA, rel=0.03)
    assert features["volume_m3"] == pytest.approx(CAPSULE_VOLUME, rel=0.03)
    for place in ("shoulder", "belly", "hip"):
        assert features[f"{place}_width_m"] == pytest.approx(0.3, rel=0.03)


def test_a_bent_capsule_is_measured_along_its_spine():
    straight, bent = measure(capsule()), measure(capsule(bend=0.8))
    for name in ("length_m", "projection_area_m2", "volume_m3", "belly_width_m"):
        assert bent[name] == pytest.approx(straight[name], rel=0.015)


def test_a_box():
    features = measure(box((-0.5, -0.15, 0), (0.5, 0.15, 0.6)))
    expected = {"length_m": 1, "belly_width_m": 0.3, "height_m": 0.6, "volume_m3": 0.18}
    assert {name: features[name] for name in expected} == pytest.approx(expected, rel=0.025)
    assert features["envelope_volume_m3"] < 0.002  # the points of a flat top enclose nothing
    assert 0.5 < features["envelope_area_m2"] < 0.6  # both faces, less the rim that cleaning takes


def test_the_envelope_of_an_ellipsoid_is_most_of_its_upper_half():
    features = measure(ellipsoid((0.5, 0.16, 0.16), detail=40).moved((0, 0, 0.5)))
    assert 0.4 < features["envelope_volume_m3"] / (2 / 3 * np.pi * 0.5 * 0.16**2) < 1
    assert features["projection_area_m2"] == pytest.approx(np.pi * 0.5 * 0.16, rel=0.03)


def test_cleaning_drops_specks_and_false_patches_and_counts_them_as_unseen():
    def spoil(heights):
        heights[40:56:3, 50:70:3] = 0.9
        heights[44:52, 90:98] = 1.2

    points, unseen = clean_trunk(outline_of(capsule(), spoil=spoil), CloudSettings())
    assert points[:, 2].max() == pytest.approx(0.65, abs=0.003)
    assert 0.035 < unseen < 0.07


def test_the_depth_filter_smooths_but_keeps_edges_and_holes():
    step = np.where(np.arange(40) < 20, 0.0, 0.5) + np.random.default_rng(0).normal(
        0, 0.003, (30, 40)
    )
    step[10, 10] = np.nan
    smooth = edge_preserving_filter(step, 3, 0.05)
    assert np.isnan(smooth).sum() == 1 and np.isnan(smooth[10, 10])
    assert np.nanstd(smooth[:, :20]) < 0.0012
    assert smooth[:, 19:21].mean(axis=0) == pytest.approx([0, 0.5], abs=0.002)


def test_the_hull_finds_a_neck_and_pulls_only_a_nearby_cut():
    rows, columns = np.indices((120, 60))
    half_width = np.where((rows > 5) & (rows < 115), 20 - np.maximum(0, 8 - np.abs(rows - 90)), 0)
    notches = concavities(np.abs(columns - 30) < half_width)
    assert notches[notches[:, 1] > 2] == pytest.approx(np.array([[90, 8], [90, 8]]), abs=0.5)
    assert 88.5 < cut_near(notches, 87, trust=1) < 90
    assert cut_near(notches, 60, trust=1) == 60
