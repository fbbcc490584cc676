"""What a series of daily weights says: the weight now, the gain, and what is to come.

Forecasts follow a Gompertz curve, on which gain rises until about 90 kg and then eases. Its one
free number, the rate, is the animal's own as far as its weights pin it down, and else typical.
"""

import math
from dataclasses import dataclass

import numpy as np

from pig_weight_ros.herd.series import Series
from pig_weight_ros.spread import MAD_TO_SD

_MATURE_KG = 250.0
_TYPICAL_RATE = 0.9 * math.e / _MATURE_KG  # a day; gain then peaks at 0.9 kg a day
_RATE_SPREAD = 0.2 * _TYPICAL_RATE
_RECENT_DAYS, _RATE_DAYS, _LEAST_DAYS = 14, 35, 3
_HORIZON_DAYS = 365


@dataclass(frozen=True)
class Growth:
    first_day: int
    last_day: int
    days_weighed: int
    weight_kg: float  # on the last day
    gain_kg_per_day: float | None  # over all the days
    gain_sd: float | None
    recent_gain_kg_per_day: float | None
    rate: float

    def weight_on(self, day: int) -> float:
        mature = _mature_kg(self.weight_kg)
        left = math.exp(-max(self.rate, 0) * (day - self.last_day))
        return mature * (self.weight_kg / mature) ** left

    def day_reaching(self, kg: float) -> int | None:
        """The last day weighed if it is there already; None if not within a year."""
        if self.weight_kg >= kg:
            return self.last_day
        mature = _mature_kg(self.weight_kg)
        if self.rate <= 0 or kg >= mature:
            return None
        days = math.log(math.log(mature / self.weight_kg) / math.log(mature / kg)) / self.rate
        return self.last_day + math.ceil(days) if days <= _HORIZON_DAYS else None


def fit_growth(series: Series) -> Growth:
    """`series` is `current()`, and not empty."""
    last = int(series.day[-1])
    recent, _ = _gain(series[series.trailing(_RECENT_DAYS, 3)[-1]], series.noise)
    week = series[series.day > last - 7][-5:]
    weight = max(week.level_on(last, recent or 0), float(week.kg.min()))
    return Growth(
        int(series.day[0]),
        last,
        len(np.unique(series.day)),
        round(weight, 2),
        *_gain(series, series.noise),
        recent,
        _rate(series, weight),
    )


def _mature_kg(weight_kg: float) -> float:
    return max(_MATURE_KG, 1.5 * weight_kg)  # sows and boars


def _gain(series: Series, noise: float) -> tuple[float | None, float | None]:
    slope = series.robust_slope()
    if slope is None or np.ptp(series.day) < _LEAST_DAYS:
        return None, None
    residuals = series.kg - slope * (series.day - series.day[-1])
    for model in np.unique(series.model):
        residuals[series.model == model] -= np.median(residuals[series.model == model])
    sd = max(MAD_TO_SD * np.median(np.abs(residuals)), noise * np.median(series.kg))
    # Gut fill carries over to the next day, so days are worth fewer than their number.
    carry = np.clip(residuals[1:] @ residuals[:-1] / max(residuals @ residuals, 1e-9), 0, 0.8)
    _, (error,) = series.slopes(np.ones((1, len(series)), bool))
    return round(slope, 4), round(float(sd * error * np.sqrt((1 + carry) / (1 - carry))), 4)


def _rate(series: Series, weight_kg: float) -> float:
    mature = _mature_kg(weight_kg)
    to_go = np.log(mature / np.minimum(series.kg, 0.95 * mature))
    window = series.trailing(_RATE_DAYS, 3)[-1:]
    (own,), (error,) = series.slopes(window, -np.log(to_go))
    trust = 1 / (1 + (error * series.noise / to_go[-1] / _RATE_SPREAD) ** 2)
    return float(trust * own + (1 - trust) * _TYPICAL_RATE)
