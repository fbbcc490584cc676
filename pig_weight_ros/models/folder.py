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

from pydantic import ValidationError

from pig_weight_ros.errors import InputError
from pig_weight_ros.models.manifest import MANIFEST, WEIGHER, Manifest
from pig_weight_ros.models.network import CPU, Network, find_provider

SHIPPED = Path(__file__).parent / "default"
FUSION = "fusion"


@dataclass(frozen=True)
class Model:
    folder: Path
    manifest: Manifest
    model_id: str  # the name, and a digest that changes with any file
    provider: str

    @classmethod
    def load(cls, folder: str | Path = "", provider: str = CPU) -> Model:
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
        return cls(
            path, manifest, f"{manifest.name}-{digest.hexdigest()[:8]}", find_provider(provider)
        )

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
        return Model.load(out, self.provider)

    @cached_property
    def finder(self) -> Network:
        return Network(self.folder / "finder.onnx", self.provider)

    @cached_property
    def outliner(self) -> Network:
        return Network(self.folder / "outliner.onnx", self.provider)

    @cached_property
    def weigher(self) -> Network:
        return Network(self.folder / WEIGHER, self.provider)


def check_new_folder(path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(
            f"{path} exists already; name a new folder, so that you can go back to the old"
        )
