"""Turns simulated stills into the inputs and targets of the two networks."""

from dataclasses import replace

import cv2
import numpy as np

from pig_weight_ros.anatomy import Keypoint, Part
from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.crop import SHAPE, Crop, Window, trunk_length_m
from pig_weight_ros.camera.floor import Floor
from pig_weight_ros.camera.height_map import CELL_M, VOTE_CELL_M, make_height_map
from pig_weight_ros.sim.build import TOP
from pig_weight_ros.sim.scene import cast
from pig_weight_ros.sim.stills import Still, draw_still

MAP_CELLS = 112
MAX_PIGS = 6
HIDDEN_FLAG = 8  # added to a crop's part label where something else is in the way
IGNORED = 255
Sample = dict[str, Array]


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
            window = _jitter(rng, Window.around(points, floor.camera_height_m))
            crops.append(_crop_sample(still, floor, window, index))
    for _ in range(1 if keypoints else 3):
        crops.append(_decoy_sample(rng, still, floor, keypoints))
    return _map_sample(rng, still, floor, keypoints), [crop for crop in crops if crop]


def _levelled(still: Still, floor: Floor, barn_points: Array) -> Array:
    return floor.to_floor(still.mount.to_camera(barn_points))


def _map_sample(
    rng: np.random.Generator, still: Still, floor: Floor, keypoints: list[Array]
) -> Sample:
    """`owner` is 1 + the pig over each cell; `core` marks a strip along the middle of each
    trunk."""
    height_map = make_height_map(still.frame, floor)
    focus = _levelled(still, floor, np.zeros(3))[:2] + rng.normal(0, 0.3, 2) - height_map.origin_m
    corner = np.rint(focus / CELL_M - MAP_CELLS / 2)
    shift = np.c_[np.eye(2), -corner]
    layers = [
        cv2.warpAffine(layer, shift, (MAP_CELLS,) * 2, flags=0) for layer in height_map.layers
    ]
    origin = height_map.origin_m + corner * CELL_M

    def fine_cells(points: Array) -> Array:
        return np.rint(((points[..., :2] - origin) / VOTE_CELL_M * 4 - 0.5) * 16).astype(np.int32)

    # Drawn at four times the resolution, so that sampling the centres is unbiased.
    owner, core = np.zeros((2, 2 * MAP_CELLS, 2 * MAP_CELLS), np.uint8)
    heights = np.zeros(IGNORED + 1)
    for index in np.argsort([points[Keypoint.BACK, 2] for points in keypoints]).tolist():
        rings = _levelled(still, floor, still.scene.pigs[index].rings)
        length = trunk_length_m(keypoints[index])
        pixel_m = (floor.camera_height_m - rings[..., 2].max()) / still.frame.intrinsics.fx
        seen = (still.view.owner == index).sum() * pixel_m**2 > 0.05 * length**2
        label = index + 1 if seen else IGNORED
        heights[label] = keypoints[index][Keypoint.BACK, 2]
        for pair in zip(fine_cells(rings[:-1]), fine_cells(rings[1:]), strict=True):
            hull = cv2.convexHull(np.concatenate(pair))
            cv2.fillConvexPoly(owner, hull, (label,), shift=4)
            cv2.fillConvexPoly(core, hull, (0,), shift=4)
        axis = fine_cells((rings[10:29, 0] + rings[10:29, 2 * TOP]) / 2)
        cv2.polylines(core, [axis], False, (1,), max(6, round(10 * length)), shift=4)
    owner, core = owner[2::4, 2::4], core[2::4, 2::4]

    rows, columns = np.nonzero(owner)
    if len(rows):
        centres = (np.c_[columns, rows] + 0.5) * VOTE_CELL_M + origin
        tops = floor.to_camera(np.c_[centres, heights[owner[rows, columns]]])
        lens = still.frame.intrinsics
        owner[rows, columns] *= lens.contains(lens.project(tops))
    padded = np.zeros((MAX_PIGS + 1, len(Keypoint), 3), np.float32)
    for index, points in enumerate(keypoints):
        padded[index + 1] = points - (*origin, 0)
    return {
        "layers": np.array(layers, np.float16),
        "owner": owner.copy(),
        "core": core * (owner > 0),
        "keypoints": padded,
    }


def _jitter(rng: np.random.Generator, window: Window) -> Window:
    """As far off as the finder's keypoints leave a window, or as the outliner's own do."""
    error = rng.choice([0.015, 0.04, 0.075], p=[0.4, 0.4, 0.2])
    x, y, z = rng.normal(0, error * window.length_m, 3) * (1, 0.7, 0.4)
    return replace(
        window,
        x_m=window.x_m + x,
        y_m=window.y_m + y,
        plane_height_m=window.plane_height_m + z,
        heading_rad=window.heading_rad + rng.normal(0, 1.6 * error) + np.pi * (rng.random() < 0.05),
        cell_m=window.cell_m * np.exp(rng.normal(0, 1.6 * error)),
    )


def _crop_sample(still: Still, floor: Floor, window: Window, pig: int | None) -> Sample | None:
    """Labels show the whole of the one pig, also where it is hidden or out of view."""
    lens = still.frame.intrinsics
    labels, keypoints = np.zeros(SHAPE, np.uint8), np.zeros((len(Keypoint), 3), np.float32)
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
        points = _levelled(still, floor, body.keypoints_m)
        keypoints[:, :2] = window.to_cells(points)
        keypoints[:, 2] = (points[:, 2] - window.plane_height_m) / window.cell_m
    return {"layers": crop.layers().astype(np.float16), "labels": labels, "keypoints": keypoints}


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
