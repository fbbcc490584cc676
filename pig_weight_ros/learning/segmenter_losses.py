"""What the finder and the outliner are taught, with the mirrorings that multiply their samples."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pig_weight_ros.anatomy import Keypoint, Part
from pig_weight_ros.camera.crop import SHAPE
from pig_weight_ros.camera.height_map import CELL_M, VOTE_CELL_M
from pig_weight_ros.learning.targets import HIDDEN_FLAG, IGNORED, MAP_CELLS

Batch = dict[str, Tensor]


def finder_loss(network: nn.Module, batch: Batch, rng: np.random.Generator) -> Tensor:
    layers, keypoints = batch["layers"].float(), batch["keypoints"]
    owner, core = batch["owner"].long(), batch["core"].float()
    for axis in (0, 1):
        if rng.random() < 0.5:
            layers, owner, core = (grid.flip(-1 - axis) for grid in (layers, owner, core))
            keypoints[..., axis] = MAP_CELLS * CELL_M - keypoints[..., axis]
    if rng.random() < 0.5:
        layers, owner, core = (grid.transpose(-1, -2) for grid in (layers, owner, core))
        keypoints = keypoints[..., [1, 0, 2]]

    output = network(layers.contiguous())
    known = owner != IGNORED
    pig = known & (owner > 0)
    masks = functional.binary_cross_entropy_with_logits(
        output[:, :2], torch.stack([pig.float(), core], 1), reduction="none"
    )
    sample, row, column = pig.nonzero(as_tuple=True)
    place = torch.stack([column + 0.5, row + 0.5, torch.zeros_like(row)], -1) * VOTE_CELL_M
    votes = output.permute(0, 2, 3, 1)[pig][:, 2:].unflatten(1, (-1, 3)) + place[:, None]
    wanted = keypoints[sample, owner[pig]]
    # Errors count against the pig's size, and most where the votes are read: on the core.
    size = (wanted[:, Keypoint.NECK] - wanted[:, Keypoint.TAIL]).norm(dim=-1)
    weight = (0.15 + core[pig]) / size**2
    error = (votes - wanted).abs().sum(-1).mean(-1) / size
    mask_loss = ((masks[:, 0] + 3 * masks[:, 1]) * known).mean()
    return 6 * mask_loss + 3 * (weight * error).sum() / (weight.sum() + 1)


def outliner_loss(network: nn.Module, batch: Batch, rng: np.random.Generator) -> Tensor:
    layers, labels, keypoints = batch["layers"].float(), batch["labels"].long(), batch["keypoints"]
    if rng.random() < 0.5:
        layers, labels = layers.flip(-2), labels.flip(-2)
        layers[:, 3] *= -1
        keypoints[..., 1] = SHAPE[0] - 1 - keypoints[..., 1]

    logits, found = network(layers)
    parts, hidden = labels % HIDDEN_FLAG, labels >= HIDDEN_FLAG
    # What cannot be seen can only be guessed, so it counts for less.
    weight = torch.where(hidden | (layers[:, 1] < 0), 0.4, 1.0)
    part_loss = (functional.cross_entropy(logits[:, :-1], parts, reduction="none") * weight).mean()
    hidden_loss = functional.binary_cross_entropy_with_logits(logits[:, -1], hidden.float())
    present = (parts == Part.TRUNK).flatten(1).any(1)
    error = ((found - keypoints).abs().sum(-1) + 1).log().mean(-1)
    return 10 * part_loss + 5 * hidden_loss + 0.15 * (error * present).mean()
