"""Trains one of the segmenter's networks on simulated samples and exports it to ONNX."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import torch
from rich.progress import Progress
from torch import nn

from pig_weight_ros.camera.crop import SHAPE
from pig_weight_ros.learning.export import export
from pig_weight_ros.learning.loop import mixed_precision
from pig_weight_ros.learning.sample_store import SampleStore
from pig_weight_ros.learning.segmenter_losses import finder_loss, outliner_loss
from pig_weight_ros.learning.segmenter_networks import Finder, Outliner

BATCH = 16
RECIPES: dict[str, tuple[Callable[[], nn.Module], Callable[..., torch.Tensor]]] = {
    "finder": (Finder, finder_loss),
    "outliner": (Outliner, outliner_loss),
}


def train_network(
    name: str,
    shards: list[Path],
    steps: int,
    seed: int,
    out: Path,
    progress: Progress,
    start: Path | None = None,
) -> float:
    """Write `name`.onnx into `out`, and return the final training loss.

    With `start`, an ONNX file of the same network, it is fine-tuned gently instead.
    """
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    make, loss_of = RECIPES[name]
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network = make() if start is None else _loaded(make(), start)
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    batches = SampleStore(shards, name).batches(BATCH, rng)
    optimisers = _optimisers(network)
    pace = 1.0 if start is None else 0.05
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: pace * min((step + 1) / 100, 1, 1.5 * (1 - step / steps))
        )
        for optimiser in optimisers
    ]
    task, running = progress.add_task(name, total=steps), 0.0
    for step in range(steps):
        batch = {key: torch.from_numpy(value).to(device) for key, value in next(batches).items()}
        with mixed_precision(device):
            loss = loss_of(network, batch, rng)
        network.zero_grad(set_to_none=False)
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
        running += (loss.item() - running) / min(step + 1, 200)
        progress.update(task, advance=1, description=f"{name}, loss {running:.3f}")
    export(network, {"layers": next(batches)["layers"][0]}, out / f"{name}.onnx", name == "finder")
    return running


def _loaded(network: nn.Module, path: Path) -> nn.Module:
    """Take an exported network's weights. The export folded each batch norm into its convolution,
    and lists the convolutions in the order that they run."""
    for block in network.modules():
        if isinstance(block, nn.Sequential) and isinstance(
            block[min(1, len(block) - 1)], nn.BatchNorm2d
        ):
            block[1] = nn.Identity()
    order: list[nn.Module] = []
    convolutions = [layer for layer in network.modules() if isinstance(layer, nn.Conv2d)]
    hooks = [
        layer.register_forward_pre_hook(lambda layer, _: order.append(layer))
        for layer in convolutions
    ]
    network(torch.zeros(1, 4, *SHAPE))
    for hook in hooks:
        hook.remove()
    graph = onnx.load(path).graph
    stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for layer, node in zip(
        order, (node for node in graph.node if node.op_type == "Conv"), strict=True
    ):
        layer.weight, layer.bias = (
            nn.Parameter(torch.tensor(stored[name])) for name in node.input[1:]
        )
    return network


def _optimisers(network: nn.Module) -> list[torch.optim.Optimizer]:
    """Muon for the inner kernels, which learn faster under it; AdamW for the rest.

    Muon takes only matrices, so it gets flat views that share the kernels' values and gradients.
    """
    matrices, others = [], []
    for name, parameter in network.named_parameters():
        if parameter.ndim == 4 and name.startswith("unet") and parameter.shape[1] >= 16:
            parameter.grad = torch.zeros_like(parameter)
            matrix, gradient = (
                tensor.permute(0, 2, 3, 1).view(len(tensor), -1)
                for tensor in (parameter.data, parameter.grad)
            )
            matrix.grad = gradient
            matrices.append(matrix)
        else:
            others.append(parameter)
    return [
        torch.optim.Muon(matrices, 3e-3, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, 3e-3, (0.9, 0.98), weight_decay=0),
    ]
