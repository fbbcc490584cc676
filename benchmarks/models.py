"""Every weight model on the same held-out simulated animals, and calibration against herd size.

Needs the `train` extra. Datasets and networks are kept in --work, so a second run is quick.
"""

import argparse
import math
import time
from pathlib import Path

from common import print_table

import numpy as np
from matplotlib.figure import Figure
from rich.progress import Progress

from pig_weight_ros.learning import baselines
from pig_weight_ros.learning.animals import Weighing
from pig_weight_ros.learning.dataset import RECORDS, is_dataset, read_backs, reweigh, write_dataset
from pig_weight_ros.learning.joining import read_records
from pig_weight_ros.learning.loop import joined
from pig_weight_ros.learning.metrics import score
from pig_weight_ros.learning.simulated_herd import Herd, measure_herd
from pig_weight_ros.learning.weight_recipes import RECIPES
from pig_weight_ros.learning.weight_training import Samples, train_weigher
from pig_weight_ros.models.folder import FUSION, Model
from pig_weight_ros.models.manifest import WEIGHER
from pig_weight_ros.stages.weigher import correct

PLAIN = Model.load()
PRIOR = PLAIN.manifest.prior
COMPACT = RECIPES["compact"]
# The variants see pictures alone, as in the paper; the last one is what `train weight` makes.
PICTURES_ONLY = COMPACT.model_copy(
    update={
        "features": (),
        "profile": False,
        "on_prior": False,
        "uncertainty": False,
        "color_dropout": 0,
    }
)
NETWORKS = {
    "feature CNN": RECIPES["feature-cnn"].model_copy(update={"epochs": 60}),
    "colour only": PICTURES_ONLY.model_copy(update={"fusion": "color"}),
    "depth only": PICTURES_ONLY.model_copy(update={"fusion": "depth"}),
    "early fusion": PICTURES_ONLY.model_copy(update={"fusion": "early"}),
    "late fusion": PICTURES_ONLY.model_copy(update={"fusion": "late"}),
    "confidence fusion": PICTURES_ONLY,
    "confidence fusion on the geometry": COMPACT,
}


def dataset(folder, herd):
    if not is_dataset(folder):
        write_dataset(folder, measure_herd(herd, PLAIN.folder), "simulated")
    rows = [row for row in read_records(folder / RECORDS) if row["weight_kg"]]
    return reweigh(folder, rows, PLAIN)


def weighings(rows, factor=1.0):
    return [Weighing(row["animal_id"], factor * row["scale_kg"], (row,)) for row in rows]


def trained(name, recipe, work, rows):
    folder = work / name.replace(" ", "_")
    if not (folder / "model").exists():
        folder.mkdir(exist_ok=True)
        frames = Samples.of(work / "train", [(row, row["scale_kg"]) for row in rows], PRIOR, recipe)
        with joined() as worker:
            spec = train_weigher(frames, frames, 0, folder, worker, Progress())
        PLAIN.derive(folder / "model", {WEIGHER: folder / WEIGHER}, weigher=spec)
    return Model.load(folder / "model")


def estimates_of(rows, key="weight_kg"):
    return np.array([(row[key] or np.nan, np.nan, np.nan) for row in rows])


def compare(work, train, test):
    truth = np.array([row["scale_kg"] for row in test])
    results = {
        "error floor: all that a camera could see": estimates_of(test, "visible_kg"),
        "prior": estimates_of(test),
    }
    for name, method in (
        ("guess the mean", baselines.guess_the_mean),
        ("calibration", baselines.calibrated(PRIOR)),
        ("linear", baselines.linear),
        ("quadratic", baselines.quadratic),
        ("RBF", baselines.rbf),
    ):
        results[name] = method(weighings(train), weighings(test))
    for name, recipe in NETWORKS.items():
        model = trained(name, recipe, work, train)
        results[name] = estimates_of(reweigh(work / "test", test, model))
    results["`--model fusion`: that, taught without the hidden 3%"] = estimates_of(
        reweigh(work / "test", test, Model.load(FUSION))
    )
    rows = [(name, *score(truth, found).cells()[2:7]) for name, found in results.items()]
    print_table(
        (
            f"Simulated: trained on {len(train)}, tested on {len(test)}",
            "MAE kg",
            "MAPE",
            "RMSE kg",
            "R2",
            "Bias kg",
        ),
        rows,
    )

    backs = (5 * read_backs(work / "test", test[0]))[:5]
    started = time.perf_counter()
    for _ in range(20):
        correct(model, backs)
    print(
        f"The compact network adds {50 * (time.perf_counter() - started):.0f} ms to a "
        "passage of five frames."
    )


def calibration_curve(test, plot):
    """A herd 12% heavier than the prior, calibrated from random draws of its animals."""
    herd, rng, rows = weighings(test, 1.12), np.random.default_rng(0), []
    for count in (1, 2, 5, 10, 20, 50, 100):
        draws = []
        for _ in range(200):
            order = rng.permutation(len(herd))
            known, rest = (
                [herd[i] for i in order[:count]],
                [herd[i] for i in order[count : count + 150]],
            )
            truth, found = (
                np.array([w.scale_kg for w in rest]),
                baselines.calibrated(PRIOR)(known, rest),
            )
            scores = score(truth, found)
            draws.append((scores.mape, abs(np.mean(found[:, 0] / truth) - 1), scores.coverage))
        rows.append((count, *np.mean(draws, axis=0)))
    print_table(
        ("Simulated herd, 12% off: weights", "MAPE", "Size of bias", "In 90% interval"),
        [(count, *(f"{value:.1%}" for value in values)) for count, *values in rows],
    )
    counts, mape, bias, _ = np.transpose(rows)
    axes = Figure(figsize=(6, 3.4), layout="constrained").subplots()
    axes.plot(counts, 100 * mape, "o-", label="one pig (MAPE)")
    axes.plot(counts, 100 * bias, "o-", label="herd mean (size of bias)")
    axes.set(
        xscale="log",
        xlabel="Scale weights given",
        ylabel="Error, %",
        ylim=(0, math.ceil(100 * mape.max()) + 1),
    )
    axes.set_xticks(counts, counts.astype(int))
    axes.set_title("Simulated herd, 12% heavier than the prior")
    axes.legend()
    axes.figure.savefig(plot, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=Path("build/models"))
    folder = parser.parse_args().work
    learning = dataset(folder / "train", Herd(3000, 101, frames=1, color=True))
    testing = dataset(folder / "test", Herd(500, 202, frames=3, color=True))
    compare(folder, learning, testing)
    calibration_curve(testing, folder / "calibration.png")
