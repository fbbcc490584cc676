"""Signs of trouble in daily figures. Each is a spell of days, so that it is raised only once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pig_weight_ros.arrays import Array
from pig_weight_ros.herd.series import Series

STALLED, LOSS, NOT_SEEN = "stalled_growth", "weight_loss", "not_seen"
WIDENING, DRIFT = "widening_pen", "calibration_drift"

_RECENT_DAYS, _BEFORE_DAYS = 12, 21
_STALLED, _RECOVERED = 0.65, 0.8  # shares of the gain before
_SURE = 3.0  # standard errors
_GROWER_KG, _LEAST_GROWER_GAIN = (30, 120), 0.5
_AMPLE_GAIN = 1.2  # kg a day; more is a pig catching up, and no standard to hold it to
_LEAST_LOSS = 0.03
_WIDER = 1.25


@dataclass(frozen=True)
class Spell:
    kind: str
    day: int
    cleared_day: int | None
    text: str  # in shares, not kg, so that it reads the same for those who use lb


def stalls(series: Series) -> list[Spell]:
    """The last twelve days' gain against that of the three weeks before."""
    recent = series.trailing(_RECENT_DAYS, 3)
    start = recent.argmax(axis=1)
    gain, error = series.slopes(recent)
    before, before_error = (v[start] for v in series.slopes(series.trailing(_BEFORE_DAYS, 4)))
    # A grower that never grew has no better past to be compared with.
    grower = (series.kg > _GROWER_KG[0]) & (series.kg < _GROWER_KG[1])
    least = np.where(grower, _LEAST_GROWER_GAIN, 0)
    known = (before > least) & (series.day[start] - series.day[0] >= _RECENT_DAYS)
    expected = np.where(known, before, least)
    doubt = series.noise * series.kg * np.hypot(error, np.where(known, before_error, 0))
    long_enough = series.day - series.day[0] >= _RECENT_DAYS
    begins = (gain < _STALLED * expected) & (expected - gain > _SURE * doubt) & (expected > 0.2)
    return _spells(
        STALLED,
        series.day,
        begins & long_enough,
        lambda i: (gain > _RECOVERED * min(expected[i], _AMPLE_GAIN)) & np.isfinite(error),
        lambda i: f"Gain fell to {max(gain[i] / expected[i], 0):.0%} of what was expected.",
    )


def losses(series: Series) -> list[Spell]:
    """Two weighings in a row well under the same model's recent peak."""
    if len(series) < 4:
        return []
    kg = series.kg
    held = np.r_[0, np.minimum(kg[1:], kg[:-1])]  # one high day is no peak
    now = np.r_[kg[0], np.maximum(kg[1:], kg[:-1])]
    same_model = series.model[:, None] == series.model
    peak = np.where(series.trailing(_BEFORE_DAYS, 4) & same_model, held, 0).max(axis=1)
    lost = 1 - now / np.maximum(peak, 1e-9)
    return _spells(
        LOSS,
        series.day,
        lost > max(_LEAST_LOSS, _SURE * series.noise),
        lambda i: held >= peak[i],
        lambda i: f"Weight fell by {lost[i]:.0%}.",
    )


def widenings(day: Array, spread: Array, count: Array) -> list[Spell]:
    """A pen's spread, as a share of its mean, normally narrows as the pigs grow."""
    age = day[:, None] - day
    now, before, doubt = np.zeros((3, len(day)))
    for i, ages in enumerate(age):
        week, earlier = (ages >= 0) & (ages < 7), (ages >= 14) & (ages < 42)
        if earlier.any():
            now[i], before[i] = np.median(spread[week]), np.median(spread[earlier])
            doubt[i] = 1 / np.sqrt(2 * min(count[week].sum(), count[earlier].sum()))
    return _spells(
        WIDENING,
        day,
        (now > np.maximum(_WIDER, 1 + _SURE * doubt) * before) & (now > before + 0.02),
        lambda i: now < 1.1 * before[i],
        lambda i: f"The spread grew from {before[i]:.0%} to {now[i]:.0%} of the mean weight.",
    )


def _spells(
    kind: str, day: Array, begins: Array, ends: Callable[[int], Array], text: Callable[[int], str]
) -> list[Spell]:
    spells, free = [], 0
    for i in np.flatnonzero(begins).tolist():
        if i >= free:
            later = np.flatnonzero((ends(i) & ~begins)[i:])
            free = i + later[0] if len(later) else len(day)
            spells.append(Spell(kind, int(day[i]), int(day[free]) if len(later) else None, text(i)))
    return spells
