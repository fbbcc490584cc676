"""Both papers' weight networks, and the variants that the fusion paper compares its own with."""

from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from pig_weight_ros.errors import InputError
from pig_weight_ros.learning.weight_recipes import Recipe
from pig_weight_ros.stages.patch import METRIC_SHAPE, PAPER_SIZE, PROFILE_SIZE

INPUTS = ("color", "depth", "valid", "log_features", "profile", "log_prior")
_STREAMS = {
    "confidence": ("color", "depth"),
    "late": ("color", "depth"),
    "early": ("both",),
    "color": ("color",),
    "depth": ("depth",),
}
_SCALES = 4
_CORRECTION_SCALE = 0.05  # in log weight: the size of what is left to learn beside the prior


class ConfidenceMaps(nn.Module):
    """The paper's five convolutions, from the validity mask to a confidence for each pixel."""

    def __init__(self, width: int = 8) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for inputs, stride in ((1, 2), (width, 2), (width, 1), (width, 1)):
            layers += [nn.Conv2d(inputs, width, 3, stride, 1), nn.ReLU()]
        self.layers = nn.Sequential(*layers, nn.Conv2d(width, 1, 3, 1, 1), nn.Sigmoid())

    def forward(self, valid: Tensor, like: list[Tensor]) -> list[Tensor]:
        confidence = self.layers(valid)
        rows = int(confidence.shape[-2])
        return [functional.avg_pool2d(confidence, rows // int(level.shape[-2])) for level in like]


class Pyramid(nn.Module):
    """A feature pyramid network's finest output, P2. The paper reads no other."""

    def __init__(self, channels: list[int], width: int) -> None:
        super().__init__()
        self.laterals = nn.ModuleList(nn.Conv2d(count, width, 1) for count in reversed(channels))
        self.smooth = nn.Conv2d(width, width, 3, padding=1)

    def forward(self, levels: list[Tensor]) -> Tensor:
        merged, *finer = (
            lateral(level) for lateral, level in zip(self.laterals, levels[::-1], strict=True)
        )
        for level in finer:
            merged = level + functional.interpolate(merged, level.shape[-2:])
        return self.smooth(merged)


class ImageEncoder(nn.Module):
    """One or two timm streams, fused at every scale, then an FPN whose finest level is read."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.fusion, width = recipe.fusion, recipe.pyramid_width
        self.streams = nn.ModuleDict(
            {name: _backbone(recipe, name) for name in _STREAMS[recipe.fusion]}
        )
        channels = next(iter(self.streams.values())).feature_info.channels()
        # Late fusion keeps the streams apart up to the head; the others have one pyramid.
        self.pyramids = nn.ModuleList(
            Pyramid(channels, width) for _ in range(2 if self.fusion == "late" else 1)
        )
        if self.fusion == "confidence":
            self.confidence = ConfidenceMaps()
            self.fuse = nn.ModuleList(nn.Conv2d(2 * count, count, 1) for count in channels)
        self.head = nn.Sequential(
            nn.Conv2d(len(self.pyramids) * width, width, 1), nn.ReLU(), nn.Dropout(0.1)
        )

    def forward(self, color: Tensor, depth: Tensor, valid: Tensor) -> Tensor:
        streams = [
            stream(stream_input(name, color, depth)) for name, stream in self.streams.items()
        ]
        if self.fusion == "confidence":
            maps = self.confidence(valid, streams[1])
            streams = [
                [
                    fuse(torch.cat([seen, felt * confidence], 1))
                    for fuse, seen, felt, confidence in zip(self.fuse, *streams, maps, strict=True)
                ]
            ]
        finest = [pyramid(levels) for pyramid, levels in zip(self.pyramids, streams, strict=True)]
        return self.head(torch.cat(finest, 1))


class GeometryHead(nn.Module):
    """A linear map, which finds the first-order effects at once, and a small layer for the rest."""

    def __init__(self, count: int) -> None:
        super().__init__()
        self.linear = nn.Linear(count, 2)
        self.hidden = nn.Sequential(
            nn.Linear(count, 48), nn.GELU(), nn.Dropout(0.3), nn.Linear(48, 2)
        )
        nn.init.zeros_(self.linear.weight)

    def forward(self, geometry: Tensor) -> Tensor:
        return self.linear(geometry) + self.hidden(geometry)


class WeightNetwork(nn.Module):
    """Returns the log weight and its SD. The buffers hold the training set's centres and
    spreads."""

    feature_centre: Tensor
    feature_whitening: Tensor
    target_centre: Tensor
    target_spread: Tensor

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.recipe, count = recipe, len(recipe.features) + recipe.profile * PROFILE_SIZE
        self.images = None if recipe.fusion == "none" else ImageEncoder(recipe)
        self.from_images = nn.Linear(recipe.pyramid_width, 2) if self.images else None
        self.from_features = (
            GeometryHead(count) if recipe.profile else _feature_cnn(count) if count else None
        )
        self.register_buffer("feature_centre", torch.zeros(count))
        self.register_buffer("feature_whitening", torch.eye(count))
        self.register_buffer("target_centre", torch.zeros(()))
        self.register_buffer("target_spread", torch.ones(()))
        if recipe.on_prior and self.from_images:
            nn.init.zeros_(self.from_images.weight)

    def adapt(self, geometry: Tensor, log_prior: Tensor, log_kg: Tensor) -> None:
        """Set the buffers. Every feature mostly measures size; whitening brings out shape."""
        target = log_kg - log_prior if self.recipe.on_prior else log_kg
        self.target_centre.copy_(target.mean())
        self.target_spread.fill_(
            _CORRECTION_SCALE if self.recipe.on_prior else float(target.std()) + 0.01
        )
        if self.recipe.features:
            self.feature_centre.copy_(geometry.mean(0))
            variances, axes = torch.linalg.eigh(torch.atleast_2d(geometry.T.cov()))
            self.feature_whitening.copy_(axes / (variances.clamp(0) + 0.02**2).sqrt() @ axes.T)

    def forward(
        self,
        color: Tensor,
        depth: Tensor,
        valid: Tensor,
        log_features: Tensor,
        profile: Tensor,
        log_prior: Tensor,
    ) -> tuple[Tensor, Tensor]:
        pooled = self.images(color, depth, valid).float().mean((2, 3)) if self.images else None
        with torch.autocast(log_prior.device.type, enabled=False):
            outputs = [self.from_images(pooled)] if self.from_images else []
            if self.from_features:
                geometry = (
                    torch.cat([log_features, profile], 1) if self.recipe.profile else log_features
                )
                outputs.append(
                    self.from_features((geometry - self.feature_centre) @ self.feature_whitening)
                )
            score, doubt = torch.stack(outputs).sum(0).unbind(1)
        log_kg = self.target_centre + self.target_spread * score
        log_sd = 0.01 + 0.04 * functional.softplus(doubt)
        return log_kg + log_prior[:, 0] if self.recipe.on_prior else log_kg, log_sd * float(
            self.recipe.uncertainty
        )

    def activation_maps(self, color: Tensor, depth: Tensor, valid: Tensor) -> Tensor:
        """Class activation maps: each place's share of the output, which is linear in the pool."""
        assert self.images and self.from_images
        return torch.einsum(
            "nchw,c->nhw", self.images(color, depth, valid), self.from_images.weight[0]
        )


def stream_input(name: str, color: Tensor, depth: Tensor) -> Tensor:
    """As in the paper, depth is repeated over three channels, so that any backbone takes it."""
    if name == "both":
        return torch.cat([color, depth], 1)
    return color if name == "color" else depth.expand(-1, 3, -1, -1)


def _backbone(recipe: Recipe, stream: str) -> nn.Module:
    options: dict[str, Any] = {
        "features_only": True,
        "out_indices": _SCALES,
        "in_chans": 4 if stream == "both" else 3,
    }
    if "botnet" in recipe.backbone or "swin" in recipe.backbone:  # attention has a fixed size
        options["img_size"] = METRIC_SHAPE if recipe.form == "metric" else PAPER_SIZE
    try:
        return timm.create_model(
            recipe.backbone, recipe.pretrained, **options | recipe.backbone_options
        )
    except (RuntimeError, TypeError, OSError) as error:
        raise InputError(
            f"timm cannot build '{recipe.backbone}' ({error}); name another backbone"
        ) from error


def _feature_cnn(count: int) -> nn.Module:
    """The point-cloud paper's layers: convolution, pooling, then fully connected."""
    return nn.Sequential(
        nn.Unflatten(1, (1, count)),
        nn.Conv1d(1, 16, 3, padding=1),
        nn.GELU(),
        nn.Conv1d(16, 32, 3, padding=1),
        nn.GELU(),
        nn.AvgPool1d(2, 1),
        nn.Flatten(),
        nn.Linear(32 * (count - 1), 32),
        nn.GELU(),
        nn.Linear(32, 2),
    )
