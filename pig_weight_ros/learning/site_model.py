"""Trains a site's weight network from a dataset, and tests it against plain calibration."""

import hashlib
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from rich.progress import Progress

from pig_weight_ros.errors import InputError
from pig_weight_ros.learning import baselines
from pig_weight_ros.learning.animals import Row, Weighing, folds_of
from pig_weight_ros.learning.calibration import fit_calibration
from pig_weight_ros.learning.dataset import reweigh
from pig_weight_ros.learning.loop import Worker
from pig_weight_ros.learning.metrics import Scores, score
from pig_weight_ros.learning.weight_recipes import Recipe
from pig_weight_ros.learning.weight_training import MAPS, Samples, train_weigher
from pig_weight_ros.models.folder import Model
from pig_weight_ros.models.manifest import WEIGHER

MIN_ANIMALS = 25
_HELD_OUT_SHARE = 5  # one animal in this many


@dataclass(frozen=True)
class Outcome:
    model: Model
    held_out: list[Weighing]
    network: Scores
    plain: Scores

    @property
    def improved(self) -> bool:
        return (self.network.mape or 1) < (self.plain.mape or 1)


def train_site_model(
    dataset: Path,
    records: list[Row],
    weighings: list[Weighing],
    base: Model,
    recipe: Recipe,
    seed: int,
    out: Path,
    work: Path,
    worker: Worker,
    progress: Progress,
) -> Outcome | None:
    """None in every process but the first.

    `work` keeps the checkpoints until the model is written.
    """
    weighings = [
        weighing for weighing in weighings if weighing.head_count == 1 and weighing.weighed
    ]
    if len({weighing.animal for weighing in weighings}) < MIN_ANIMALS:
        raise InputError(
            f"a network needs {MIN_ANIMALS} weighed animals or more; use `pig-weight calibrate`"
        )
    folds = folds_of(weighings, _HELD_OUT_SHARE, seed)
    train, test = (
        [w for w, fold in zip(weighings, folds, strict=True) if (fold > 0) == side]
        for side in (True, False)
    )
    tested = {record["passage_id"] for weighing in test for record in weighing.records}
    prior = base.manifest.prior
    labelled = Samples.of(
        dataset, [(r, w.scale_kg) for w in train for r in w.weighed], prior, recipe
    )
    unlabelled = Samples.of(
        dataset, [(r, np.nan) for r in records if r["passage_id"] not in tested], prior, recipe
    )

    # A checkpoint belongs to one recipe on one set of animals.
    identity = repr((recipe, seed, [(w.animal, w.scale_kg) for w in train]))
    checkpoints = work / hashlib.sha256(identity.encode()).hexdigest()[:12]
    checkpoints.mkdir(parents=True, exist_ok=True)
    spec = train_weigher(labelled, unlabelled, seed, checkpoints, worker, progress)
    if worker.rank > 0:
        return None

    shutil.rmtree(checkpoints / "draft", ignore_errors=True)
    draft = base.derive(
        checkpoints / "draft", {WEIGHER: checkpoints / WEIGHER}, weigher=spec, calibration=None
    )
    plain = replace(
        base,
        manifest=base.manifest.model_copy(update={"weigher": None, "calibration": None}),
    )
    seen, seen_plainly, known_plainly = (
        [replace(w, records=tuple(reweigh(dataset, w.weighed, model))) for w in group]
        for group, model in ((test, draft), (test, plain), (train, plain))
    )
    truth = np.array([weighing.scale_kg for weighing in test])
    # The network's intervals must come from animals that it has not learnt by heart.
    calibration = fit_calibration(seen, prior)
    model = draft.derive(
        out,
        name="trained",
        trained_on=f"{len(train)} weighings of {dataset.resolve().name}",
        calibration=calibration,
        fitted_animals=tuple(sorted({weighing.animal for weighing in weighings})),
    )
    if (checkpoints / MAPS).exists():
        shutil.copyfile(checkpoints / MAPS, out / MAPS)
    return Outcome(
        model,
        seen,
        score(truth, baselines.held_out(baselines.calibrated(prior), seen, folds_of(seen))),
        score(truth, baselines.calibrated(prior)(known_plainly, seen_plainly)),
    )
