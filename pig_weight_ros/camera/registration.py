"""Brings colour from its own lens onto the depth image's pixels."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.intrinsics import Intrinsics

Pose = tuple[float, ...]  # x, y, z, qx, qy, qz, qw
IDENTITY: Pose = (0, 0, 0, 0, 0, 0, 1)
_FAR_MM = 3000  # stands in where there is no depth
_MAX_FRAMES = 256


class TransformTree:
    """The fixed transforms between a camera's frames, as /tf_static or /tf gave them."""

    def __init__(self) -> None:
        self._parents: dict[str, tuple[str, Pose]] = {}

    def add(self, message: Any) -> None:
        """A tf2_msgs TFMessage."""
        for link in message.transforms:
            t, q = link.transform.translation, link.transform.rotation
            pose, child = (t.x, t.y, t.z, q.x, q.y, q.z, q.w), link.child_frame_id.lstrip("/")
            sound = np.isfinite(pose).all() and any(pose[3:])
            if sound and (child in self._parents or len(self._parents) < _MAX_FRAMES):
                self._parents[child] = (link.header.frame_id.lstrip("/"), pose)

    def between(self, source: str, target: str) -> Pose | None:
        """What takes points in `source` into `target`, or None if the two are not connected."""
        (root, up), (other_root, down) = self._to_root(source), self._to_root(target)
        if root != other_root:
            return None
        matrix = np.linalg.inv(down) @ up
        return tuple(
            np.r_[matrix[:3, 3], Rotation.from_matrix(matrix[:3, :3]).as_quat()].round(6).tolist()
        )

    def _to_root(self, frame: str) -> tuple[str, Array]:
        frame, matrix = frame.lstrip("/"), np.eye(4)
        for _ in range(len(self._parents)):  # bounded, in case the links form a loop
            if frame not in self._parents:
                break
            frame, pose = self._parents[frame]
            matrix = _matrix(pose) @ matrix
        return frame, matrix


def register_color(
    color_bgr: Array,
    color_lens: Intrinsics,
    depth_mm: Array,
    depth_lens: Intrinsics,
    depth_to_color: Pose,
) -> Array:
    """The colour that each depth pixel has; black where the colour camera does not see it."""
    if color_lens == depth_lens and math.dist(depth_to_color, IDENTITY) < 1e-6:
        return color_bgr
    rays, shift = _projection(depth_lens, color_lens, depth_to_color)
    nearness = np.float32(1000) / np.where(depth_mm > 0, depth_mm, np.uint16(_FAR_MM))
    u, v, w = (ray + offset * nearness for ray, offset in zip(rays, shift, strict=True))
    if not color_lens.distortion:
        return cv2.remap(color_bgr, u / w, v / w, cv2.INTER_NEAREST)
    pixels = cv2.remap(
        _undistortion(color_lens), u / w, v / w, cv2.INTER_NEAREST, borderValue=(-1, -1)
    )
    return cv2.remap(color_bgr, pixels, None, cv2.INTER_NEAREST)


def _matrix(pose: Sequence[float]) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_quat(pose[3:]).as_matrix(), pose[:3]
    return matrix


@lru_cache(maxsize=1)
def _undistortion(lens: Intrinsics) -> Array:
    """For each pixel of the same lens without distortion, the nearest pixel with it."""
    pixels = lens.project_grid(np.linalg.inv(lens.matrix), (lens.height, lens.width))
    return cv2.convertMaps(pixels, None, cv2.CV_16SC2, nninterpolation=True)[0]


@lru_cache(maxsize=1)
def _projection(depth_lens: Intrinsics, color_lens: Intrinsics, pose: Pose) -> tuple[Array, Array]:
    camera = (color_lens.matrix @ _matrix(pose)[:3]).astype(np.float32)
    return np.ascontiguousarray(np.moveaxis(depth_lens.rays @ camera[:, :3].T, -1, 0)), camera[:, 3]
