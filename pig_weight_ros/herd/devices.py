"""What ear tag readers and the XK3190-A12 scale indicator send down a serial line."""

import re
from collections import deque
from functools import reduce
from operator import xor
from statistics import median

from pig_weight_ros.tables import KG_PER

_TAG = re.compile(rb"(?:^|[^\d.])(\d{3})[ ._-]?(\d{12})(?!\d)")
_CHECKED = re.compile(rb"(W[GN]([-\d. ]{7})(kg|lb))([0-9A-Fa-f]{2})")
_REVERSED = re.compile(rb"[\d.]{6,7}[-\d ]?")
_STEADY = 0.02


def parse_tag(line: bytes) -> str | None:
    """An ISO 11784 number as 15 digits: the country or maker's three, and the animal's twelve."""
    match = _TAG.search(line)
    return (match[1] + match[2]).decode() if match and int(match[2]) < 2**38 else None


def parse_scale(frame: bytes) -> float | None:
    """Kilograms, from `WG004.139kg3D`, or from `53.6210`, the digits of 126.35 backwards.

    None for an overload or a damaged frame.
    """
    try:
        if match := _CHECKED.search(frame):
            intact = reduce(xor, match[1]) == int(match[4], 16)
            return float(match[2]) * KG_PER[match[3].decode()] if intact else None
        return float(frame[::-1]) if _REVERSED.fullmatch(frame) else None
    except ValueError:
        return None


class Plateau:
    """The indicator has no flag for a steady weight, so this looks for one: once for each pig."""

    def __init__(self, steady_s: float, min_kg: float) -> None:
        self._steady_s, self._min_kg = steady_s, min_kg
        self._readings: deque[tuple[float, float]] = deque(maxlen=5000)
        self._reported_kg: float | None = None

    def add(self, stamp: float, kg: float) -> tuple[float, float] | None:
        """The plateau's middle and its weight, when this reading completes one."""
        readings = self._readings
        if kg < self._min_kg or (self._reported_kg and kg < self._reported_kg / 2):
            self._reported_kg = None  # the pig has stepped off
        if kg < self._min_kg or (readings and not 0 <= stamp - readings[-1][0] <= self._steady_s):
            readings.clear()
        if kg < self._min_kg:
            return None
        readings.append((stamp, kg))
        while len(readings) > 3 and stamp - readings[1][0] >= self._steady_s:
            readings.popleft()
        weights = [weight for _, weight in readings]
        centre = median(weights)
        long_enough = len(readings) >= 3 and stamp - readings[0][0] >= self._steady_s
        if not long_enough or max(weights) - min(weights) > _STEADY * centre:
            return None
        # Another level is reported too: a pig with two feet on the deck, then four, is in doubt.
        if self._reported_kg and abs(centre / self._reported_kg - 1) < 2 * _STEADY:
            return None
        self._reported_kg = centre
        return (readings[0][0] + stamp) / 2, centre
