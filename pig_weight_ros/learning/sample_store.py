"""Keeps simulated samples on disk, so that memory need not hold them and a rerun can reuse them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rich.progress import Progress

from pig_weight_ros.cores import on_every_core
from pig_weight_ros.learning.samples import draw_samples
from pig_weight_ros.learning.targets import Sample
from pig_weight_ros.models.manifest import NETWORKS

SHARD_STILLS = 250


class SampleStore:
    """One network's samples, as shards of memory-mapped arrays."""

    def __init__(self, shards: list[Path], network: str) -> None:
        self._shards = [
            {path.stem: np.load(path, mmap_mode="r") for path in (shard / network).glob("*.npy")}
            for shard in shards
        ]
        self._index = [
            (shard, row) for shard in self._shards for row in range(len(shard["layers"]))
        ]

    def batches(self, size: int, rng: np.random.Generator) -> Iterator[Sample]:
        """Shuffled batches, epoch after epoch."""
        while True:
            order = rng.permutation(len(self._index))
            for picks in np.array_split(order, max(1, len(order) // size)):
                rows = [self._index[pick] for pick in picks[:size]]
                yield {key: np.stack([s[key][row] for s, row in rows]) for key in rows[0][0]}


def simulate_shards(folder: Path, stills: int, seed: int, progress: Progress) -> list[Path]:
    """Simulate whichever shards `folder` lacks, on every core."""
    jobs = [
        (folder / f"seed{seed}_{start}_{stop}", seed, range(start, stop))
        for start in range(0, stills, SHARD_STILLS)
        for stop in [min(start + SHARD_STILLS, stills)]
    ]
    missing = [job for job in jobs if not job[0].exists()]
    with on_every_core(_simulate_shard, missing) as done:
        for _ in progress.track(done, len(missing), description="stills"):
            pass
    return [shard for shard, _, _ in jobs]


def _simulate_shard(job: tuple[Path, int, range]) -> None:
    shard, seed, numbers = job
    drawn = [draw_samples((seed, number)) for number in numbers]
    write_shard(
        shard, [sample for sample, _ in drawn], [crop for _, crops in drawn for crop in crops]
    )


def write_shard(shard: Path, maps: list[Sample], crops: list[Sample]) -> None:
    unfinished = shard.with_suffix(".partial")
    for network, samples in zip(NETWORKS, (maps, crops), strict=True):
        (unfinished / network).mkdir(parents=True, exist_ok=True)
        for key in samples[0]:
            np.save(unfinished / network / key, np.stack([sample[key] for sample in samples]))
    unfinished.rename(shard)
