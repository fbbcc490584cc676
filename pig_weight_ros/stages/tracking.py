"""Follows each pig from frame to frame. Time comes from stamps, so dropped frames do no harm."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.frame import NANOSECONDS
from pig_weight_ros.stages.finding import Detection

_TOP_SPEED_M_S = 3.5
_LEFT_AFTER_S = 0.35  # for a pig last seen on its way out of the view
_MIN_CROSSING_M = 0.5


@dataclass(eq=False)
class Track:
    first: Detection
    first_ns: int
    last: Detection
    last_ns: int
    frames: int = 1
    missed: bool = False  # whether a later frame has been searched for it in vain
    velocity_m_s: Array = field(default_factory=lambda: np.zeros(2))

    def age_s(self, stamp_ns: int) -> float:
        """Since it was last seen. The clock may have been stepped back a little."""
        return max(0, stamp_ns - self.last_ns) / NANOSECONDS

    def distance(self, detection: Detection, stamp_ns: int) -> float:
        """How far a detection is from where this pig should be; over 1 is too far."""
        elapsed = self.age_s(stamp_ns)
        miss = (detection.position_m - self.last.position_m - self.velocity_m_s * elapsed).tolist()
        (x, y), length = self.last.heading.tolist(), self.last.length_m
        surge = _TOP_SPEED_M_S if self.frames < 3 else _TOP_SPEED_M_S / 2
        # The middle of a pig that is partly out of view is only a guess.
        whole = self.last.whole and detection.whole
        along = (miss[0] * x + miss[1] * y) / ((0.45 if whole else 0.7) * length + surge * elapsed)
        across = (miss[1] * x - miss[0] * y) / ((0.2 if whole else 0.3) * length + 0.7 * elapsed)
        resized = math.log(detection.length_m / length) / (0.5 if whole else 1.5)
        if self.leaving and self.frames >= 3 and self.last.heading @ detection.heading < -0.5:
            return math.inf  # another pig, coming in where this one goes out
        return math.hypot(along, across, resized)

    def follow(self, detection: Detection, stamp_ns: int) -> None:
        elapsed = self.age_s(stamp_ns)
        if elapsed > 0:
            velocity = (detection.position_m - self.last.position_m) / elapsed
            velocity *= min(1, _TOP_SPEED_M_S / (np.linalg.norm(velocity) + 1e-9))
            self.velocity_m_s += (velocity - self.velocity_m_s) * elapsed / (elapsed + 0.15)
        self.last, self.last_ns, self.frames = detection, stamp_ns, self.frames + 1

    @property
    def leaving(self) -> bool:
        return not self.last.whole and float(self.velocity_m_s @ self.last.position_m) > 0.1


class Tracker:
    def __init__(self, lost_after_s: float) -> None:
        self.tracks: list[Track] = []
        self._lost_after_s = lost_after_s
        self._aisle_axis: Array | None = None

    def update(self, detections: list[Detection], stamp_ns: int) -> tuple[list[Track], list[Track]]:
        """Returns each detection's track, and the tracks that have ended."""
        ended = [t for t in self.tracks if t.age_s(stamp_ns) > self._lost_after_s]
        alive = [track for track in self.tracks if track not in ended]
        distances = np.array([[t.distance(d, stamp_ns) for t in alive] for d in detections])
        distances = distances.reshape(len(detections), len(alive))
        # A track's gate widens while its pig is missing; one that was just seen has first claim.
        staleness = [min(0.5, track.age_s(stamp_ns)) for track in alive]
        pairs = linear_sum_assignment(np.where(distances < 1, distances + staleness, 2))
        matches = {int(d): alive[t] for d, t in zip(*pairs, strict=True) if distances[d, t] < 1}

        for index, detection in enumerate(detections):
            if index in matches:
                matches[index].follow(detection, stamp_ns)
            else:
                matches[index] = Track(detection, stamp_ns, detection, stamp_ns)
                alive.append(matches[index])
        for track in alive:
            track.missed = track.last_ns < stamp_ns
            brief = track.leaving or track.frames < 3
            if brief and track.age_s(stamp_ns) > _LEFT_AFTER_S:
                ended.append(track)
        self.tracks = [track for track in alive if track not in ended]
        return [matches[index] for index in range(len(detections))], ended

    def end_all(self) -> list[Track]:
        ended, self.tracks = self.tracks, []
        return ended

    def direction(self, track: Track) -> int:
        """+1 towards the image's right or, in an aisle that runs up the image, its bottom.

        The first crossing fixes the axis, so that a diagonal aisle keeps one sign.
        """
        travel = track.last.position_m - track.first.position_m
        if self._aisle_axis is not None:
            along = float(travel @ self._aisle_axis)
            return int(np.sign(along)) if abs(along) > _MIN_CROSSING_M else 0
        distance = float(np.linalg.norm(travel))
        if distance < _MIN_CROSSING_M or (distance < 3 * _MIN_CROSSING_M and _turned_back(track)):
            return 0
        sign = int(np.sign(travel[0] if abs(travel[0]) >= abs(travel[1]) else -travel[1]))
        if distance > 3 * _MIN_CROSSING_M:
            self._aisle_axis = sign * travel / distance
        return sign


def _turned_back(track: Track) -> bool:
    return bool(track.first.heading @ track.last.heading < -0.5)
