from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.scenes import (
    baseline,
    later,
    pig,
    recording,
    repeated,
    still,
    walk,
    walk_weights,
    weights,
)

from pig_weight_ros.settings import QualitySettings
from pig_weight_ros.stages.health import CameraHealth
from pig_weight_ros.stages.quality import QualityGate, Verdict, ssim


def verdicts(frames):
    gate = QualityGate(QualitySettings())
    return [gate.judge(frame).verdict for frame in frames]


def blurred(frame):
    return replace(frame, color_bgr=cv2.blur(frame.color_bgr, (9, 9)))


def test_a_standing_pig_repeats_but_is_looked_at_again_every_second():
    found = verdicts(repeated(baseline()[0], 25, fps=10))
    assert [i for i, verdict in enumerate(found) if verdict is Verdict.GOOD] == [0, 10, 20]
    assert set(found) == {Verdict.GOOD, Verdict.REPEAT}


def test_a_small_pig_that_steps_forward_is_no_repeat():
    frames = [later([still([pig(25, x=0.07 * n)])], n / 15)[0] for n in range(4)]
    assert verdicts(frames) == [Verdict.GOOD] * 4


@pytest.mark.parametrize("camera", ["structured", "stereo", "tof"])
def test_sensor_noise_in_an_empty_aisle_is_a_repeat(camera):
    empty = recording(camera=camera, fps=90)
    assert verdicts(empty.frame(n) for n in range(9)).count(Verdict.REPEAT) >= 7


def test_a_blurred_frame_is_withheld_only_where_there_is_colour():
    frames = list(walk()[:25])
    frames[20] = blurred(frames[20])
    assert [i for i, verdict in enumerate(verdicts(frames)) if verdict is Verdict.BLURRED] == [20]
    assert Verdict.BLURRED not in verdicts(replace(frame, color_bgr=None) for frame in frames)


def test_blur_never_starves_a_passage():
    frames = [*walk()[:12], *map(blurred, walk()[12:])]
    assert weights(frames) == pytest.approx(walk_weights(), rel=0.02)


def test_a_frame_of_holes_is_withheld():
    frame = baseline()[0]
    holes = np.random.default_rng(0).random(frame.depth_mm.shape) < 0.95
    assert verdicts([replace(frame, depth_mm=frame.depth_mm * ~holes)]) == [Verdict.HOLES]


def test_ssim_is_one_for_equal_images_and_falls_with_structure():
    depth = baseline()[0].depth_mm[160:320:4, 100:540:4]
    assert ssim(depth, depth) == pytest.approx(1)
    assert ssim(depth, np.roll(depth, 6, axis=0)) < ssim(depth, np.roll(depth, 1, axis=0)) < 0.95


def test_health_notices_a_frozen_camera_and_a_lens_that_gets_dirty():
    health, frames = CameraHealth(), walk()
    for frame in [*frames, *later(frames, 8)]:
        health.update(frame)
    assert not health.frozen and not health.dirty
    smudged = frames[0].depth_mm.copy()
    smudged[150:300, 250:400] = 0
    for frame in later(repeated(replace(frames[0], depth_mm=smudged), 60, fps=1), 16):
        health.update(frame)
    assert health.frozen and health.dirty
