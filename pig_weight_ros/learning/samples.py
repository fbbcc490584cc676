"""Turns simulated stills into the inputs and targets of the two networks."""

from dataclasses import replace

import cv2
import numpy as np

from pig_weight_ros.anatomy import Keypoint, Part
from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.crop import SHAPE, Crop, Window, trunk_length_m
from pig_weight_ros.camera.floor import Floor
from pig_weight_ros.learning.targets import (
    HIDDEN_FLAG,
    Footprint,
    Sample,
    crop_sample,
    jitter,
    map_sample,
)
from pig_weight_ros.sim.build import TOP
from pig_weight_ros.sim.scene import cast
from pig_weight_ros.sim.stills import Still, draw_still


def draw_samples(seed: tuple[int, int]) -> tuple[Sample, list[Sample]]:
    """One still's sample for the finder, and its samples for the outliner."""
    rng = np.random.default_rng(seed)
    still = draw_still(rng)
    true = still.mount.floor
    # The fitted floor is never exact, and the pigs may stand on a platform above it.
    platform = rng.choice([0, rng.uniform(0, 0.18)], p=[0.75, 0.25])
    floor = Floor.from_normal(
        true.up + rng.normal(0, 0.015, 3), true.camera_height_m + platform + rng.normal(0, 0.015)
    )
    keypoints = [_levelled(still, floor, pig.keypoints_m) for pig in still.scene.pigs]
    crops = []
    for index, points in enumerate(keypoints[:3]):
        for _ in range(2 if len(keypoints) == 1 else 1):
            window = jitter(rng, Window.around(points, floor.camera_height_m))
            crops.append(_crop_sample(still, floor, window, index))
    for _ in range(1 if keypoints else 3):
        crops.append(_decoy_sample(rng, still, floor, keypoints))
    focus = _levelled(still, floor, np.zeros(3))[:2] + rng.normal(0, 0.3, 2)
    pigs = [_footprint(still, floor, index, points) for index, points in enumerate(keypoints)]
    return map_sample(still.frame, floor, focus, pigs), [crop for crop in crops if crop]


def _levelled(still: Still, floor: Floor, barn_points: Array) -> Array:
    return floor.to_floor(still.mount.to_camera(barn_points))


def _footprint(still: Still, floor: Floor, index: int, keypoints: Array) -> Footprint:
    rings = _levelled(still, floor, still.scene.pigs[index].rings)
    pixel_m = (floor.camera_height_m - rings[..., 2].max()) / still.frame.intrinsics.fx
    seen = (still.view.owner == index).sum() * pixel_m**2 > 0.05 * trunk_length_m(keypoints) ** 2
    spine = (rings[10:29, 0] + rings[10:29, 2 * TOP]) / 2
    return Footprint(
        list(np.concatenate([rings[:-1], rings[1:]], axis=1)), spine, keypoints, bool(seen)
    )


def _crop_sample(still: Still, floor: Floor, window: Window, pig: int | None) -> Sample | None:
    """Labels show the whole of the one pig, also where it is hidden or out of view."""
    lens = still.frame.intrinsics
    labels, keypoints = np.zeros(SHAPE, np.uint8), np.zeros((len(Keypoint), 3))
    crop = Crop.sample(still.frame, floor, window)
    if pig is not None:
        body = still.scene.pigs[pig]
        pixels = window.pixels(lens, floor)
        rays = np.dstack([(pixels - (lens.cx, lens.cy)) / (lens.fx, lens.fy), np.ones(SHAPE)])
        alone = cast([body.mesh], still.mount, rays.astype(np.float32))
        labels = np.where(alone.owner == 0, body.mesh.parts[alone.triangle], 0).astype(np.uint8)
        front = cv2.remap(still.view.depth_m, pixels[..., 0], pixels[..., 1], cv2.INTER_NEAREST)
        owner = cv2.remap(still.view.owner, pixels[..., 0], pixels[..., 1], cv2.INTER_NEAREST)
        hidden = (labels > 0) & (owner != pig) & (front > 0) & (front < alone.depth_m - 0.01)
        if (crop.in_view & ~hidden)[labels == Part.TRUNK].mean() < 0.4:
            return None
        labels[hidden] += HIDDEN_FLAG
        keypoints = _levelled(still, floor, body.keypoints_m)
    return crop_sample(crop, labels, keypoints)


def _decoy_sample(
    rng: np.random.Generator, still: Still, floor: Floor, keypoints: list[Array]
) -> Sample | None:
    """A window on something that is no pig, as a mistaken finder would set it."""
    along_aisle = np.array([*rng.normal(0, 0.7, 2), 0]) + np.outer(
        (0, rng.uniform(0.5, 1.3)), (1, 0, 0)
    )
    decoys = [*still.decoys_m, along_aisle]
    rear, front = _levelled(still, floor, decoys[rng.integers(len(decoys))])[:, :2]
    (x, y), length = (rear + front) / 2, np.linalg.norm(front - rear) * rng.uniform(0.85, 1.25)
    if any(
        np.linalg.norm(points[:, :2] - (x, y), axis=1).min() < 0.4 * length for points in keypoints
    ):
        return None
    heading = np.arctan2(*(front - rear)[::-1]) + rng.normal(0, 0.15)
    window = Window(x, y, min(0.5 * length, 0.8), heading, length / 100, floor.camera_height_m)
    crop = Crop.sample(still.frame, floor, window)
    middle = crop.height_m[40:56, 60:96]
    if np.isfinite(middle).mean() < 0.2:
        return None
    top = float(np.clip(np.nanquantile(middle, 0.8), 0.3, min(1.5, floor.camera_height_m - 0.3)))
    return _crop_sample(still, floor, replace(window, plane_height_m=top - 0.16 * length), None)
