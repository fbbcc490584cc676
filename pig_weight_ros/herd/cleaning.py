"""Finds outliers: two pigs on a scale, half a pig, another pig's tag, a slip of the finger."""

import numpy as np

from pig_weight_ros.arrays import Array
from pig_weight_ros.spread import MAD_TO_SD

_TOLERANCE = 0.12  # of the weight; a day's gut fill is about 3%, and one estimate's error 4%
_CURVATURE_KG_PER_DAY = 0.4  # more is allowed where weighings are far apart
_NEIGHBOURS = 9


def medians_by(key: Array, kg: Array) -> tuple[Array, Array]:
    """The sorted keys, and each one's median weight."""
    order = np.lexsort((kg, key))
    keys, first, count = np.unique(key[order], return_index=True, return_counts=True)
    return keys, (kg[order][first + (count - 1) // 2] + kg[order][first + count // 2]) / 2


def animal_outliers(day: Array, kg: Array) -> Array:
    """Among one animal's weights from one model."""
    days, medians = medians_by(day, kg)
    index = np.searchsorted(days, day)
    if len(days) < 5:  # no trend to go by, only the day's other weights
        several = np.bincount(index)[index] >= 3
        return several & (np.abs(kg / medians[index] - 1) > _TOLERANCE)
    trend = _local_trend(days, medians)
    # A level that holds for the last three days is news, not an error.
    if np.ptp(medians[-3:]) < _TOLERANCE / 2 * medians[-1]:
        trend[-3:] = medians[-3:]
    spacing = np.gradient(days)
    spacing[[0, -1]] *= 3  # at its ends, a line is furthest from a curve
    allowed = _TOLERANCE * trend + _CURVATURE_KG_PER_DAY * spacing
    return np.abs(kg - trend[index]) > allowed[index]


def pen_outliers(kg: Array) -> Array:
    """Among one day's weights of unknown pigs. Runts are real, so the limit is wide."""
    centre = np.median(kg)
    apart = np.abs(kg - centre)
    return (len(kg) >= 5) & (apart > max(4 * MAD_TO_SD * np.median(apart), 0.5 * centre))


def _local_trend(days: Array, kg: Array) -> Array:
    """A repeated-median line through each day's neighbours, which follows a lasting step."""
    size = min(_NEIGHBOURS, len(days))
    start = np.clip(np.arange(len(days)) - size // 2, 0, len(days) - size)
    window = start[:, None] + np.arange(size)
    x, y = days[window] - days[:, None], kg[window]
    own = np.arange(size)[:, None]
    other = (own + np.arange(1, size)) % size
    slopes = (y[:, other] - y[:, own]) / (x[:, other] - x[:, own])
    slope = np.median(np.median(slopes, axis=2), axis=1, keepdims=True)
    return np.median(y - slope * x, axis=1)
