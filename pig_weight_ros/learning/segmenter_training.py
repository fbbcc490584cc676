"""Trains one of the segmenter's networks on simulated samples and exports it to ONNX."""

import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from rich.progress import Progress
from torch import nn

from pig_weight_ros.learning.sample_store import SampleStore
from pig_weight_ros.learning.samples import Sample
from pig_weight_ros.learning.segmenter_losses import finder_loss, outliner_loss
from pig_weight_ros.learning.segmenter_networks import Finder, Outliner

BATCH = 16
RECIPES: dict[str, tuple[Callable[[], nn.Module], Callable[..., torch.Tensor]]] = {
    "finder": (Finder, finder_loss),
    "outliner": (Outliner, outliner_loss),
}


def train_network(
    name: str, shards: list[Path], steps: int, seed: int, out: Path, progress: Progress
) -> float:
    """Write `name`.onnx into `out`, and return the final training loss."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    make, loss_of = RECIPES[name]
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network = make().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    batches = SampleStore(shards, name).batches(BATCH, rng)
    optimisers = _optimisers(network)
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / 100, 1, 1.5 * (1 - step / steps))
        )
        for optimiser in optimisers
    ]
    half = device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
    task, running = progress.add_task(name, total=steps), 0.0
    for step in range(steps):
        batch = {key: torch.from_numpy(value).to(device) for key, value in next(batches).items()}
        with torch.autocast(device.type, torch.bfloat16, enabled=half):
            loss = loss_of(network, batch, rng)
        network.zero_grad(set_to_none=False)
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
        running += (loss.item() - running) / min(step + 1, 200)
        progress.update(task, advance=1, description=f"{name}, loss {running:.3f}")
    _export(network.cpu().eval(), batches, out / f"{name}.onnx")
    return running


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


def _export(network: nn.Module, batches: Iterator[Sample], path: Path) -> None:
    layers = torch.from_numpy(next(batches)["layers"][:1]).float()
    free_size = {"layers": {2: "rows", 3: "columns"}} if isinstance(network, Finder) else None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network,
            (layers,),
            path,
            input_names=["layers"],
            dynamic_axes=free_size,
            opset_version=17,
            dynamo=False,
        )
    served = onnxruntime.InferenceSession(path).run(None, {"layers": layers.numpy()})
    with torch.no_grad():
        trained = network(layers)
    expected = trained[0] if isinstance(trained, tuple) else trained
    np.testing.assert_allclose(served[0], expected, rtol=1e-2, atol=1e-2)
