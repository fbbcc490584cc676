"""Turns the paths that a user names into recordings."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from pig_weight_ros.camera import calibration
from pig_weight_ros.camera.clouds import cloud_to_depth
from pig_weight_ros.camera.frame import NANOSECONDS, Frame
from pig_weight_ros.errors import InputError
from pig_weight_ros.recordings import images
from pig_weight_ros.recordings.bags import Bag, storage_files
from pig_weight_ros.settings import CameraSettings, Settings


@dataclass(frozen=True)
class Note:
    """Something to tell the user. A fault is input that could not be used."""

    path: Path
    text: str
    fault: bool = False


Listener = Callable[[Note], None]


@dataclass(frozen=True)
class Source:
    path: Path
    kind: Literal["bag", "sequence", "still"]
    frame_count: Callable[[], int | None]
    frames: Callable[[Listener], Iterator[Frame]]

    def settings(self, settings: Settings, name: str = "") -> Settings:
        """Stills have no time, so their passage ids start with their name."""
        passage = settings.passage.model_copy(update={"aisle": name or self.path.stem})
        return (
            settings.model_copy(update={"passage": passage}) if self.kind == "still" else settings
        )


class SourceFinder:
    def __init__(
        self,
        settings: CameraSettings,
        fps: float | None = None,
        color_folder: Path | None = None,
    ) -> None:
        self._settings, self._fps = settings, fps
        file = settings.calibration_file
        self._lens = calibration.from_file(Path(file)) if file else None
        pictures = color_folder.iterdir() if color_folder else ()
        self._colors = {p.stem: p for p in pictures if p.suffix.lower() in images.PICTURES}

    def find(self, paths: list[Path], tell: Listener) -> list[Source]:
        sources: list[Source] = []
        loose: list[Path] = []
        for path in paths:
            try:
                path.stat()
                found = _contents(path) if path.is_dir() and not storage_files(path) else [path]
            except (InputError, OSError) as error:
                tell(_fault(path, error))
                continue
            files = [entry for entry in found if not storage_files(entry)]
            sources += map(self._from_bag, filter(storage_files, found))
            if self._fps and not path.is_dir():
                loose += files
            elif files:
                sources += self._from_files(path, files)
        return sources + (self._from_files(loose[0].parent, loose) if loose else [])

    def _from_bag(self, path: Path) -> Source:
        bag = Bag(path, self._settings)

        def frames(tell: Listener) -> Iterator[Frame]:
            return bag.frames(
                lambda text: tell(Note(path, text, fault=True)), lambda text: tell(Note(path, text))
            )

        return Source(path, "bag", bag.frame_count, frames)

    def _from_files(self, path: Path, files: list[Path]) -> list[Source]:
        if self._fps:
            return [Source(path, "sequence", files.__len__, partial(self._frames, path, files))]
        return [Source(f, "still", lambda: 1, partial(self._frames, f, [f])) for f in files]

    def _frames(self, source: Path, files: list[Path], tell: Listener) -> Iterator[Frame]:
        lens = self._lens
        for number, file in enumerate(files):
            try:
                if file.suffix.lower() in images.CLOUDS:
                    depth, lens = cloud_to_depth(images.read_cloud(file), lens)
                else:
                    depth = images.read_depth(file, self._settings.depth_unit_m)
                if lens is None:
                    raise InputError(
                        "a depth image holds no intrinsics; give them with --camera-info"
                    )
                frame = Frame(
                    round(number / (self._fps or 1) * NANOSECONDS), str(source), depth, lens
                )
            except (InputError, OSError) as error:
                tell(_fault(file, error))
                continue
            yield (
                self._with_color(frame, self._colors[file.stem], tell)
                if file.stem in self._colors
                else frame
            )

    def _with_color(self, frame: Frame, file: Path, tell: Listener) -> Frame:
        try:
            color = images.read_color(file)
        except (InputError, OSError) as error:
            tell(_fault(file, error))
            return frame
        if color.shape[:2] != frame.depth_mm.shape:
            text = "not used: its pictures are not aligned with depth; export them aligned"
            tell(Note(file.parent, text))
            return frame
        return replace(frame, color_bgr=color)


def _fault(path: Path, error: Exception) -> Note:
    text = f"{error.strerror}; check the path" if isinstance(error, OSError) else str(error)
    return Note(path, text, fault=True)


def _contents(folder: Path) -> list[Path]:
    """A folder's bags and depth files. Notes and tables beside pictures are not depth."""
    entries = images.in_order([p for p in folder.iterdir() if not p.name.startswith(".")])
    bags = [entry for entry in entries if storage_files(entry)]
    files = [entry for entry in entries if entry.suffix.lower() in images.SUFFIXES]
    binary = [file for file in files if file.suffix.lower() not in images.TABLES]
    if not bags and not files:
        raise InputError("holds no bag and no depth images; name the folder that has them")
    return bags + binary or files
