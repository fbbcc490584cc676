"""Keeps the most promising frames of one passage, chosen by stamp and score and never by load."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.frame import NANOSECONDS
from pig_weight_ros.stages.sighting import Glimpse

_CAPACITY = 16
_SLOT_M = 0.1  # frames nearer to each other than this show the same thing
_SLOT_NS = NANOSECONDS // 2
_PLACE_M = 0.3
_PER_PLACE = 6  # a pig that lingers under a rail must not push out its clear frames


@dataclass
class _Slot:
    opened_ns: int
    opened_at_m: Array
    glimpse: Glimpse


class Shortlist:
    def __init__(self) -> None:
        self._slots: list[_Slot] = []
        self._latest: _Slot | None = None

    def offer(self, glimpse: Glimpse) -> bool:
        """Consider a frame. True if it shows a new place or moment."""
        stamp, position = glimpse.frame.stamp_ns, glimpse.detection.position_m
        slot = self._latest
        if (
            slot
            and stamp - slot.opened_ns < _SLOT_NS
            and np.hypot(*position - slot.opened_at_m) < _SLOT_M
        ):
            if glimpse.cost < slot.glimpse.cost:
                slot.glimpse = glimpse
            return False
        if len(self._slots) == _CAPACITY:
            self._evict()
        self._latest = _Slot(stamp, position, glimpse)
        self._slots.append(self._latest)
        return True

    def best_first(self) -> list[Glimpse]:
        return sorted((slot.glimpse for slot in self._slots), key=lambda glimpse: glimpse.cost)

    def _evict(self) -> None:
        places = [tuple(np.rint(slot.opened_at_m / _PLACE_M)) for slot in self._slots]
        counts = Counter(places)
        ranks = [
            (counts[p] > _PER_PLACE, s.glimpse.cost)
            for p, s in zip(places, self._slots, strict=True)
        ]
        del self._slots[ranks.index(max(ranks))]
