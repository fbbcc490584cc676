"""Simulated animals of known mass, measured by the stages that serve."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from pig_weight_ros.cores import on_every_core
from pig_weight_ros.learning.animals import Row
from pig_weight_ros.models.folder import Model
from pig_weight_ros.pipeline import Pipeline
from pig_weight_ros.settings import Settings
from pig_weight_ros.sim.build import WEIGHT_RANGE_KG, draw_build
from pig_weight_ros.sim.portraits import portraits
from pig_weight_ros.stages.weight import Record


@dataclass(frozen=True)
class Herd:
    animals: int
    seed: int
    frames: int = 1
    color: bool = False
    variety: float = 1.0
    weight_range_kg: tuple[float, float] = WEIGHT_RANGE_KG


def measure_herd(herd: Herd, model_folder: Path) -> Iterator[tuple[Record, Row]]:
    """Each animal's record, with its truth, using every core. Each has a barn of its own."""
    with on_every_core(
        partial(_measure, herd, Model.load(model_folder)), range(herd.animals)
    ) as results:
        for found in results:
            yield from found


def _measure(herd: Herd, model: Model, number: int) -> list[tuple[Record, Row]]:
    rng = np.random.default_rng((herd.seed, number, 1))
    build = draw_build(rng, float(np.exp(rng.uniform(*np.log(herd.weight_range_kg)))), herd.variety)
    truth = {
        "animal_id": f"sim-{herd.seed}-{number}",
        "scale_kg": round(build.weight_kg, 2),
        # The mass that a perfect camera would infer: without what no camera can see.
        "visible_kg": round(build.weight_kg / build.hidden_ratio, 2),
    }
    results = Pipeline(Settings(), model).run(portraits(rng, build, herd.frames, herd.color))
    return [(record, truth) for record, _ in results][:1]
