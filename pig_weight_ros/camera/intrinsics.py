"""The lens model: which ray each pixel looks along."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from pig_weight_ros.arrays import Array
from pig_weight_ros.errors import InputError

MAX_PIXELS = 4096 * 3072  # the largest image that a supported camera aligns its depth to
WIDEST_SLOPE = 3.0  # 72 degrees off the axis: wider than any depth camera


@dataclass(frozen=True)
class Intrinsics:
    """A pinhole camera with OpenCV's radial and tangential distortion, or its fisheye model."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    fisheye: bool = False

    def __post_init__(self) -> None:
        numbers = (self.fx, self.fy, self.cx, self.cy, *self.distortion)
        if not all(map(math.isfinite, numbers)) or min(self.fx, self.fy) <= 0:
            raise InputError(
                "the intrinsics are zero or not numbers; calibrate the camera, "
                "or give a calibration file"
            )
        check_size(self.width, self.height)
        if min(self.fx, self.fy) < max(self.width, self.height) / 20:
            raise InputError(
                f"a focal length of {self.fx:g} is not in pixels; calibrate the camera"
            )
        if len(self.distortion) not in ((4,) if self.fisheye else (0, 4, 5, 8, 12, 14)):
            raise InputError(
                f"{len(self.distortion)} distortion coefficients fit no lens model; give 5 or 8, "
                "or 4 for a fisheye"
            )

    @classmethod
    def from_matrix(
        cls,
        width: int,
        height: int,
        matrix: Sequence[float],
        distortion: Sequence[float] = (),
        model: str = "",
    ) -> Intrinsics:
        """Build from a row-major 3x3 camera matrix."""
        fx, _, cx, _, fy, cy, _, _, _ = map(float, matrix)
        coefficients = tuple(map(float, distortion))
        if model.lower().startswith(("equidistant", "fisheye", "kannala")):
            return cls(int(width), int(height), fx, fy, cx, cy, coefficients[:4], fisheye=True)
        # Drivers mislabel the other models, so the number of coefficients decides.
        return cls(
            int(width), int(height), fx, fy, cx, cy, coefficients if any(coefficients) else ()
        )

    @property
    def matrix(self) -> Array:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], float)

    @property
    def rays(self) -> Array:
        """(height, width, 3): the camera-frame point that each pixel sees at a depth of 1 m."""
        return _rays(self)

    def project(self, points: Array) -> Array:
        """Camera-frame points (n, 3) to pixels (n, 2)."""
        points, still = np.ascontiguousarray(points, np.float64).reshape(-1, 1, 3), np.zeros(3)
        pixels, _ = self._model.projectPoints(
            points, still, still, self.matrix, np.array(self.distortion)
        )
        return pixels.reshape(-1, 2)

    def project_slopes(self, x: Array, y: Array) -> tuple[Array, Array]:
        """The columns and rows of float32 x/z and y/z.

        For whole images, where `project` is slow.
        """
        if not self.distortion:
            return x * self.fx + self.cx, y * self.fy + self.cy
        table, (left, top), pitch = _distortion_table(self)
        # OpenCV takes at most 32767 places in a row.
        places = (
            np.resize((s - low) / pitch, (-(-s.size // 1024), 1024))
            for s, low in ((x, left), (y, top))
        )
        pixels = cv2.remap(table, *places, cv2.INTER_LINEAR, borderValue=(-1e4, -1e4))
        u, v = (axis.ravel()[: x.size].reshape(x.shape) for axis in cv2.split(pixels))
        return u, v

    def contains(self, pixels: Array) -> Array:
        """Which of the pixels (..., 2) lie inside the image."""
        u, v = pixels[..., 0], pixels[..., 1]
        return (u > -0.5) & (u < self.width - 0.5) & (v > -0.5) & (v < self.height - 0.5)

    def project_grid(self, grid_to_camera: Array, shape: tuple[int, int]) -> Array:
        """Pixels (rows, columns, 2) of a flat grid, given the 3x3 map of (column, row, 1)."""
        columns, rows = self._model.initUndistortRectifyMap(
            self.matrix,
            np.array(self.distortion),
            np.linalg.inv(grid_to_camera),
            np.eye(3),
            shape[::-1],
            cv2.CV_32FC1,
        )
        return cv2.merge([columns, rows])

    @property
    def _model(self) -> Any:
        return cv2.fisheye if self.fisheye else cv2


def check_size(width: int, height: int) -> None:
    """Refuse an image size before any memory is spent on it."""
    if min(width, height) < 1 or width * height > MAX_PIXELS:
        raise InputError(
            f"an image of {width}x{height} is empty or over the limit of 4096x3072; "
            "check the camera's resolution"
        )


@lru_cache(maxsize=4)
def _rays(lens: Intrinsics) -> Array:
    rays = np.ones((lens.height, lens.width, 3), np.float32)
    rays[..., 0] = np.arange(lens.width)
    rays[..., 1] = np.arange(lens.height)[:, None]
    if lens.distortion:
        pixels = np.ascontiguousarray(rays[..., :2]).reshape(-1, 1, 2)
        straight = lens._model.undistortPoints(pixels, lens.matrix, np.array(lens.distortion))
        rays[..., :2] = straight.reshape(lens.height, lens.width, 2)
    else:
        rays[..., 0] = (rays[..., 0] - lens.cx) / lens.fx
        rays[..., 1] = (rays[..., 1] - lens.cy) / lens.fy
    rays.flags.writeable = False
    return rays


@lru_cache(maxsize=2)
def _distortion_table(lens: Intrinsics) -> tuple[Array, list[float], float]:
    """The pixels of a grid of slopes that covers the view; its corner and its pitch."""
    slopes = np.clip(lens.rays[..., :2].reshape(-1, 2), -WIDEST_SLOPE, WIDEST_SLOPE)
    pitch = float(np.ptp(slopes, axis=0).max()) / max(lens.width, lens.height)
    left, top = corner = (slopes.min(axis=0) - 2 * pitch).tolist()
    columns, rows = (np.ptp(slopes, axis=0) / pitch + 6).astype(int).tolist()
    grid = np.array([[pitch, 0, left], [0, pitch, top], [0, 0, 1]])
    return lens.project_grid(grid, (rows, columns)), corner, pitch
