"""One pig's own view: centred, turned head to the right and scaled to its length.

The crop's grid lies in a level plane through the pig's flanks. Each cell holds the height of
whatever the camera sees through it, so an outline in the crop is the pig's shadow on that plane.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, starmap

import cv2
import numpy as np

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.floor import Floor
from pig_weight_ros.camera.frame import Frame
from pig_weight_ros.camera.intrinsics import Intrinsics

SHAPE = (96, 192)
CELLS_PER_TRUNK = 100
CENTRE = np.array([78.0, 47.5])  # (column, row) of mid-trunk; the head needs more room
_FLANK_DROP = 0.16  # of the trunk's length, from the spine down to the widest level


@dataclass(frozen=True)
class Window:
    """Where a crop lies in the floor frame."""

    x_m: float
    y_m: float
    plane_height_m: float
    heading_rad: float
    cell_m: float
    camera_height_m: float

    @classmethod
    def around(cls, keypoints_m: Array, camera_height_m: float) -> Window:
        """Frame a pig from its five keypoints (5, 3): head, neck, back, buttocks and tail."""
        _, neck, back, _, tail = keypoints_m
        length = float(np.clip(trunk_length_m(keypoints_m), 0.3, 2.2))
        x, y = (neck[:2] + 2 * back[:2] + tail[:2]) / 4
        plane = min(float(back[2]) - _FLANK_DROP * length, camera_height_m - 0.3)
        heading = math.atan2(neck[1] - tail[1], neck[0] - tail[0])
        return cls(float(x), float(y), plane, heading, length / CELLS_PER_TRUNK, camera_height_m)

    @property
    def length_m(self) -> float:
        return self.cell_m * CELLS_PER_TRUNK

    @property
    def drop_m(self) -> float:
        """From the camera down to the crop's plane."""
        return self.camera_height_m - self.plane_height_m

    @property
    def to_ray(self) -> Array:
        """3x3: (column, row, 1) to the floor-frame vector from the camera to that cell."""
        cos, sin = math.cos(self.heading_rad), math.sin(self.heading_rad)
        turn = self.cell_m * np.array([[cos, -sin], [sin, cos]])
        matrix = np.diag([0, 0, -self.drop_m])
        matrix[:2, :2] = turn
        matrix[:2, 2] = (self.x_m, self.y_m) - turn @ CENTRE
        return matrix

    @cached_property
    def nadir(self) -> Array:
        """The (column, row) straight under the camera."""
        return self.to_cells(np.zeros(3))

    def to_floor(self, cells: Array, heights_m: Array) -> Array:
        """The floor-frame points (..., 3) seen through cells (..., 2) at these heights."""
        matrix = self.to_ray
        reach = (self.camera_height_m - heights_m[..., None]) / self.drop_m
        return np.concatenate(
            [(cells @ matrix[:2, :2].T + matrix[:2, 2]) * reach, heights_m[..., None]], axis=-1
        )

    def to_cells(self, points_m: Array) -> Array:
        """The cells (..., 2) through which floor-frame points (..., 3) are seen."""
        cells = (points_m - (0, 0, self.camera_height_m)) @ np.linalg.inv(self.to_ray).T
        return cells[..., :2] / cells[..., 2:]

    def pixels(self, lens: Intrinsics, floor: Floor) -> Array:
        """(rows, columns, 2): where each cell lies in the depth image."""
        return lens.project_grid(floor.rotation.T @ self.to_ray, SHAPE)


@dataclass(frozen=True)
class Crop:
    """`height_m` is NaN where there is no reading; `in_view` is false beyond the image's edge."""

    window: Window
    height_m: Array
    in_view: Array
    color_bgr: Array | None = None

    @classmethod
    def sample(cls, frame: Frame, floor: Floor, window: Window) -> Crop:
        """Take the nearest pixel for each cell: blending would invent surfaces across edges."""
        pixels = window.pixels(frame.intrinsics, floor)
        nearest, _ = cv2.convertMaps(pixels, None, cv2.CV_16SC2, nninterpolation=True)
        depth, rays = (
            cv2.remap(image, nearest, None, cv2.INTER_NEAREST)
            for image in (frame.depth_mm, frame.intrinsics.rays)
        )
        height = (rays @ np.array(floor.up, np.float32)) * (
            depth * np.float32(0.001)
        ) + floor.camera_height_m
        height = np.where(depth > 0, height, np.nan).astype(np.float32)
        color = frame.color_bgr
        if color is not None:
            color = cv2.remap(color, pixels, None, cv2.INTER_LINEAR)
        return cls(window, height, frame.intrinsics.contains(pixels), color)

    def layers(self) -> Array:
        """The outliner's input (4, rows, columns), free of the pig's size.

        Height over the plane in trunk lengths; 1 seen, 0 hole, -1 out of view; and the slope of
        the line of sight along and across the pig.
        """
        window = self.window
        seen = np.isfinite(self.height_m)
        layers = np.empty((4, *SHAPE), np.float32)
        height = (self.height_m - window.plane_height_m) / window.length_m
        layers[0] = np.where(seen, np.clip(height, -0.8, 0.8), 0)
        layers[1] = np.where(self.in_view, seen, -1)
        column, row = window.nadir
        layers[2] = (np.arange(SHAPE[1]) - column) * window.cell_m / window.drop_m
        layers[3] = (np.arange(SHAPE[0])[:, None] - row) * window.cell_m / window.drop_m
        return layers


def trunk_length_m(keypoints_m: Array) -> float:
    """From the neck to the tail through the keypoints between, as seen from above."""
    return sum(starmap(math.dist, pairwise(keypoints_m[1:, :2].tolist())))
