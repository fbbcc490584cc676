"""The floor plane, found in the data with pigs in view.

The floor frame has its origin under the camera, z up, and x along the image's rows.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.frame import Frame

MAX_TILT_DEG = 35.0
MOUNT_RANGE_M = (1.0, 5.0)
MIN_AREA_M2 = 0.08  # a sorting crate with a pig in it shows little more
_PATCHES = 5000
_TRIALS = 96
_BAND_M = 0.02
_FLAT_M = 0.008
_PLUMB_M4 = 0.01  # the plumb line holds the tilt as firmly as 0.6 m by 0.6 m of floor would


@dataclass(frozen=True)
class Floor:
    """`up` is the floor's unit normal in the camera frame, pointing towards the camera."""

    up: tuple[float, float, float]
    camera_height_m: float

    @classmethod
    def from_normal(cls, normal: Array, camera_height_m: float) -> Floor:
        x, y, z = map(float, normal / np.linalg.norm(normal))
        return cls((x, y, z), float(camera_height_m))

    @classmethod
    def from_numbers(cls, numbers: Sequence[float]) -> Floor | None:
        """The inverse of `numbers`; None for none."""
        return cls((numbers[0], numbers[1], numbers[2]), numbers[3]) if len(numbers) else None

    @property
    def numbers(self) -> list[float]:
        """As messages, records and manifests hold a floor."""
        return [*map(float, self.up), float(self.camera_height_m)]

    @cached_property
    def rotation(self) -> Array:
        """Turns camera-frame directions into floor-frame directions."""
        up = np.array(self.up)
        along = np.array([1.0, 0, 0]) - up[0] * up
        along /= np.linalg.norm(along)
        return np.stack([along, np.cross(up, along), up])

    def to_floor(self, camera_points: Array) -> Array:
        return camera_points @ self.rotation.T + (0, 0, self.camera_height_m)

    def to_camera(self, floor_points: Array) -> Array:
        return (floor_points - (0, 0, self.camera_height_m)) @ self.rotation

    @property
    def tilt_deg(self) -> float:
        """Between the optical axis and straight down."""
        return self.angle_deg(Floor((0, 0, -1), 0))

    def angle_deg(self, other: Floor) -> float:
        return math.degrees(math.acos(min(1.0, float(np.dot(self.up, other.up)))))


class Patches:
    """A frame as a few thousand small surface patches, each with its position, normal and area."""

    def __init__(self, frame: Frame) -> None:
        lens = frame.intrinsics
        step = max(1, round(math.sqrt(frame.depth_mm.size / _PATCHES)))
        # The median closes the gaps between slats, so that the pit below is not taken for floor.
        half = max(1, step // 2)
        smooth = cv2.medianBlur(np.ascontiguousarray(frame.depth_mm[::half, ::half]), 3)
        depth = smooth[::2, ::2].astype(np.float32) / 1000
        points = lens.rays[:: 2 * half, :: 2 * half] * depth[..., None]
        normals = np.cross(
            points[2:, 1:-1] - points[:-2, 1:-1], points[1:-1, 2:] - points[1:-1, :-2]
        )
        normals /= np.linalg.norm(normals, axis=-1, keepdims=True) + 1e-12
        seen = cv2.erode((depth > 0).astype(np.uint8), cv2.getStructuringElement(1, (3, 3))) > 0
        self._all_normals = normals[seen[1:-1, 1:-1]]
        level = seen[1:-1, 1:-1] & (-normals[..., 2] > math.cos(math.radians(MAX_TILT_DEG + 10)))
        self.points = points[1:-1, 1:-1][level]
        self.normals = normals[level]
        self.areas_m2 = (self.points[:, 2] * 2 * half) ** 2 / (lens.fx * lens.fy)

    def support_m2(self, floor: Floor) -> float:
        """The area of the patches that lie on this floor."""
        heights = self.points @ np.array(floor.up, np.float32) + floor.camera_height_m
        return float(self.areas_m2[np.abs(heights) < _BAND_M].sum())

    def fit_floor(self) -> Floor | None:
        """The largest level plane with little beneath it, or None if the view has none."""
        if len(self.points) < 30:
            return None
        ups, distances = self._trial_planes()
        heights = ups @ self.points.T + distances[:, None]
        scores = _merit(heights) @ self.areas_m2
        plumb = self._plumb_line(ups[scores.argmax()])
        best = np.argsort(_lean_cost(ups @ plumb) - scores)[:3]
        finalists = [self._refine(ups[i], distances[i], plumb) for i in best]
        floor = max(
            finalists, key=lambda f: self._closeness(f) - _lean_cost(plumb @ np.array(f.up))
        )
        plausible = (
            floor.tilt_deg < MAX_TILT_DEG
            and MOUNT_RANGE_M[0] <= floor.camera_height_m <= MOUNT_RANGE_M[1]
            and self.support_m2(floor) >= MIN_AREA_M2
        )
        return floor if plausible else None

    def _trial_planes(self) -> tuple[Array, Array]:
        """Planes through a patch and two others that face the same way at a similar height."""
        rng = np.random.default_rng(0)
        chance = self.areas_m2.astype(np.float64)
        picks = rng.choice(len(self.points), (_TRIALS, 24), p=chance / chance.sum())
        offsets = self.points[picks[:, 1:]] - self.points[picks[:, :1]]
        rise = np.abs(np.einsum("tnk,tk->tn", offsets, self.normals[picks[:, 0]]))
        slope = rise / (np.linalg.norm(offsets, axis=-1) + 1e-6) + rng.uniform(0, 0.15, rise.shape)
        first, second = np.take_along_axis(offsets, np.argsort(slope)[:, :2, None], 1).swapaxes(
            0, 1
        )
        ups = np.cross(first, second) - np.array([0, 0, 1e-9], np.float32)
        ups *= -np.sign(ups[:, 2:]) / np.linalg.norm(ups, axis=1, keepdims=True)
        return ups, -np.einsum("tk,tk->t", ups, self.points[picks[:, 0]])

    def _plumb_line(self, up: Array) -> Array:
        """The direction that the barn is built along: walls upright, floor and rails level.

        It steadies the tilt where a pig leaves only scraps of floor in sight.
        """
        normals = self._all_normals
        for spread in np.radians([12, 8, 6, 4, 4, 4]) ** 2:
            along = (normals @ up.astype(np.float32)) ** 2
            upright, level = (
                1 / (1 + miss / np.float32(spread)) ** 2 for miss in (along, 1 - along)
            )
            up = np.linalg.eigh((normals.T * (upright - level)) @ normals)[1][:, 0]
        return -up if up[2] > 0 else up

    def _refine(self, up: Array, distance: float, plumb: Array) -> Floor:
        """Reweighted least squares, which settles on one answer whichever trial it starts from."""
        points = self.points.T.astype(np.float64, order="C")
        areas = self.areas_m2 * (self.normals @ up > 0.85)
        stiffness = _PLUMB_M4 * np.outer(plumb, plumb)
        for _ in range(12):
            weights = areas * _nearness(up @ points + distance) ** 2 + 1e-15
            centre = points @ weights / weights.sum()
            spread = points - centre[:, None]
            up = np.linalg.eigh((spread * weights) @ spread.T - stiffness)[1][:, 0]
            up = -up if up[2] > 0 else up
            distance = -float(up @ centre)
        return Floor.from_normal(up, distance)

    def _closeness(self, floor: Floor) -> float:
        heights = self.points @ np.array(floor.up) + floor.camera_height_m
        return float(self.areas_m2 @ _merit(heights))


def explain_no_floor(frame: Frame) -> str:
    """The likeliest cause and its cure, in words that do not change from frame to frame."""
    readings = frame.depth_mm[::4, ::4].ravel()
    readings = readings[readings > 0] / 1000
    units = "16-bit depth must be millimetres (or set camera.depth_unit_m), and float depth metres"
    nearest, farthest = MOUNT_RANGE_M
    if len(readings) < frame.depth_mm.size / 16 * 0.03:
        return (
            "no floor found: almost no pixel has a depth within 10 m; uncover the lens, "
            f"or check the unit: {units}"
        )
    if not nearest <= np.quantile(readings, 0.9) <= farthest:
        return (
            f"no floor found {nearest:.0f}-{farthest:.0f} m from the camera, "
            f"which is likely a unit error: {units}"
        )
    return f"no floor found; point the camera down at one, within {MAX_TILT_DEG:.0f} degrees"


def _nearness(heights: Array) -> Array:
    """Sharply peaked, so that a flat floor beats a plane laid across the floor and a ramp."""
    return 1 / (1 + (heights / _FLAT_M) ** 2)


def _merit(heights: Array) -> Array:
    """Backs and rail tops are level too, but the floor is seen beneath them."""
    return _nearness(heights) - np.float32(0.25) * (heights < -0.25)


def _lean_cost(cosine: Array) -> Array:
    """In square metres of floor, and bounded: leaning walls must not outvote a floor in plain
    sight."""
    return MIN_AREA_M2 * np.minimum(1, (1 - cosine**2) / math.radians(5) ** 2)
