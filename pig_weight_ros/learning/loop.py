"""The training loop: seeded, resumable, in mixed precision, on one process or under torchrun."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from rich.progress import Progress
from safetensors.torch import load_file, save_file
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, DistributedSampler

from pig_weight_ros.cores import core_count
from pig_weight_ros.learning.weight_recipes import Recipe

Loss = Callable[[nn.Module, dict[str, Tensor]], Tensor]


@dataclass(frozen=True)
class Worker:
    """This process's place among those that train together."""

    rank: int
    count: int
    device: torch.device

    def meet(self) -> None:
        if self.count > 1:
            distributed.barrier()


@contextmanager
def joined() -> Iterator[Worker]:
    rank, count, local_rank, local_count = (
        int(os.environ.get(name, default))
        for name, default in (
            ("RANK", 0),
            ("WORLD_SIZE", 1),
            ("LOCAL_RANK", 0),
            ("LOCAL_WORLD_SIZE", 1),
        )
    )
    device = torch.device("cuda", local_rank) if torch.cuda.is_available() else torch.device("cpu")
    torch.set_num_threads(max(1, core_count() // local_count))
    if device.type == "cuda":
        torch.cuda.set_device(device)
    if count > 1:
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield Worker(rank, count, device)
    finally:
        if count > 1:
            distributed.destroy_process_group()


def mixed_precision(device: torch.device) -> Any:
    """bfloat16 where the hardware has it; it needs no loss scaling."""
    native = (
        torch.cuda.is_bf16_supported(False)
        if device.type == "cuda"
        else torch.cpu._is_avx512_bf16_supported()
    )
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def fit(
    network: nn.Module,
    samples: Sequence[dict[str, Any]],
    loss_of: Loss,
    recipe: Recipe,
    epochs: int,
    seed: int,
    checkpoint: Path,
    worker: Worker,
    progress: Progress,
) -> None:
    """Each epoch is seeded on its own and saved, so an interrupted run ends as a whole one
    would."""
    network.to(worker.device).train()
    groups = [
        {
            "params": [p for p in network.parameters() if (p.ndim > 1) == matrix],
            "weight_decay": recipe.weight_decay * matrix,
        }
        for matrix in (True, False)
    ]
    optimiser = torch.optim.AdamW(groups, recipe.learning_rate)
    first = _restore(checkpoint, network, optimiser) if checkpoint.exists() else 0
    shared = DistributedDataParallel(network) if worker.count > 1 else network
    sampler: DistributedSampler = DistributedSampler(samples, worker.count, worker.rank, seed=seed)
    loader = DataLoader(samples, max(1, recipe.batch // worker.count), sampler=sampler)
    steps = epochs * len(loader)
    task = progress.add_task(checkpoint.stem, total=steps, completed=first * len(loader))
    for epoch in range(first, epochs):
        sampler.set_epoch(epoch)
        torch.manual_seed(hash((seed, epoch, worker.rank)) % 2**32)
        for step, batch in enumerate(loader, epoch * len(loader)):
            for group in optimiser.param_groups:
                warm_up = min(1, (step + 1) / (0.05 * steps + 1))
                group["lr"] = (
                    recipe.learning_rate * warm_up * (1 + math.cos(math.pi * step / steps)) / 2
                )
            with mixed_precision(worker.device):
                loss = loss_of(
                    shared, {name: value.to(worker.device) for name, value in batch.items()}
                )
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            progress.update(
                task, advance=1, description=f"{checkpoint.stem}, loss {loss.item():.3f}"
            )
        if worker.rank == 0:
            _save(checkpoint, network, optimiser, epoch + 1)
        worker.meet()
    network.cpu().eval()


def _save(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer, epochs: int) -> None:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"optimiser/{index}/{name}": value for name, value in state.items()}
    draft = path.with_suffix(".partial")
    save_file(
        {k: v.contiguous() for k, v in tensors.items()} | {"epochs": torch.tensor(epochs)}, draft
    )
    draft.replace(path)


def _restore(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer) -> int:
    tensors, weights, moments = load_file(path), {}, optimiser.state_dict()
    epochs = int(tensors.pop("epochs"))
    for key, value in tensors.items():
        owner, *rest = key.split("/")
        if owner == "network":
            weights[rest[0]] = value
        else:
            moments["state"].setdefault(int(rest[0]), {})[rest[1]] = value
    network.load_state_dict(weights)
    optimiser.load_state_dict(moments)
    return epochs
