"""Scores estimates against scale weights, beside baselines that never see the animal they guess."""

from dataclasses import dataclass, field

import numpy as np

from pig_weight_ros.anatomy import FEATURES
from pig_weight_ros.arrays import Array
from pig_weight_ros.learning import baselines
from pig_weight_ros.learning.animals import Weighing, folds_of
from pig_weight_ros.learning.metrics import Scores, score
from pig_weight_ros.models.manifest import Prior

PUBLISHED = "As recorded"
CALIBRATED = "Calibrated, each animal held out"
WEIGHT_BANDS = ((0, 50), (50, 100), (100, 160), (160, 1000))
POSTURE_BANDS = ((0, 66), (66, 80), (80, 90), (90, 101))
_ANIMALS_FOR_BASELINES = 12


@dataclass(frozen=True)
class Evaluation:
    """The arrays have one row for each passage of a single animal, under the main method."""

    main: str
    animals: int
    methods: dict[str, Scores]
    by_weight: dict[str, Scores]
    by_posture: dict[str, Scores]
    scale_kg: Array
    estimates: Array
    correlations: tuple[list[str], Array] | None
    notes: list[str] = field(default_factory=list)


def evaluate(weighings: list[Weighing], prior: Prior, main: str, notes: list[str]) -> Evaluation:
    """Each passage is scored on its own, as a user meets it; folds keep each animal on one side."""
    passages = [
        Weighing(w.animal, w.scale_kg, (r,))
        for w in weighings
        if w.head_count == 1
        for r in w.records
    ]
    scale = np.array([passage.scale_kg for passage in passages])
    records = [passage.records[0] for passage in passages]
    results = {
        PUBLISHED: np.array(
            [[r.get(k) or np.nan for k in ("weight_kg", "low_kg", "high_kg")] for r in records],
            float,
        ).reshape(-1, 3)
    }

    weighed = np.isfinite(results[PUBLISHED][:, 0])
    known = [passage for passage, ok in zip(passages, weighed, strict=True) if ok]
    groups = [weighing for weighing in weighings if weighing.head_count > 1 and weighing.weighed]
    animals = len({passage.animal for passage in known})
    methods = {CALIBRATED: baselines.calibrated(prior), "Guess the mean": baselines.guess_the_mean}
    measured = all(set(FEATURES) <= set(passage.features) for passage in known)
    if measured and animals >= _ANIMALS_FOR_BASELINES:
        methods |= {
            "Linear": baselines.linear,
            "Quadratic": baselines.quadratic,
            "RBF": baselines.rbf,
        }
    for name, method in methods.items():
        pool = known + groups if name == CALIBRATED else known
        results[name] = np.full((len(passages), 3), np.nan)
        if known and (
            name != CALIBRATED or all(set(prior.exponents) <= set(w.features) for w in pool)
        ):
            results[name][weighed] = baselines.held_out(method, pool, folds_of(pool, 20))[
                : len(known)
            ]

    def bands(
        values: Array, limits: tuple[tuple[int, int], ...], top: int, unit: str
    ) -> dict[str, Scores]:
        masks = {
            f"{a}-{b}{unit}" if b <= top else f"{a}{unit} and over": (values >= a) & (values < b)
            for a, b in limits
        }
        return {
            name: score(scale[mask], results[main][mask])
            for name, mask in masks.items()
            if mask.any()
        }

    postures = np.array([record.get("posture_score") or np.nan for record in records], float)
    return Evaluation(
        main,
        len({passage.animal for passage in passages}),
        {
            name: score(scale, found)
            for name, found in results.items()
            if name == PUBLISHED or np.isfinite(found).any()
        },
        bands(scale, WEIGHT_BANDS, 300, " kg"),
        bands(postures, POSTURE_BANDS, 100, ""),
        scale,
        results[main],
        baselines.pearson(known) if animals > 2 else None,
        notes,
    )
