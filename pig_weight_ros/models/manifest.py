"""`manifest.json`: what a model folder holds, and all that its networks need to be used rightly."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator

from pig_weight_ros.anatomy import FEATURES, NETWORK_RATIO
from pig_weight_ros.models.calibration import Calibration, Stored

MANIFEST = "manifest.json"
NETWORKS = ("finder", "outliner")
WEIGHER = "weigher.onnx"
PatchForm = Literal["metric", "paper"]


class Prior(Stored):
    """log(weight in kg) = intercept + the sum of exponent x log(feature)."""

    intercept: float
    exponents: dict[str, float]
    log_sd: float = Field(gt=0)
    weight_range_kg: tuple[float, float]

    @field_validator("exponents")
    @classmethod
    def _measured(cls, exponents: dict[str, float]) -> dict[str, float]:
        if unknown := set(exponents) - set(FEATURES):
            raise ValueError(f"{unknown.pop()} is no feature")
        return exponents

    def log_kg(self, features: Mapping[str, float]) -> float:
        """With the weight network's correction, if the features carry one."""
        terms = (exponent * math.log(features[name]) for name, exponent in self.exponents.items())
        return self.intercept + sum(terms) + math.log(features.get(NETWORK_RATIO, 1))


class Weigher(Stored):
    """How the weight network is fed, and how far it may move the prior."""

    description: str
    form: PatchForm
    features: tuple[str, ...]
    log_offset: float  # its training animals' mean over the prior
    log_bound: float = Field(gt=0)  # around that offset
    usual_log_sd: float = Field(ge=0)  # of its own predicted uncertainty


class Manifest(Stored):
    format_version: Literal[1] = 1
    name: str
    licence: str
    trained_on: str
    prior: Prior
    weigher: Weigher | None = None
    calibration: Calibration | None = None
    fitted_animals: tuple[str, ...] = ()  # so that `evaluate` can leave them out

    @property
    def files(self) -> list[str]:
        return [f"{name}.onnx" for name in NETWORKS] + ([WEIGHER] if self.weigher else [])

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(self.model_dump_json(indent=2) + "\n")
