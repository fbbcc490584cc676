"""The whole pipeline on single simulated frames."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.scenes import MOUNT, baseline, build, model, pig, still, view_of, weigh, weights

from pig_weight_ros.pipeline import Pipeline
from pig_weight_ros.settings import Settings
from pig_weight_ros.sim import barn
from pig_weight_ros.sim.body import Pose, pose_body
from pig_weight_ros.sim.intruders import INTRUDERS
from pig_weight_ros.sim.mesh import box
from pig_weight_ros.sim.scene import Mount, Slats
from pig_weight_ros.sim.sensor import LENSES


def spoilt(change):
    frame = baseline()[0]
    depth = frame.depth_mm.copy()
    change(depth, view_of([pig()]).owner == 0)
    return replace(frame, depth_mm=depth)


def reasons(frame):
    return [record.refusal and record.refusal.code for record in weigh([frame])]


@pytest.mark.parametrize("kilograms", [22, 60, 140, 290])
def test_the_true_weight_lies_in_the_interval(kilograms):
    (record,) = weigh([still([pig(kilograms, seed=kilograms)], mount=Mount(2.9))])
    assert record.low_kg < kilograms < record.high_kg
    assert not record.calibrated


@pytest.mark.parametrize("heading", [0, 0.8, 2.2, np.pi, 4.9])
def test_the_keypoints_lie_on_the_pig_and_its_weight_does_not_depend_on_the_heading(heading):
    body, lens = pig(heading=heading), LENSES["stereo"]
    (record,) = weigh([still([body], lens=lens)])
    assert record.weight_kg == pytest.approx(baseline()[1], rel=0.025)
    assert record.keypoints_px == pytest.approx(
        lens.project(MOUNT.to_camera(body.keypoints_m)), abs=9
    )
    assert all(record.keypoints_visible)


@pytest.mark.parametrize(
    "change",
    [{"y": 0.45}, {"bend": 0.6}, {"head_lift": -1.1}, {"head_lift": 0.2}, {"arch": 0.1}],
    ids=str,
)
def test_lane_and_posture_barely_move_the_weight(change):
    assert weights([still([pig(**change)])]) == pytest.approx([baseline()[1]], rel=0.025)


def test_a_pig_on_a_platform_is_measured_from_the_platform():
    deck = box((-0.9, -0.35, -0.1), (0.9, 0.35, 0))
    assert weights([still([pig()], [deck], ground=-0.08)]) == pytest.approx(
        [baseline()[1]], rel=0.015
    )


def test_the_shipped_weight_network_makes_a_small_correction():
    frame, weight = baseline()
    ((record, _),) = Pipeline(Settings(), model("fusion")).run([frame])
    assert record.weight_kg == pytest.approx(weight * record.features["network_ratio"], rel=1e-3)
    assert 0 < abs(record.weight_kg / weight - 1) < 0.06 and not record.calibrated
    assert model("fusion").manifest.prior == model().manifest.prior


def test_a_trunk_as_long_as_two_pigs_is_not_weighed():
    alone = build(60)
    merged = pose_body(replace(alone, rings=alone.rings * (1.55, 1, 1.2)), Pose())
    assert reasons(still([merged], mount=Mount(2.9))) == ["odd_shape"]


def test_touching_pigs_are_weighed_apart():
    found = weights([still([pig(y=0.15), pig(x=0.1, y=-0.15)])])
    assert found == pytest.approx([baseline()[1]] * 2, rel=0.03)


def test_the_region_of_interest_keeps_a_neighbouring_pen_out():
    frame = still([pig(60, y=0.4), pig(y=-0.2)])
    assert len(weigh([frame])) == 2
    assert weights([frame], region__top=0.4) == pytest.approx([baseline()[1]], rel=0.03)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ({"stance": "lying"}, "not_standing"),
        ({"stance": "on_side"}, "not_standing"),
        ({"stance": "sitting"}, "not_standing"),
        ({"bend": 1.5, "head_turn": 1.1}, "bent"),
        ({"x": -0.65}, "clipped"),
    ],
)
def test_a_pig_that_cannot_be_weighed_is_counted_with_its_reason(body, reason):
    (record,) = weigh([still([pig(**body)])])
    assert (record.refusal.code, record.weight_kg, record.low_kg) == (reason, None, None)


def test_a_thin_bar_is_bridged_and_a_plank_is_refused():
    def under(width):
        return still([pig()], [box((-width / 2, -2, 0.9), (width / 2, 2, 0.92))])

    (record,) = weigh([under(0.04)])
    assert record.weight_kg == pytest.approx(baseline()[1], rel=0.015)
    assert record.keypoints_visible == [True, True, False, True, True]
    assert reasons(under(0.2)) == ["occluded"]


@pytest.mark.parametrize(("share", "weighed"), [(0.05, True), (0.2, False), (0.5, False)])
def test_small_holes_barely_move_the_weight_and_large_ones_refuse_it(share, weighed):
    def punch(depth, on_pig):
        rng, places = np.random.default_rng(0), np.argwhere(on_pig)[:, ::-1]
        while (depth[on_pig] == 0).mean() < share:
            cv2.circle(depth, rng.choice(places).tolist(), 8, 0, -1)
        for place in rng.choice(places, 6).tolist():
            cv2.circle(depth, place, 2, 300, -1)

    (record,) = weigh([spoilt(punch)])
    assert record.weight_kg == (pytest.approx(baseline()[1], rel=0.015) if weighed else None)
    assert weighed or record.refusal.code == "holes"


@pytest.mark.parametrize("rows", [190, 205, 215, 235])
def test_a_pig_with_a_missing_flank_is_not_weighed_as_a_thinner_one(rows):
    def lose_flank(depth, on_pig):
        depth[:rows][on_pig[:rows]] = 0

    (record,) = weigh([spoilt(lose_flank)])
    if rows > 210 or record.refusal:
        assert record.refusal.code == "holes"
    else:
        assert record.weight_kg == pytest.approx(baseline()[1], rel=0.04)


def test_a_ramp_of_flying_pixels_barely_moves_width_and_volume():
    def smear(depth, on_pig):
        rim = cv2.morphologyEx(on_pig.astype(np.uint8), cv2.MORPH_GRADIENT, np.ones((4, 4))) > 0
        depth[rim] = cv2.blur(np.where(depth > 0, depth, 2400), (3, 3))[rim]

    (clean,), (smeared,) = weigh([baseline()[0]]), weigh([spoilt(smear)])
    for name in ("hip_width_m", "volume_m3"):
        assert smeared.features[name] == pytest.approx(clean.features[name], rel=0.02)


def test_wet_slats_with_a_puddle_and_a_phantom_hold_no_pig():
    rng, frames = np.random.default_rng(0), []
    empty = still([], slats=Slats(0.1, 0.02, 0.5, True))
    for number in range(12):
        depth = empty.depth_mm.copy()
        cv2.ellipse(depth, (200, 300), (120, 60), 0, 0, 360, 0, -1)
        if number % 3:
            cv2.ellipse(
                depth, (380, 200), rng.integers((60, 30), (170, 60)).tolist(), 10, 0, 360, 1700, -1
            )
        frames.append(replace(empty, depth_mm=depth, stamp_ns=number * 66_000_000))
    assert weigh(frames) == []


@pytest.mark.parametrize("name", [*INTRUDERS, "clutter"])
def test_other_things_get_no_weight(name):
    make = INTRUDERS.get(name, barn.clutter)
    frames = [still([], [make(np.random.default_rng(seed))], Mount(2.9)) for seed in range(5)]
    assert not any(weight for frame in frames for weight in weights([frame]))
