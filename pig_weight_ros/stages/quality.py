"""The quality gate: which frames are fit for weighing. The others are still tracked."""

from collections import deque
from dataclasses import dataclass
from enum import IntEnum
from statistics import median

import cv2
import numpy as np

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.frame import NANOSECONDS, Frame
from pig_weight_ros.settings import QualitySettings

_THUMBNAIL_WIDTH = 160
_CHANGE_MM = 60  # above a stereo camera's noise on the floor, and far below a piglet's height
_MIN_CHANGED_PIXELS = 4
_REFRESH_NS = NANOSECONDS  # a standing pig still offers a new frame this often
_SHARPNESS_WINDOW = 30
Region = tuple[slice, slice]


class Verdict(IntEnum):
    GOOD = 0
    REPEAT = 1
    BLURRED = 2
    HOLES = 3


@dataclass(frozen=True)
class GatedFrame:
    """`view_ns` is the stamp of the frame that this one repeats, or else its own."""

    frame: Frame
    verdict: Verdict
    view_ns: int


class QualityGate:
    """Judges only the region that changed: over a whole frame, a walking pig hardly shows."""

    def __init__(self, settings: QualitySettings) -> None:
        self._settings = settings
        self._view: Array | None = None
        self._view_ns = 0
        self._sharpness: deque[float] = deque(maxlen=_SHARPNESS_WINDOW)

    def judge(self, frame: Frame) -> GatedFrame:
        step = max(1, frame.intrinsics.width // _THUMBNAIL_WIDTH)
        view, last = frame.depth_mm[::step, ::step].copy(), self._view
        region = None
        if last is not None and last.shape == view.shape:
            region = _changed_region(last, view)
            same = (
                region is None or ssim(last[region], view[region]) > self._settings.max_similarity
            )
            if same and 0 <= frame.stamp_ns - self._view_ns < _REFRESH_NS:
                return GatedFrame(frame, Verdict.REPEAT, self._view_ns)
        self._view, self._view_ns = view, frame.stamp_ns

        verdict = Verdict.GOOD
        if np.mean(view[region or ...] == 0) > self._settings.max_hole_share:
            verdict = Verdict.HOLES
        elif (
            region and frame.color_bgr is not None and self._blurred(frame.color_bgr, region, view)
        ):
            verdict = Verdict.BLURRED
        return GatedFrame(frame, verdict, frame.stamp_ns)

    def _blurred(self, color: Array, region: Region, view: Array) -> bool:
        """Laplacian variance depends on the scene, so it is scaled against recent frames."""
        rows, columns = (
            slice(part.start * size // small, part.stop * size // small + 1)
            for part, size, small in zip(region, color.shape, view.shape, strict=False)
        )
        self._sharpness.append(laplacian_variance(color[rows, columns]))
        typical = median(self._sharpness)
        return self._sharpness[-1] < self._settings.min_sharpness * typical


def laplacian_variance(color_bgr: Array) -> float:
    edges = cv2.Laplacian(cv2.cvtColor(color_bgr, cv2.COLOR_BGR2GRAY), cv2.CV_16S)
    return float(cv2.meanStdDev(edges)[1][0, 0]) ** 2


def ssim(one_mm: Array, other_mm: Array) -> float:
    """Wang et al.'s structural similarity of two depth images, with a dynamic range of 1 m."""
    offset = np.float32(one_mm.mean())  # keeps the squares within float32's precision
    x, y = (one_mm - offset) / 1000, (other_mm - offset) / 1000
    mx, my, xx, yy, xy = (cv2.blur(image, (7, 7)) for image in (x, y, x * x, y * y, x * y))
    structure = (2 * (xy - mx * my) + 0.03**2) / (xx - mx * mx + yy - my * my + 0.03**2)
    mx, my = mx + offset / 1000, my + offset / 1000
    return float(np.mean(structure * (2 * mx * my + 0.01**2) / (mx * mx + my * my + 0.01**2)))


def _changed_region(last: Array, view: Array) -> Region | None:
    """The box around what changed by more than a depth camera flickers.

    Edges wobble, so a reading counts only if no pixel near it read about the same before; holes
    come and go, so only large ones count.
    """
    near = np.ones((3, 3), np.uint8)
    farthest = cv2.dilate(last, near)
    nearest = cv2.erode(last - np.uint16(1), near)  # no reading wraps round to the top
    moved = cv2.max(cv2.subtract(view, farthest), cv2.subtract(nearest, view)) > _CHANGE_MM
    moved &= (view > 0) & (farthest > 0)
    flipped = (view > 0) != (last > 0)
    changed = cv2.erode(moved.view(np.uint8), np.ones((2, 2), np.uint8))
    changed |= cv2.erode(flipped.view(np.uint8), np.ones((7, 7), np.uint8), borderValue=0)
    if cv2.countNonZero(changed) < _MIN_CHANGED_PIXELS:
        return None
    left, top, width, height = cv2.boundingRect(changed)
    return slice(max(0, top - 4), top + height + 4), slice(max(0, left - 4), left + width + 4)
