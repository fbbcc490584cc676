"""One animal's or pen's daily weights, and the straight lines through them.

No line is ever fitted across two models: each has its own level, and only slopes are shared. So
a change of model, or from scale to camera, cannot look like growth.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pig_weight_ros.arrays import Array
from pig_weight_ros.spread import MAD_TO_SD

_HISTORY_DAYS = 365
_BRIDGE_DAYS = 14
_ASSUMED_NOISE, _LEAST_NOISE = 0.02, 0.004  # shares of the weight


@dataclass(frozen=True)
class Series:
    day: Array  # ascending; twice where two models weighed on one day
    kg: Array
    model: Array  # a number for each

    @classmethod
    def of(cls, points: Iterable[tuple[int, str, float]]) -> "Series":
        """From (day, model id, kg). On a shared day, the model that comes later is the newer."""
        ordered = sorted(points, key=lambda point: point[0])
        numbers: dict[str, int] = {}
        return cls(
            np.array([day for day, _, _ in ordered], int),
            np.array([kg for _, _, kg in ordered], float),
            np.array([numbers.setdefault(model, len(numbers)) for _, model, _ in ordered], int),
        )

    def __len__(self) -> int:
        return len(self.day)

    def __getitem__(self, chosen: Array | slice) -> "Series":
        return Series(self.day[chosen], self.kg[chosen], self.model[chosen])

    def current(self) -> "Series":
        """The last year, since the pen was refilled or the tag reused, on one level."""
        if not len(self):
            return self
        refills = np.flatnonzero((self.kg[1:] < 0.6 * self.kg[:-1]) & (self.kg[:-1] > 50))
        series = self[refills[-1] + 1 :] if len(refills) else self
        return series[series.day > series.day[-1] - _HISTORY_DAYS]._levelled()

    def robust_slope(self) -> float | None:
        """Theil-Sen: the median slope between two days."""
        apart = self.day[:, None] - self.day
        pairs = (apart > 0) & (self.model[:, None] == self.model)
        rises = (self.kg[:, None] - self.kg)[pairs]
        return float(np.median(rises / apart[pairs])) if len(rises) else None

    def slopes(self, windows: Array, values: Array | None = None) -> tuple[Array, Array]:
        """Least squares in each row of the boolean `windows`: the slope, and its standard error
        for values with an error of 1. A window without a slope gives 0 and infinity."""
        x, y = self.day - self.day[-1], self.kg if values is None else values
        sxx = sxy = np.zeros(len(windows))
        for model in np.unique(self.model):
            inside = (windows & (self.model == model)).astype(float)
            count, sum_x = np.maximum(inside.sum(axis=1), 1), inside @ x
            sxx = sxx + inside @ (x * x) - sum_x**2 / count
            sxy = sxy + inside @ (x * y) - sum_x * (inside @ y) / count
        spread = np.where(sxx > 0.1, sxx, np.inf)
        return sxy / spread, np.where(sxx > 0.1, spread**-0.5, np.inf)

    def trailing(self, days: int, points: int) -> Array:
        """For each point, a window of the last `days`, or of the last `points` if that is more."""
        age = self.day[:, None] - self.day
        steps = np.arange(len(self))[:, None] - np.arange(len(self))
        return (steps >= 0) & ((age < days) | (steps < points))

    @cached_property
    def noise(self) -> float:
        """A day's error as a share of the weight, from how far days lie from their neighbours."""
        if len(self) < 8:
            return _ASSUMED_NOISE
        share = (self.day[1:-1] - self.day[:-2]) / np.maximum(self.day[2:] - self.day[:-2], 1)
        between = self.kg[:-2] + share * (self.kg[2:] - self.kg[:-2])
        errors = np.abs(self.kg[1:-1] / between - 1) / np.sqrt(1 + share**2 + (1 - share) ** 2)
        return max(MAD_TO_SD * float(np.median(errors)), _LEAST_NOISE)

    def level_on(self, day: float, slope: float) -> float:
        return float(np.median(self.kg + slope * (day - self.day)))

    def _levelled(self) -> "Series":
        """Scale each older model's weights to meet the newer ones', for curves and losses."""
        kg, done = self.kg.copy(), np.zeros(len(self), bool)
        for model in dict.fromkeys(self.model[::-1].tolist()):
            own = self.model == model
            if done.any():
                kg[own] *= replace(self, kg=kg)._ratio(done, own)
            done |= own
        return replace(self, kg=kg)

    def _ratio(self, newer: Array, older: Array) -> float:
        new, old = self[newer], self[older]
        _, in_new, in_old = np.intersect1d(new.day, old.day, return_indices=True)
        if len(in_new):
            return float(np.median(new.kg[in_new] / old.kg[in_old]))
        seam = old.day[np.abs(old.day[:, None] - new.day).min(axis=1).argmin()]
        distance = np.abs(self.day - seam)
        slope = self[(newer | older) & (distance <= _BRIDGE_DAYS)].robust_slope()
        newer = newer & (distance <= _BRIDGE_DAYS)
        if slope is None or not newer.any():
            return 1.0  # too far apart to compare
        newer &= distance < distance[newer].min() + 5
        levels = [self[side].level_on(seam, slope) for side in (newer, older & (distance < 5))]
        return levels[0] / levels[1] if min(levels) > 0 else 1.0
