"""The segmenter's two small U-Nets. The finder sees the whole view; the outliner, one pig."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from pig_weight_ros.anatomy import Keypoint, Part
from pig_weight_ros.camera.crop import CENTRE, SHAPE

KEYPOINTS = len(Keypoint)


def _conv(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = _conv(width, width)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.body(features)


class UNet(nn.Module):
    """Returns features at half the input's resolution, then at a quarter, and so on."""

    def __init__(self, inputs: int, widths: tuple[int, ...], depths: tuple[int, ...]) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            nn.Sequential(
                _conv(before, width, 4 if before == inputs else 3, 2),
                *(Residual(width) for _ in range(depth)),
            )
            for before, width, depth in zip((inputs, *widths), widths, depths, strict=False)
        )
        pairs = list(pairwise(widths))[::-1]
        self.narrow = nn.ModuleList(nn.Conv2d(wide, width, 1) for width, wide in pairs)
        self.up = nn.ModuleList(Residual(width) for width, _ in pairs)

    def forward(self, features: Tensor) -> list[Tensor]:
        skips = []
        for stage in self.down:
            features = stage(features)
            skips.append(features)
        levels = [skips.pop()]
        for narrow, stage in zip(self.narrow, self.up, strict=True):
            coarse = functional.interpolate(narrow(levels[0]), scale_factor=2.0)
            levels.insert(0, stage(coarse + skips.pop()))
        return levels


def _with_slopes(layers: Tensor, gain: float) -> Tensor:
    """Append the height's steps to the right and down: creases that raw heights barely show."""
    height = layers[:, :1]
    right = functional.pad(height[..., 1:] - height[..., :-1], (0, 1))
    down = functional.pad(height[..., 1:, :] - height[..., :-1, :], (0, 0, 0, 1))
    return torch.cat([layers, (gain * right).clamp(-1, 1), (gain * down).clamp(-1, 1)], 1)


def _full_precision(layer: nn.Module, features: Tensor) -> Tensor:
    with torch.autocast(features.device.type, enabled=False):
        return layer(features.float())


class Finder(nn.Module):
    """For each cell: logits for pig and for trunk core, then the way to each keypoint in metres."""

    def __init__(self) -> None:
        super().__init__()
        self.unet = UNet(6, (32, 48, 64, 96), (1, 2, 2, 2))
        self.head = nn.Conv2d(32, 2 + 3 * KEYPOINTS, 1)

    def forward(self, layers: Tensor) -> Tensor:
        layers = _with_slopes(layers, 12).contiguous(memory_format=torch.channels_last)
        output = _full_precision(self.head, self.unet(layers)[0])
        return torch.cat([output[:, :2], 0.2 * output[:, 2:]], 1)


class Outliner(nn.Module):
    """For the pig in the middle of a crop: logits for its parts and for being hidden, and its
    keypoints as column, row and height over the crop's plane, all in cells."""

    grid: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.unet = UNet(8, (16, 32, 64, 80, 96), (1, 2, 2, 1, 1))
        self.parts = nn.Sequential(
            nn.Conv2d(16, 4 * (len(Part) + 1), 3, padding=1), nn.PixelShuffle(2)
        )
        self.votes = nn.Conv2d(32, 4 * KEYPOINTS, 1)
        rows, columns = torch.meshgrid(*(torch.arange(float(n)) for n in SHAPE), indexing="ij")
        self.register_buffer("grid", torch.stack([columns, rows])[None], persistent=False)

    def forward(self, layers: Tensor) -> tuple[Tensor, Tensor]:
        centred = (self.grid - torch.tensor(CENTRE).float().view(1, 2, 1, 1).to(self.grid)) / 40
        layers = torch.cat([_with_slopes(layers, 25), centred.expand(len(layers), -1, -1, -1)], 1)
        levels = self.unet(layers.contiguous(memory_format=torch.channels_last))
        votes = _full_precision(self.votes, levels[1]).flatten(2).unflatten(1, (KEYPOINTS, 4))
        places = functional.pad(functional.avg_pool2d(self.grid, 4).flatten(2), (0, 0, 0, 1))
        trust = votes[:, :, 3:].softmax(-1)
        return self.parts(levels[0]).float(), (trust * (places + 4 * votes[:, :, :3])).sum(-1)
