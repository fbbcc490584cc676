"""Writes the overlay that RViz shows as a video."""

from pathlib import Path

import cv2

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.frame import NANOSECONDS, Frame
from pig_weight_ros.drawing import annotate
from pig_weight_ros.errors import InputError
from pig_weight_ros.models.folder import Model
from pig_weight_ros.settings import Settings
from pig_weight_ros.stages.reports import Pig, Report
from pig_weight_ros.stages.sighting import sight_live_pigs
from pig_weight_ros.stages.weight import Record

_FPS = 15
_LONGEST_HOLD = _FPS  # a gap in the recording is cut to a second


class OverlayVideo:
    """Runs at a fixed rate, holding or skipping frames so that it plays in real time."""

    def __init__(self, path: Path, settings: Settings, model: Model) -> None:
        self._path, self._settings, self._model = path, settings, model
        self._writer: cv2.VideoWriter | None = None
        self._records: dict[str, Record] = {}
        self._tick: int | None = None

    def add(self, frame: Frame, report: Report[Pig], records: list[Record]) -> None:
        known = self._records | {record.passage.passage_id: record for record in records}
        self._records = {
            p.passage_id: known[p.passage_id] for p in report.passages if p.passage_id in known
        }
        tick = round(frame.stamp_ns * _FPS / NANOSECONDS)
        repeats = 1 if self._tick is None else min(abs(tick - self._tick), _LONGEST_HOLD)
        self._tick = tick
        if repeats:
            pigs = sight_live_pigs(self._model.outliner, frame, report, self._settings)
            self._write(annotate(frame, pigs, self._records), repeats)

    def close(self) -> None:
        if self._writer:
            self._writer.release()

    def _write(self, picture: Array, repeats: int) -> None:
        if self._writer is None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._size = picture.shape[1::-1]
            self._writer = cv2.VideoWriter(
                str(self._path), cv2.VideoWriter_fourcc(*"mp4v"), _FPS, self._size
            )
            if not self._writer.isOpened():
                raise InputError(f"cannot write {self._path}; check the folder")
        for _ in range(repeats):
            self._writer.write(cv2.resize(picture, self._size))
