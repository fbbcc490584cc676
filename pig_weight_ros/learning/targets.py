"""The inputs and targets of the segmenter's two networks, from simulated or corrected labels."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from pig_weight_ros.anatomy import Keypoint
from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.crop import Crop, Window, trunk_length_m
from pig_weight_ros.camera.floor import Floor
from pig_weight_ros.camera.frame import Frame
from pig_weight_ros.camera.height_map import CELL_M, VOTE_CELL_M, make_height_map

MAP_CELLS = 112
MAX_PIGS = 6
HIDDEN_FLAG = 8  # added to a crop's part label where something else is in the way
IGNORED = 255
Sample = dict[str, Array]


@dataclass(frozen=True)
class Footprint:
    """One pig in the floor frame."""

    pieces: list[Array]  # sets of points, whose convex hulls together cover it from above
    spine: Array  # points along the middle of its trunk
    keypoints_m: Array
    seen: bool  # enough of it to learn from


def map_sample(frame: Frame, floor: Floor, focus_m: Array, pigs: list[Footprint]) -> Sample:
    """For the finder. `owner` is 1 + the pig over each cell; `core` marks the spines."""
    height_map = make_height_map(frame, floor)
    corner = np.rint((focus_m - height_map.origin_m) / CELL_M - MAP_CELLS / 2)
    shift = np.c_[np.eye(2), -corner]
    layers = [
        cv2.warpAffine(layer, shift, (MAP_CELLS,) * 2, flags=0) for layer in height_map.layers
    ]
    origin = height_map.origin_m + corner * CELL_M

    def fine_cells(points: Array) -> Array:
        return np.rint(((points[..., :2] - origin) / VOTE_CELL_M * 4 - 0.5) * 16).astype(np.int32)

    # Drawn at four times the resolution, so that sampling the centres is unbiased.
    owner, core = np.zeros((2, 2 * MAP_CELLS, 2 * MAP_CELLS), np.uint8)
    heights, keypoints = (
        np.zeros(IGNORED + 1),
        np.zeros((MAX_PIGS + 1, len(Keypoint), 3), np.float32),
    )
    for number, pig in sorted(enumerate(pigs, 1), key=lambda p: p[1].keypoints_m[Keypoint.BACK, 2]):
        label = number if pig.seen and number <= MAX_PIGS else IGNORED
        heights[label] = pig.keypoints_m[Keypoint.BACK, 2]
        if label != IGNORED:
            keypoints[label] = pig.keypoints_m - (*origin, 0)
        for piece in pig.pieces:
            hull = cv2.convexHull(fine_cells(piece))
            cv2.fillConvexPoly(owner, hull, (label,), shift=4)
            cv2.fillConvexPoly(core, hull, (0,), shift=4)
        thickness = max(6, round(10 * trunk_length_m(pig.keypoints_m)))
        cv2.polylines(core, [fine_cells(pig.spine)], False, (1,), thickness, shift=4)
    owner, core = owner[2::4, 2::4], core[2::4, 2::4]

    rows, columns = np.nonzero(owner)
    if len(rows):
        centres = (np.c_[columns, rows] + 0.5) * VOTE_CELL_M + origin
        tops = floor.to_camera(np.c_[centres, heights[owner[rows, columns]]])
        owner[rows, columns] *= frame.intrinsics.contains(frame.intrinsics.project(tops))
    return {
        "layers": np.array(layers, np.float16),
        "owner": owner.copy(),
        "core": core * (owner > 0),
        "keypoints": keypoints,
    }


def crop_sample(crop: Crop, labels: Array, keypoints_m: Array) -> Sample:
    """For the outliner."""
    window = crop.window
    keypoints = np.c_[
        window.to_cells(keypoints_m), (keypoints_m[:, 2] - window.plane_height_m) / window.cell_m
    ]
    return {
        "layers": crop.layers().astype(np.float16),
        "labels": labels,
        "keypoints": keypoints.astype(np.float32),
    }


def jitter(rng: np.random.Generator, window: Window) -> Window:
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
