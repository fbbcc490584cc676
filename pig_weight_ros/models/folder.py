"""A model folder: `manifest.json` and the ONNX networks beside it. Nothing in it is a pickle."""

from __future__ import annotations

import hashlib
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import onnxruntime
from pydantic import ValidationError

from pig_weight_ros.arrays import Array
from pig_weight_ros.errors import InputError
from pig_weight_ros.models.manifest import MANIFEST, WEIGHER, Manifest

SHIPPED = Path(__file__).parent / "default"
FUSION = "fusion"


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

        self.input_names = [entry.name for entry in self._session.get_inputs()]

    def __call__(self, layers: Array) -> list[Array]:
        return self.run({"layers": layers})

    def run(self, inputs: Mapping[str, Array]) -> list[Array]:
        """One sample. Inputs that the network does not take are passed over."""
        feed = {name: inputs[name][None] for name in self.input_names}
        return [output[0] for output in self._session.run(None, feed)]


@dataclass(frozen=True)
class Model:
    folder: Path
    manifest: Manifest
    model_id: str  # the name, and a digest that changes with any file

    @classmethod
    def load(cls, folder: str | Path = "") -> Model:
        """The model in `folder`; or the shipped one, for "" or, with its weight network,
        `FUSION`."""
        shipped = not folder or (str(folder) == FUSION and not Path(folder).exists())
        path, name = (
            (SHIPPED, f"{folder or 'manifest'}.json") if shipped else (Path(folder), MANIFEST)
        )
        try:
            text = (path / name).read_bytes()
            manifest = Manifest.model_validate_json(text)
            digest = hashlib.sha256(text)
            for file in manifest.files:
                digest.update((path / file).read_bytes())
        except OSError as error:
            raise InputError(
                f"{error.filename}: {error.strerror}; give a whole model folder"
            ) from error
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(
                f"{path / name}: {'.'.join(map(str, first['loc']))}: {first['msg']}; "
                "the folder is damaged, or needs a newer pig_weight_ros"
            ) from error
        return cls(path, manifest, f"{manifest.name}-{digest.hexdigest()[:8]}")

    def derive(
        self, out: Path, networks: Mapping[str, Path] | None = None, **changes: Any
    ) -> Model:
        """Write a new folder: this model with `changes` to its manifest and other `networks`.

        It appears whole or not at all, and nothing that is there already is replaced.
        """
        manifest = self.manifest.model_copy(update=changes)
        check_new_folder(out)
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out.parent) as scratch:
            draft = Path(scratch, "model")
            draft.mkdir()
            for name in manifest.files:
                shutil.copyfile((networks or {}).get(name, self.folder / name), draft / name)
            manifest.write(draft)
            draft.replace(out)
        return Model.load(out)

    @cached_property
    def finder(self) -> Network:
        return Network(self.folder / "finder.onnx")

    @cached_property
    def outliner(self) -> Network:
        return Network(self.folder / "outliner.onnx")

    @cached_property
    def weigher(self) -> Network:
        return Network(self.folder / WEIGHER)


def check_new_folder(path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(
            f"{path} exists already; name a new folder, so that you can go back to the old"
        )
