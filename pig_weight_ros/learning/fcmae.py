"""ConvNeXtV2's fully convolutional masked autoencoder: pre-trains the streams without weights."""

import torch
from timm.models.convnext import ConvNeXtBlock
from torch import Tensor, nn
from torch.nn import functional

from pig_weight_ros.learning.weight_networks import ImageEncoder, stream_input

PATCH = 32
MASKED_SHARE = 0.6


class MaskedAutoencoder(nn.Module):
    """Returns the loss. Zeroing the masked places before every convolution does what the paper's
    sparse convolution does, on any backbone."""

    def __init__(self, encoder: ImageEncoder) -> None:
        super().__init__()
        self.streams = encoder.streams
        self.decoders = nn.ModuleDict(
            {
                name: _Decoder(stream.feature_info.channels()[-1], 4 if name == "both" else 3)
                for name, stream in self.streams.items()
            }
        )

    def forward(self, color: Tensor, depth: Tensor) -> Tensor:
        rows, columns = (side // PATCH for side in depth.shape[-2:])
        order = torch.rand(len(depth), rows * columns, device=depth.device).argsort(1)
        visible = (order >= MASKED_SHARE * rows * columns).view(-1, 1, rows, columns).float()

        def hide(features: Tensor) -> Tensor:
            return features * functional.interpolate(visible, features.shape[-2:]).to(
                features.dtype
            )

        convolutions = [layer for layer in self.streams.modules() if isinstance(layer, nn.Conv2d)]
        hooks = [
            layer.register_forward_pre_hook(lambda _, args: hide(args[0])) for layer in convolutions
        ]
        try:
            losses = []
            for name, stream in self.streams.items():
                image = stream_input(name, color, depth)
                errors = (self.decoders[name](stream(image)[-1], visible).float() - image) ** 2
                losses.append((errors - hide(errors)).mean() / MASKED_SHARE)
        finally:
            for hook in hooks:
                hook.remove()
        return torch.stack(losses).sum()


class _Decoder(nn.Module):
    def __init__(self, inputs: int, channels: int) -> None:
        super().__init__()
        width = min(512, 2 * inputs)
        self.project, self.token = (
            nn.Conv2d(inputs, width, 1),
            nn.Parameter(torch.zeros(1, width, 1, 1)),
        )
        self.paint = nn.Sequential(
            ConvNeXtBlock(width, use_grn=True, ls_init_value=None),
            nn.Conv2d(width, channels * PATCH**2, 1),
            nn.PixelShuffle(PATCH),
        )

    def forward(self, features: Tensor, visible: Tensor) -> Tensor:
        features = functional.adaptive_avg_pool2d(self.project(features), visible.shape[-2:])
        return self.paint(features * visible + self.token * (1 - visible))
