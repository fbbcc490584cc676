"""Finds every pig in the view, coarsely and on every frame."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from pig_weight_ros.anatomy import Keypoint
from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.crop import trunk_length_m
from pig_weight_ros.camera.floor import Floor
from pig_weight_ros.camera.frame import Frame
from pig_weight_ros.camera.height_map import VOTE_CELL_M, HeightMap
from pig_weight_ros.models.network import Network
from pig_weight_ros.settings import RegionSettings

MAX_PIGS = 32
_MIN_CORE_CELLS = 5


@dataclass(frozen=True)
class Detection:
    keypoints_m: Array  # (5, 3) in the floor frame; those out of view are extrapolated
    in_view: Array  # (5,)

    @property
    def position_m(self) -> Array:
        return self.keypoints_m[Keypoint.BACK, :2]

    @cached_property
    def whole(self) -> bool:
        return bool(self.in_view.all())

    @cached_property
    def length_m(self) -> float:
        return max(trunk_length_m(self.keypoints_m), 0.3)

    @cached_property
    def heading(self) -> Array:
        axis = self.keypoints_m[Keypoint.NECK, :2] - self.keypoints_m[Keypoint.TAIL, :2]
        return axis / (np.linalg.norm(axis) + 1e-9)


def find_pigs(
    finder: Network, height_map: HeightMap, frame: Frame, floor: Floor, region: RegionSettings
) -> list[Detection]:
    """Pigs may touch, but the strips along their spines do not: each strip is one pig."""
    (output,) = finder(height_map.layers)
    _, labels = cv2.connectedComponents((output[1] > 0).astype(np.uint8))
    rows, columns = np.nonzero(labels)
    strips, belief = labels[rows, columns], 1 / (1 + np.exp(-output[1, rows, columns]))
    votes = output[2:, rows, columns].T.reshape(-1, len(Keypoint), 3).astype(np.float64)
    votes[..., :2] += ((np.c_[columns, rows] + 0.5) * VOTE_CELL_M + height_map.origin_m)[:, None]

    found: list[Detection] = []
    sizes = np.bincount(strips)
    for strip in np.argsort(-sizes)[:MAX_PIGS]:
        if sizes[strip] < _MIN_CORE_CELLS:
            break
        cells = strips == strip
        keypoints = np.tensordot(belief[cells], votes[cells], 1) / belief[cells].sum(dtype=float)
        pixels = frame.intrinsics.project(floor.to_camera(keypoints))
        u, v = np.clip(pixels[Keypoint.BACK] / frame.depth_mm.shape[::-1], 0, 1)
        if not (region.left <= u <= region.right and region.top <= v <= region.bottom):
            continue
        pig = Detection(keypoints, frame.intrinsics.contains(pixels))
        # A rail can cut one strip in two; both halves then vote for the same pig.
        if not any(same_pig(other.keypoints_m, keypoints) for other in found):
            found.append(pig)
    return found


def same_pig(keypoints_m: Array, others_m: Array) -> bool:
    """Whether two sets of keypoints are too close to be two trunks."""
    axis = keypoints_m[Keypoint.NECK, :2] - keypoints_m[Keypoint.TAIL, :2]
    apart = others_m[Keypoint.BACK, :2] - keypoints_m[Keypoint.BACK, :2]
    along, across = np.abs([axis @ apart, axis[0] * apart[1] - axis[1] * apart[0]])
    return bool(along <= 0.5 * (axis @ axis) and across <= 0.13 * (axis @ axis))
