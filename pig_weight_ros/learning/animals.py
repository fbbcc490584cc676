"""Animals with a scale weight: the unit of all fitting, splitting and scoring."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

Row = dict[str, Any]  # a record, as `weigh --json` prints it


@dataclass(frozen=True)
class Weighing:
    """One scale weight and the passages that belong to it.

    For a group, `scale_kg` is the mean over its `head_count`. Two weighings of one animal share
    `animal`, and are never split between fitting and testing.
    """

    animal: str
    scale_kg: float
    records: tuple[Row, ...]
    head_count: int = 1
    label: str = ""  # where it came from, for messages

    @property
    def weighed(self) -> list[Row]:
        return [record for record in self.records if record.get("weight_kg")]

    @cached_property
    def features(self) -> dict[str, float]:
        """Averaged over its weighed passages."""
        rows = [record["features"] for record in self.weighed]
        return {
            name: float(np.mean([row[name] for row in rows]))
            for name in rows[0]
            if all(name in row for row in rows)
        }


def folds_of(weighings: list[Weighing], count: int = 10, seed: int = 0) -> np.ndarray:
    """A fold number for each weighing, by animal."""
    animals = sorted({weighing.animal for weighing in weighings})
    fold = dict(
        zip(animals, np.random.default_rng(seed).permutation(len(animals)) % count, strict=True)
    )
    return np.array([fold[weighing.animal] for weighing in weighings])
