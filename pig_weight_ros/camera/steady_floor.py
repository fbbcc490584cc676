"""Keeps one floor through a stream: a centimetre of floor is 1.5% of a pig's volume."""

import math

import numpy as np

from pig_weight_ros.camera.floor import Floor, Patches
from pig_weight_ros.camera.frame import NANOSECONDS, Frame
from pig_weight_ros.settings import FloorSettings

_CHECK_NS = NANOSECONDS // 2
_MEMORY = 20  # fits averaged: ten seconds' worth
_FITS_TO_MOVE = 3


class SteadyFloor:
    """Averages fits that agree, and moves only when several in a row show the same new floor."""

    def __init__(self, settings: FloorSettings) -> None:
        self.floor: Floor | None = None
        self.given = settings.camera_height_m > 0
        if self.given:
            right, down = (
                math.tan(math.radians(tilt))
                for tilt in (settings.tilt_right_deg, settings.tilt_down_deg)
            )
            self.floor = Floor.from_normal(-np.array([right, down, 1]), settings.camera_height_m)
        self.moves = 0
        self._checked_ns: int | None = None
        self._fits = 0
        self._rivals: list[Floor] = []

    @property
    def steady(self) -> bool:
        return self.floor is not None and not self._rivals

    def update(self, frame: Frame) -> Floor | None:
        recent = self._checked_ns is not None and 0 <= frame.stamp_ns - self._checked_ns < _CHECK_NS
        if not (self.given or (recent and self.steady)):
            self._checked_ns = frame.stamp_ns
            patches = Patches(frame)
            if fit := patches.fit_floor():
                self._consider(fit, patches)
        return self.floor

    def _consider(self, fit: Floor, patches: Patches) -> None:
        if self.floor is None or _agree(self.floor, fit):
            self._rivals.clear()
            self._fits = min(self._fits + 1, _MEMORY)
            self.floor = _blend(self.floor or fit, fit, 1 / self._fits)
        elif patches.support_m2(self.floor) > 0.5 * patches.support_m2(fit):
            self._rivals.clear()  # a second level surface; the old floor is still there
        else:
            self._rivals = [rival for rival in self._rivals if _agree(rival, fit)] + [fit]
            if len(self._rivals) == _FITS_TO_MOVE:
                self.floor, self._fits, self._rivals = fit, 1, []
                self.moves += 1


def _agree(one: Floor, other: Floor) -> bool:
    return one.angle_deg(other) < 1.5 and abs(one.camera_height_m - other.camera_height_m) < 0.02


def _blend(old: Floor, new: Floor, share: float) -> Floor:
    return Floor.from_normal(
        (1 - share) * np.array(old.up) + share * np.array(new.up),
        (1 - share) * old.camera_height_m + share * new.camera_height_m,
    )
