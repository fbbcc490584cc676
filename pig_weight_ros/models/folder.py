"""A model folder: `manifest.json` and the ONNX networks beside it. Nothing in it is a pickle."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import onnxruntime
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pig_weight_ros.arrays import Array
from pig_weight_ros.errors import InputError

SHIPPED = Path(__file__).parent / "default"
MANIFEST = "manifest.json"
NETWORKS = ("finder", "outliner")


class Prior(BaseModel):
    """log(weight in kg) = intercept + the sum of exponent x log(feature)."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)
    intercept: float
    exponents: dict[str, float]
    log_sd: float = Field(gt=0)
    weight_range_kg: tuple[float, float]


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True)
    format_version: Literal[1] = 1
    name: str
    licence: str
    trained_on: str
    prior: Prior

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(self.model_dump_json(indent=2) + "\n")


class Network:
    """One ONNX network, on one thread: a barn computer's other cores serve other nodes."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no narrower base class
            raise InputError(f"{path}: not a usable ONNX network; copy the folder again") from error

    def __call__(self, layers: Array) -> list[Array]:
        return [output[0] for output in self._session.run(None, {"layers": layers[None]})]


@dataclass(frozen=True)
class Model:
    folder: Path
    manifest: Manifest
    model_id: str  # the name, and a digest that changes with any file

    @classmethod
    def load(cls, folder: str | Path = "") -> Model:
        """The shipped model, unless `folder` names another."""
        path = Path(folder) if folder else SHIPPED
        try:
            files = [MANIFEST, *(f"{network}.onnx" for network in NETWORKS)]
            contents = [(path / name).read_bytes() for name in files]
            manifest = Manifest.model_validate_json(contents[0])
        except OSError as error:
            raise InputError(
                f"{error.filename}: {error.strerror}; give a whole model folder"
            ) from error
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(
                f"{path / MANIFEST}: {'.'.join(map(str, first['loc']))}: {first['msg']}; "
                "the folder is damaged, or needs a newer pig_weight_ros"
            ) from error
        digest = hashlib.sha256(b"".join(contents)).hexdigest()[:8]
        return cls(path, manifest, f"{manifest.name}-{digest}")

    @cached_property
    def finder(self) -> Network:
        return Network(self.folder / "finder.onnx")

    @cached_property
    def outliner(self) -> Network:
        return Network(self.folder / "outliner.onnx")
