"""Fits the weight prior: simulated pigs of known mass, measured by the stages that serve."""

from concurrent.futures import ProcessPoolExecutor
from functools import lru_cache, partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from rich.progress import Progress
from scipy.optimize import least_squares

from pig_weight_ros.camera.frame import Frame
from pig_weight_ros.errors import InputError
from pig_weight_ros.models.folder import Model, Prior
from pig_weight_ros.pipeline import Pipeline
from pig_weight_ros.settings import Settings
from pig_weight_ros.sim import barn
from pig_weight_ros.sim.body import draw_pose, pose_body
from pig_weight_ros.sim.build import WEIGHT_RANGE_KG, draw_build
from pig_weight_ros.sim.scene import Mount, Scene, look
from pig_weight_ros.sim.sensor import LENSES, PRINCIPLES, Sensor
from pig_weight_ros.sim.stills import draw_weight_kg

FEATURES = ("projection_area_m2", "height_m", "length_m")
# Length, height and widths leave 5.3% of real pigs' weight unexplained (601 tape-measured pigs).
# A breed and a camera that the model has never met are allowed another 4%. The simulator's own
# residual is smaller than either, and says nothing about barns.
UNCALIBRATED_LOG_SD = float(np.hypot(0.053, 0.04).round(3))
UNFITTED = Prior(intercept=4.0, exponents={}, log_sd=1, weight_range_kg=WEIGHT_RANGE_KG)
_load_once = lru_cache(maxsize=1)(Model.load)


def fit_prior(folder: Path, pigs: int, seed: int, progress: Progress) -> tuple[Prior, float]:
    """The prior for the networks in `folder`, and the spread of its log residuals."""
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        results = pool.map(partial(measure_pig, folder, seed), range(pigs), chunksize=10)
        measured = [row for row in progress.track(results, pigs, description="prior") if row]
    if len(measured) < max(10, pigs // 2):
        raise InputError(
            f"the networks measured only {len(measured)} of {pigs} pigs; train for longer"
        )
    design = np.log([[np.e, *(features[name] for name in FEATURES)] for _, features in measured])
    target = np.log([weight for weight, _ in measured])
    fit = least_squares(
        lambda c: design @ c - target, np.zeros(design.shape[1]), loss="huber", f_scale=0.06
    )
    intercept, *exponents = fit.x.round(4).tolist()
    prior = Prior(
        intercept=intercept,
        exponents=dict(zip(FEATURES, exponents, strict=True)),
        log_sd=UNCALIBRATED_LOG_SD,
        weight_range_kg=WEIGHT_RANGE_KG,
    )
    return prior, float(fit.fun.std())


def measure_pig(folder: Path, seed: int, number: int) -> tuple[float, dict[str, float]] | None:
    """One standing pig near the camera's foot: its mass and its measured features."""
    rng = np.random.default_rng((seed, number, 1))
    build = draw_build(rng, draw_weight_kg(rng), variety=1.3)
    pig = pose_body(build, draw_pose(rng, restless=0.6)).placed(*rng.normal(0, (0.2, 0.12)))
    height = max(rng.uniform(1.8, 3.0), 2.8 * build.height_m)
    mount = Mount(height, tilt_rad=rng.uniform(0, 0.15), tilt_towards_rad=rng.uniform(0, 2 * np.pi))
    camera = PRINCIPLES[number % len(PRINCIPLES)]
    lens = LENSES[camera]
    depth = Sensor.draw(rng, camera).read(
        look(Scene([pig], [barn.ground()]), mount, lens), lens, rng
    )
    for record, _ in Pipeline(Settings(), _load_once(folder)).run([Frame(0, "", depth, lens)]):
        if record.features:
            return build.weight_kg, record.features
    return None
