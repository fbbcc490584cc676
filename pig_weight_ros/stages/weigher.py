"""Serves a model's weight network, as a bounded correction to the prior."""

import math
from collections.abc import Mapping

import numpy as np

from pig_weight_ros.anatomy import FEATURES
from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.crop import SHAPE
from pig_weight_ros.errors import InputError
from pig_weight_ros.models.folder import Model
from pig_weight_ros.models.manifest import PatchForm, Prior
from pig_weight_ros.stages.patch import Patch
from pig_weight_ros.stages.reports import Back


def network_inputs(
    patch: Patch | None,
    features: Mapping[str, float],
    prior: Prior,
    form: PatchForm,
    names: tuple[str, ...],
) -> dict[str, Array]:
    """The same for training and for serving. A network on features alone needs no patch."""
    blank = dict.fromkeys(("color", "depth", "valid"), np.zeros((1, 1, 1), np.float32))
    return (patch.layers(form) if patch else blank) | {
        "log_features": np.log([features[name] for name in names]).astype(np.float32),
        "profile": patch.profile() if patch else np.zeros(0, np.float32),
        "log_prior": np.array([prior.log_kg(features)], np.float32),
    }


def correct(model: Model, backs: list[Back]) -> tuple[float, float]:
    """The factor on the prior, and the SD to add where the network is less sure than usual."""
    spec = model.manifest.weigher
    if spec is None:
        return 1.0, 0.0
    outputs = [_run(model, back.patch, back.features) for back in backs if back.patch]
    if not outputs:
        return math.exp(spec.log_offset), spec.log_bound / 5
    change, log_sd = np.mean(outputs, axis=0)
    change = np.clip(change - spec.log_offset, -spec.log_bound, spec.log_bound) + spec.log_offset
    return math.exp(change), math.sqrt(max(0.0, log_sd**2 - spec.usual_log_sd**2))


def check_model(model: Model) -> None:
    """Try the weight network once, so that a bad one is refused before it meets a pig."""
    if model.manifest.weigher:
        patch = Patch(0.01, np.full(SHAPE, 0.6, np.float32), None)
        try:
            sound = all(map(math.isfinite, _run(model, patch, dict.fromkeys(FEATURES, 0.5))))
        except InputError:
            raise
        except Exception:  # ONNX Runtime's errors share no narrower base class
            sound = False
        if not sound:
            raise InputError(
                f"{model.folder}: the weight network does not fit its manifest; train it again"
            )


def _run(model: Model, patch: Patch, features: Mapping[str, float]) -> tuple[float, float]:
    spec = model.manifest.weigher
    assert spec is not None
    inputs = network_inputs(patch, features, model.manifest.prior, spec.form, spec.features)
    log_kg, log_sd = model.weigher.run(inputs)
    return float(log_kg - inputs["log_prior"][0]), float(log_sd)
