"""A site's calibration, as it is stored and applied. `learning/calibration.py` fits it."""

import math
from collections.abc import Mapping

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from pig_weight_ros.anatomy import FEATURES
from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.floor import Floor

_SAME_MOUNT_M, _SAME_MOUNT_DEG = 0.05, 3.0


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Terms(Stored):
    """What a calibration may depend on: a constant, size, and each measure's share of that size."""

    log_kg_centre: float
    shape_centres: dict[str, float]
    shape_limits: dict[str, float]  # a measure far from the herd's is a mistake, not a shape

    def of(self, log_kg: float, features: Mapping[str, float]) -> Array:
        shapes = [
            np.clip(
                shape(name, log_kg, features) - centre,
                -self.shape_limits[name],
                self.shape_limits[name],
            )
            for name, centre in self.shape_centres.items()
        ]
        return np.array([1, log_kg - self.log_kg_centre, *shapes])


class Calibration(Stored):
    animals: int
    terms: Terms
    coefficients: tuple[float, ...]
    covariance: tuple[tuple[float, ...], ...]  # of the coefficients, over one animal's variance
    log_sd: float = Field(gt=0)  # of a typical animal, set so that 90% intervals cover 90%
    interval: str  # how `log_sd` was found
    floor: tuple[float, float, float, float] | None = None  # where the camera hung

    @model_validator(mode="after")
    def _consistent(self) -> "Calibration":
        names, count = set(self.terms.shape_centres), 2 + len(self.terms.shape_centres)
        sizes = {len(self.coefficients), len(self.covariance), *map(len, self.covariance)}
        if sizes != {count} or names != set(self.terms.shape_limits) or not names <= set(FEATURES):
            raise ValueError("its terms and coefficients do not belong together")
        return self

    def apply(self, log_kg: float, features: Mapping[str, float]) -> tuple[float, float]:
        """The calibrated log weight, and its SD, which grows away from the animals weighed."""
        terms = self.terms.of(log_kg, features)
        leverage = max(0.0, float(terms @ np.array(self.covariance) @ terms))
        return log_kg + float(terms @ self.coefficients), self.log_sd * math.sqrt(1 + leverage)

    def holds_for(self, floor: Floor | None) -> bool:
        """A camera that has moved is no longer the one that was calibrated."""
        home = Floor.from_numbers(self.floor or ())
        return home is None or floor is None or same_mount(home, floor)


def shape(name: str, log_kg: float, features: Mapping[str, float]) -> float:
    """A length's log, less what the animal's size alone would make it."""
    return math.log(features[name]) - log_kg / 3


def same_mount(one: Floor, other: Floor) -> bool:
    level = abs(one.camera_height_m - other.camera_height_m) < _SAME_MOUNT_M
    return level and one.angle_deg(other) < _SAME_MOUNT_DEG
