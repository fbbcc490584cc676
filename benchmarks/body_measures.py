"""The product's calibration on 601 real, tape-measured pigs, with one family held out at a time.

The feature CNN needs the `train` extra.
"""

import argparse
import tempfile
from pathlib import Path

from common import print_table, real_data

import numpy as np
from rich.progress import Progress

from pig_weight_ros.learning import baselines
from pig_weight_ros.learning.animals import Weighing
from pig_weight_ros.learning.calibration import SHAPES
from pig_weight_ros.learning.metrics import HEADINGS, score
from pig_weight_ros.learning.weight_recipes import RECIPES
from pig_weight_ros.models.folder import Model

COLUMNS = dict(zip(SHAPES, ("BL", "BH", "SW", "WW", "HD"), strict=True))
PRIOR = Model.load().manifest.prior


def pig_of(row):
    features = {name: row[column] / 100 for name, column in COLUMNS.items()}
    # The prior wants an area. Its constant factor does not matter: calibration takes that up.
    features["projection_area_m2"] = 0.8 * row["BL"] * (row["SW"] + row["WW"] + row["HD"]) / 3e4
    return Weighing(str(row["f2"]), row["BW240"], ({"weight_kg": 1, "features": features},))


def feature_cnn(train, test):
    import torch

    from pig_weight_ros.learning.loop import fit, joined
    from pig_weight_ros.learning.weight_networks import WeightNetwork

    recipe = RECIPES["feature-cnn"].model_copy(update={"features": SHAPES, "batch": 64})
    known, unknown = (
        torch.tensor(baselines.feature_table(pigs, SHAPES)).float().log() for pigs in (train, test)
    )
    target = torch.tensor([pig.scale_kg for pig in train]).float().log()
    torch.manual_seed(0)
    network = WeightNetwork(recipe)
    network.adapt(known, target, target)

    def predict(model, features):
        return model(None, None, None, features, None, features)[0]

    def loss(model, batch):
        return torch.nn.functional.smooth_l1_loss(predict(model, batch["x"]), batch["y"], beta=0.05)

    samples = [{"x": x, "y": y} for x, y in zip(known, target, strict=True)]
    with joined() as worker, tempfile.TemporaryDirectory() as folder:
        fit(network, samples, loss, recipe, 25, 0, Path(folder, "cnn"), worker, Progress())
    return np.c_[predict(network, unknown).detach().exp(), np.full((len(test), 2), np.nan)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-cnn", action="store_true")
    methods = {
        "guess the mean": baselines.guess_the_mean,
        "calibration": baselines.calibrated(PRIOR),
        "RBF": lambda train, test: baselines.rbf(train, test, SHAPES),
    } | ({} if parser.parse_args().no_cnn else {"feature CNN": feature_cnn})
    table = np.genfromtxt(real_data() / "tables/body_measures.csv", delimiter=",", names=True)
    pigs = [pig_of(row) for row in table]
    rows = [
        (name, *score(table["BW240"], baselines.held_out(method, pigs, table["family"])).cells())
        for name, method in methods.items()
    ]
    print_table(("Real: length, height and three widths", *HEADINGS), rows)


if __name__ == "__main__":
    main()
