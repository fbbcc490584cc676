"""Fits the weight prior to simulated pigs of known mass."""

from pathlib import Path

import numpy as np
from rich.progress import Progress
from scipy.optimize import least_squares

from pig_weight_ros.errors import InputError
from pig_weight_ros.learning.simulated_herd import Herd, measure_herd
from pig_weight_ros.models.manifest import Prior
from pig_weight_ros.sim.build import WEIGHT_RANGE_KG

_TERMS = ("projection_area_m2", "height_m", "length_m")
# Length, height and widths leave 5.3% of real pigs' weight unexplained (601 tape-measured pigs).
# A breed and a camera that the model has never met are allowed another 4%. The simulator's own
# residual is smaller than either, and says nothing about barns.
UNCALIBRATED_LOG_SD = float(np.hypot(0.053, 0.04).round(3))


def fit_prior(model_folder: Path, pigs: int, seed: int, progress: Progress) -> tuple[Prior, float]:
    """The prior for this folder's segmenter, and the spread of its log residuals."""
    herd = progress.track(
        measure_herd(Herd(pigs, seed, variety=1.3), model_folder), pigs, description="prior"
    )
    measured = [(truth["scale_kg"], record.features) for record, truth in herd if record.features]
    if len(measured) < pigs // 2:
        raise InputError(
            f"the segmenter measured only {len(measured)} of {pigs} pigs; train it for longer"
        )
    design = np.log([[np.e, *(features[name] for name in _TERMS)] for _, features in measured])
    target = np.log([weight for weight, _ in measured])
    fit = least_squares(
        lambda c: design @ c - target, np.zeros(design.shape[1]), loss="huber", f_scale=0.06
    )
    intercept, *exponents = fit.x.round(4).tolist()
    prior = Prior(
        intercept=intercept,
        exponents=dict(zip(_TERMS, exponents, strict=True)),
        log_sd=UNCALIBRATED_LOG_SD,
        weight_range_kg=WEIGHT_RANGE_KG,
    )
    return prior, float(fit.fun.std())
