"""The papers' simple models, and ours, each as a function from training to test weighings."""

import math
import warnings
from collections.abc import Callable
from itertools import combinations_with_replacement

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.spatial.distance import cdist

from pig_weight_ros.anatomy import PAPER_FEATURES
from pig_weight_ros.arrays import Array
from pig_weight_ros.learning.animals import Weighing
from pig_weight_ros.learning.calibration import fit_calibration
from pig_weight_ros.models.manifest import Prior
from pig_weight_ros.spread import Z_90

Method = Callable[[list[Weighing], list[Weighing]], Array]  # (n, 3): estimate, low and high in kg
BODY = ("length_m", "shoulder_width_m", "height_m")  # as in the fusion paper's equations 6 and 7


def guess_the_mean(train: list[Weighing], test: list[Weighing]) -> Array:
    return _without_interval(np.full(len(test), np.mean([weighing.scale_kg for weighing in train])))


def linear(train: list[Weighing], test: list[Weighing]) -> Array:
    return _least_squares(*_standardised(train, test, BODY), train, 1e-6)


def quadratic(train: list[Weighing], test: list[Weighing]) -> Array:
    def expand(x: Array) -> Array:
        return np.c_[x, np.transpose([a * b for a, b in combinations_with_replacement(x.T, 2)])]

    known, unknown = _standardised(train, test, BODY)
    return _least_squares(expand(known), expand(unknown), train, 1e-6)


def rbf(
    train: list[Weighing], test: list[Weighing], names: tuple[str, ...] = PAPER_FEATURES
) -> Array:
    """The point-cloud paper's baseline: Gaussian units at k-means centres, and a linear output."""
    known, unknown = _standardised(train, test, names)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a centre that has lost its points still serves as a unit
        centres, _ = kmeans2(known, max(1, min(30, len(known) // 8)), minit="points", seed=0)
    width = 2 * len(names)
    units = (np.exp(-cdist(x, centres, "sqeuclidean") / (2 * width)) for x in (known, unknown))
    return _least_squares(next(units), next(units), train, 1e-3)


def calibrated(prior: Prior) -> Method:
    def method(train: list[Weighing], test: list[Weighing]) -> Array:
        calibration = fit_calibration(train, prior)
        fits = [calibration.apply(prior.log_kg(w.features), w.features) for w in test]
        return np.array([[math.exp(log + z * sd) for z in (0, -Z_90, Z_90)] for log, sd in fits])

    return method


def held_out(method: Method, weighings: list[Weighing], folds: Array) -> Array:
    """Each single animal's estimate from a fit that never saw its fold; NaN for groups."""
    estimates = np.full((len(weighings), 3), np.nan)
    for fold in np.unique(folds):
        test = [i for i in np.flatnonzero(folds == fold) if weighings[i].head_count == 1]
        train = [weighings[i] for i in np.flatnonzero(folds != fold)]
        if test and train:
            estimates[test] = method(train, [weighings[i] for i in test])
    return estimates


def pearson(weighings: list[Weighing]) -> tuple[list[str], Array]:
    """The correlations among the features and the scale weight."""
    names = [name for name in weighings[0].features if all(name in w.features for w in weighings)]
    table = np.c_[feature_table(weighings, tuple(names)), [w.scale_kg for w in weighings]]
    with np.errstate(all="ignore"):
        return [*names, "scale_kg"], np.corrcoef(table.T)


def feature_table(weighings: list[Weighing], names: tuple[str, ...]) -> Array:
    return np.array(
        [[features[name] for name in names] for features in (w.features for w in weighings)]
    )


def _standardised(
    train: list[Weighing], test: list[Weighing], names: tuple[str, ...]
) -> tuple[Array, Array]:
    known, unknown = feature_table(train, names), feature_table(test, names)
    centre, spread = known.mean(axis=0), known.std(axis=0) + 1e-9
    return (known - centre) / spread, (unknown - centre) / spread


def _least_squares(known: Array, unknown: Array, train: list[Weighing], ridge: float) -> Array:
    target, centre = np.array([weighing.scale_kg for weighing in train]), known.mean(axis=0)
    known = known - centre
    slopes = np.linalg.solve(known.T @ known + ridge * np.eye(known.shape[1]), known.T @ target)
    return _without_interval(target.mean() + (unknown - centre) @ slopes)


def _without_interval(estimates: Array) -> Array:
    return np.c_[estimates, np.full((len(estimates), 2), np.nan)]
