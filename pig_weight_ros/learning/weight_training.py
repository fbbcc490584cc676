"""Trains a weight network on a dataset, and exports it for `weight_estimator`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from rich.progress import Progress
from torch import Tensor, nn

from pig_weight_ros.arrays import Array
from pig_weight_ros.learning.animals import Row
from pig_weight_ros.learning.dataset import read_backs
from pig_weight_ros.learning.export import export
from pig_weight_ros.learning.fcmae import MaskedAutoencoder
from pig_weight_ros.learning.loop import Worker, fit
from pig_weight_ros.learning.weight_networks import INPUTS, WeightNetwork
from pig_weight_ros.learning.weight_recipes import Recipe
from pig_weight_ros.models.manifest import WEIGHER, Prior, Weigher
from pig_weight_ros.recordings.images import write_picture
from pig_weight_ros.stages.weigher import network_inputs

_CACHE_BYTES = 2 << 30
MAPS = "activation_maps.png"
_BOUND_ON_PRIOR, _BOUND_ALONE = 0.12, 0.35  # in log weight


@dataclass(frozen=True)
class Samples(Sequence[dict[str, Any]]):
    """A dataset's frames, each with its animal's scale weight or NaN, read as they are needed."""

    dataset: Path
    frames: list[tuple[Row, int, float]]
    prior: Prior
    recipe: Recipe
    _kept: dict[int, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def of(
        cls, dataset: Path, rows: list[tuple[Row, float]], prior: Prior, recipe: Recipe
    ) -> "Samples":
        frames = [(row, index, kg) for row, kg in rows for index in range(row.get("back_count", 0))]
        return cls(dataset, frames, prior, recipe)

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, number: Any) -> Any:
        if number in self._kept:
            return self._kept[number]
        (row, index, scale_kg), recipe = self.frames[number], self.recipe
        back = read_backs(self.dataset, row)[index]
        patch = None if recipe.fusion == "none" else back.patch
        sample = network_inputs(patch, back.features, self.prior, recipe.form, recipe.features)
        sample["log_kg"] = np.array(np.log(scale_kg), np.float32)
        if len(self._kept) * sum(value.nbytes for value in sample.values()) < _CACHE_BYTES:
            self._kept[number] = sample
        return sample


def train_weigher(
    labelled: Samples,
    unlabelled: Samples,
    seed: int,
    work: Path,
    worker: Worker,
    progress: Progress,
) -> Weigher:
    """Leaves the ONNX file and the activation maps in `work`, beside its checkpoints."""
    recipe = labelled.recipe
    torch.manual_seed(seed)
    network = WeightNetwork(recipe)
    numbers = [[sample[name] for name in (*INPUTS[3:], "log_kg")] for sample in labelled]
    log_features, profile, log_prior, log_kg = map(np.array, zip(*numbers, strict=True))
    geometry, log_prior = (
        np.c_[log_features, profile] if recipe.profile else log_features,
        log_prior[:, 0],
    )
    network.adapt(*map(torch.from_numpy, (geometry, log_prior, log_kg)))

    def run(model: nn.Module, samples: Samples, loss_of: Any, epochs: int, name: str) -> None:
        fit(
            model,
            samples,
            loss_of,
            recipe,
            epochs,
            seed,
            work / f"{name}.safetensors",
            worker,
            progress,
        )

    if network.images and recipe.pretrain_epochs:
        autoencoder = MaskedAutoencoder(network.images)
        run(
            autoencoder,
            unlabelled,
            lambda m, b: m(b["color"], b["depth"]),
            recipe.pretrain_epochs,
            "pretraining",
        )
    spread = float(network.target_spread)
    run(
        network,
        labelled,
        lambda model, batch: _loss(model, batch, recipe, spread),
        recipe.epochs,
        "training",
    )

    examples = [labelled[int(i)] for i in np.linspace(0, len(labelled) - 1, min(24, len(labelled)))]
    batch = [torch.from_numpy(np.stack([example[name] for example in examples])) for name in INPUTS]
    with torch.no_grad():
        usual_log_sd = float(network(*batch)[1].quantile(0.75))
        if worker.rank == 0:
            export(network, {name: examples[0][name] for name in INPUTS}, work / WEIGHER)
            if network.images:
                maps = network.activation_maps(*(part[::4] for part in batch[:3]))
                write_picture(work / MAPS, _paint_maps(batch[1][::4, 0].numpy(), maps.numpy()))
    return Weigher(
        description=f"{recipe.backbone}, {recipe.fusion} fusion"
        if network.images
        else "CNN on features",
        form=recipe.form,
        features=recipe.features,
        log_offset=float(np.mean(log_kg - log_prior)),
        log_bound=_BOUND_ON_PRIOR if recipe.on_prior else _BOUND_ALONE,
        usual_log_sd=usual_log_sd,
    )


def _loss(network: nn.Module, batch: dict[str, Tensor], recipe: Recipe, spread: float) -> Tensor:
    def by_chance(share: float) -> Tensor:
        return torch.rand(len(batch["depth"]), 1, 1, 1, device=batch["depth"].device) < share

    mirrored = by_chance(0.5)
    color, depth, valid = (
        torch.where(mirrored, batch[name].flip(-2), batch[name]) for name in INPUTS[:3]
    )
    color = color * ~by_chance(recipe.color_dropout)
    log_kg, log_sd = network(color, depth, valid, *(batch[name] for name in INPUTS[3:]))
    error = log_kg - batch["log_kg"]
    loss = nn.functional.smooth_l1_loss(error / spread, torch.zeros_like(error))
    # The uncertainty is learnt from the error, and is not allowed to excuse it.
    likelihood = ((error.detach() / (log_sd + 1e-3)) ** 2 / 2 + (log_sd + 1e-3).log()).mean()
    return loss + 0.1 * recipe.uncertainty * likelihood


def _paint_maps(depths: Array, maps: Array) -> Array:
    """Each pig's depth beside its map, where red adds weight and blue takes it away."""
    rows = []
    for depth, activation in zip(depths, maps, strict=True):
        grey = cv2.cvtColor(np.uint8(255 * np.clip(depth, 0, 1)), cv2.COLOR_GRAY2BGR)
        heat = cv2.resize(activation - np.median(activation), depth.shape[::-1])
        colors = cv2.applyColorMap(
            np.uint8(127 + 127 * heat / (np.abs(heat).max() + 1e-9)), cv2.COLORMAP_TURBO
        )
        rows.append(np.hstack([grey, cv2.addWeighted(grey, 0.4, colors, 0.6, 0)]))
    return cv2.resize(np.vstack(rows), None, fx=2, fy=2)
