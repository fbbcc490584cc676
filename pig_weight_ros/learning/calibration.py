"""Fits a site's calibration: Bayesian regression of log(scale / prior), shrunk towards no change.

One weight moves the constant. The slope and the shape terms have tight priors, so they move only
as far as the number and the spread of the animals support.
"""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy import stats

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.floor import Floor
from pig_weight_ros.errors import InputError
from pig_weight_ros.learning.animals import Weighing
from pig_weight_ros.models.calibration import Calibration, Terms, same_mount, shape
from pig_weight_ros.models.manifest import Prior
from pig_weight_ros.spread import MAD_TO_SD, Z_90

SHAPES = ("length_m", "height_m", "shoulder_width_m", "belly_width_m", "hip_width_m")
CONFORMAL_FROM = 19  # animals; with fewer, a 90% quantile is little more than the largest error
# Before any weight is seen: one animal's scatter, worth this many animals; then how far the
# constant, the slope and each shape term may be from the prior's.
_SCATTER, _SCATTER_ANIMALS = 0.042, 5
_CONSTANT_SD, _SLOPE_SD, _SHAPE_SD = 0.15, 0.04, 0.12
_GROUP_SD = 0.01  # a truck scale's own error, and gut fill between it and the aisle
_BELIEVABLE = math.log(1.5)  # no herd is farther from the prior; a wrong unit is
_SLIPS = {
    "pounds given as kilograms": 2.2046,
    "kilograms given as pounds": 1 / 2.2046,
    "a decimal point one place too far right": 10,
    "a decimal point one place too far left": 0.1,
    "a decimal point two places too far right": 100,
    "grams": 1000,
}


@dataclass(frozen=True)
class Suspect:
    weighing: Weighing
    expected_kg: float

    def __str__(self) -> str:
        ratio = self.weighing.scale_kg / self.expected_kg
        cause = next(
            (name for name, slip in _SLIPS.items() if abs(math.log(ratio / slip)) < 0.2), None
        )
        return (
            f"{self.weighing.label or self.weighing.animal}: "
            f"{self.weighing.scale_kg:g} kg is left out, since the "
            f"camera and the other weights say about {self.expected_kg:.0f} kg; "
            f"it may be {cause or 'a typing error or another pig'}"
        )


def screen(weighings: list[Weighing], prior: Prior) -> tuple[list[Weighing], list[Suspect]]:
    """Set aside the weights that cannot be right."""
    logs = np.array([_log_prior(weighing, prior) for weighing in weighings])
    gaps = np.log([weighing.scale_kg for weighing in weighings]) - logs
    believable = np.abs(gaps) < _BELIEVABLE
    if 2 * believable.sum() < len(gaps):
        worst = Suspect(weighings[int(believable.argmin())], math.exp(logs[believable.argmin()]))
        raise InputError(
            f"most weights are far from the camera's; check --unit and the pairing ({worst})"
        )
    # With only two, the one nearer to the prior is the likelier.
    centre = np.median(gaps[believable]) if believable.sum() > 2 else min(gaps[believable], key=abs)
    scatter = MAD_TO_SD * np.median(np.abs(gaps[believable] - centre))
    sound = believable & (np.abs(gaps - centre) < max(0.2, 4 * scatter))
    suspects = [
        Suspect(w, math.exp(log + centre))
        for w, log, ok in zip(weighings, logs, sound, strict=True)
        if not ok
    ]
    return [weighing for weighing, ok in zip(weighings, sound, strict=True) if ok], suspects


def fit_calibration(weighings: list[Weighing], prior: Prior) -> Calibration:
    terms = _terms(weighings, prior)
    design = np.array([_design_row(weighing, prior, terms) for weighing in weighings])
    gaps = np.array([math.log(w.scale_kg) - _log_prior(w, prior) for w in weighings])
    # An animal weighed on several days still counts once; a group's mean is surer than one animal.
    repeats = Counter(weighing.animal for weighing in weighings)
    trust = np.array([1 / (_relative_variance(w) * repeats[w.animal]) for w in weighings])
    freedom = np.array([_CONSTANT_SD, _SLOPE_SD, *[_SHAPE_SD] * len(terms.shape_centres)])

    covariance = np.linalg.inv((design.T * trust) @ design + np.diag((_SCATTER / freedom) ** 2))
    coefficients = covariance @ (design.T * trust) @ gaps
    residuals = gaps - design @ coefficients
    squares = trust @ residuals**2 + np.sum((coefficients * _SCATTER / freedom) ** 2)
    degrees = _SCATTER_ANIMALS + len(repeats)
    scatter = math.sqrt((_SCATTER_ANIMALS * _SCATTER**2 + squares) / degrees)
    half_width, interval = scatter * stats.t.ppf(0.95, degrees), "Student's t"

    alone = [w.animal for w in weighings if w.head_count == 1]
    if len(set(alone)) >= CONFORMAL_FROM:
        scores = _held_out_scores(weighings, design, residuals, trust, covariance)
        half_width, interval = np.sort(scores)[math.ceil(0.9 * (len(scores) + 1)) - 1], "conformal"
    return Calibration(
        animals=sum({w.animal: w.head_count for w in weighings}.values()),
        terms=terms,
        coefficients=coefficients.tolist(),
        covariance=covariance.tolist(),
        log_sd=max(float(half_width) / Z_90, 1e-3),
        interval=interval,
        floor=_one_mount(weighings),
    )


def _log_prior(weighing: Weighing, prior: Prior) -> float:
    """The log of the mean, which for a group is what its scale weight measures."""
    return math.log(
        np.mean([math.exp(prior.log_kg(record["features"])) for record in weighing.weighed])
    )


def _relative_variance(weighing: Weighing) -> float:
    if weighing.head_count == 1:
        return 1.0
    seen = min(len(weighing.weighed), weighing.head_count)
    # The pigs that were not weighed differ from those that were by a batch's own spread, about 12%.
    unseen = 0.12**2 * (1 / seen - 1 / weighing.head_count)
    return 1 / seen + (_GROUP_SD**2 + unseen) / _SCATTER**2


def _terms(weighings: list[Weighing], prior: Prior) -> Terms:
    rows = [record["features"] for weighing in weighings for record in weighing.weighed]
    logs = [prior.log_kg(row) for row in rows]
    centres, limits = {}, {}
    for name in SHAPES:
        if all(name in row for row in rows):
            values = np.array([shape(name, log, row) for log, row in zip(logs, rows, strict=True)])
            centres[name] = float(np.median(values))
            limits[name] = max(0.15, 5 * float(np.median(np.abs(values - centres[name]))))
    return Terms(log_kg_centre=float(np.mean(logs)), shape_centres=centres, shape_limits=limits)


def _design_row(weighing: Weighing, prior: Prior, terms: Terms) -> Array:
    rows = [record["features"] for record in weighing.weighed]
    logs = np.array([prior.log_kg(row) for row in rows])
    return np.average(
        [terms.of(log, row) for log, row in zip(logs, rows, strict=True)], 0, np.exp(logs)
    )


def _held_out_scores(
    weighings: list[Weighing], design: Array, residuals: Array, trust: Array, covariance: Array
) -> list[float]:
    """Each single weighing's error with its animal left out of the fit, over its expected size."""
    members: dict[str, list[int]] = {}
    for index, weighing in enumerate(weighings):
        if weighing.head_count == 1:
            members.setdefault(weighing.animal, []).append(index)
    scores = []
    for rows in members.values():
        hat = design[rows] @ covariance @ design[rows].T
        restore = np.linalg.inv(np.eye(len(rows)) - hat * trust[rows])
        scores += list(np.abs(restore @ residuals[rows]) / np.sqrt(1 + np.diag(restore @ hat)))
    return scores


def _one_mount(weighings: list[Weighing]) -> tuple[float, float, float, float] | None:
    """Where the camera hung, if nearly all the records agree about it."""
    floors = [record["floor"] for w in weighings for record in w.weighed if record.get("floor")]
    if not floors:
        return None
    x, y, z, height = np.median(floors, axis=0).tolist()
    home = Floor.from_normal(np.array([x, y, z]), height)
    agreeing = np.mean([same_mount(home, Floor.from_normal(np.array(f[:3]), f[3])) for f in floors])
    return (*home.up, height) if agreeing >= 0.9 else None
