"""Watches for the faults that spoil a camera slowly or silently."""

import numpy as np

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.frame import NANOSECONDS, Frame

_THUMBNAIL_WIDTH = 80
_FROZEN_NS = 3 * NANOSECONDS
_MEMORY_S = 20.0
_TOO_NEAR_MM = 400  # dust, webs and flies on the glass
_WORSE_SHARE = 0.1
BLIND_SHARE = 0.4


class CameraHealth:
    def __init__(self) -> None:
        self._view: Array | None = None
        self._blindness: Array = np.zeros(0)
        self._stamp_ns = self._changed_ns = 0
        self._watched_s = 0.0
        self._cleanest = 1.0

    def update(self, frame: Frame) -> None:
        step = max(1, frame.intrinsics.width // _THUMBNAIL_WIDTH)
        view = frame.depth_mm[::step, ::step].copy()
        rows, columns = view.shape
        blind = view[rows // 4 : -rows // 4, columns // 4 : -columns // 4] < _TOO_NEAR_MM
        if self._view is None or self._view.shape != view.shape:
            self._blindness, self._watched_s, self._cleanest = blind.astype(float), 0.0, 1.0
        else:
            elapsed_s = float(np.clip((frame.stamp_ns - self._stamp_ns) / NANOSECONDS, 0, 1))
            self._watched_s += elapsed_s
            self._blindness += (
                (blind - self._blindness) * elapsed_s / min(self._watched_s + 1e-9, _MEMORY_S)
            )
        if self._watched_s > _MEMORY_S / 4:
            self._cleanest = min(self._cleanest, self.blind_share)
        if (
            self._view is None
            or not np.array_equal(view, self._view)
            or frame.stamp_ns < self._stamp_ns
        ):
            self._changed_ns = frame.stamp_ns
        self._view, self._stamp_ns = view, frame.stamp_ns

    @property
    def frozen(self) -> bool:
        """A live sensor's noise never repeats."""
        return self._stamp_ns - self._changed_ns > _FROZEN_NS

    @property
    def blind_share(self) -> float:
        """Of the middle of the view: what has had no depth for most of the last while."""
        return float(np.mean(self._blindness > 0.7)) if self._blindness.size else 0.0

    @property
    def dirty(self) -> bool:
        return self._watched_s > _MEMORY_S / 4 and self.blind_share > min(
            BLIND_SHARE, self._cleanest + _WORSE_SHARE
        )
