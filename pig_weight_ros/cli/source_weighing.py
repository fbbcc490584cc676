"""Weighs one input of `pig-weight weigh`, and writes the pictures that were asked for."""

import argparse
from collections.abc import Callable, Iterator
from contextlib import closing, nullcontext
from dataclasses import dataclass
from typing import Any

from pig_weight_ros.camera.floor import explain_no_floor
from pig_weight_ros.camera.frame import Frame
from pig_weight_ros.cli.video import OverlayVideo
from pig_weight_ros.drawing import annotate, instance_mask
from pig_weight_ros.learning.coco_export import CocoExport
from pig_weight_ros.models.folder import Model
from pig_weight_ros.pipeline import Pipeline
from pig_weight_ros.recordings.images import CLOUDS, write_picture
from pig_weight_ros.recordings.sources import Note, Source
from pig_weight_ros.settings import Settings
from pig_weight_ros.stages.reports import Pig
from pig_weight_ros.stages.weight import Record

Event = dict[str, Any] | Note  # a record, or something for standard error


@dataclass
class SourceWeighing:
    args: argparse.Namespace
    settings: Settings
    model: Model
    coco: CocoExport | None
    source: Source
    name: str  # of its output files
    emit: Callable[[Event], None]
    _last_frame: Frame | None = None

    def run(self, advance: Callable[[], None]) -> None:
        """`advance` is called after each frame."""
        weigh = self._weigh_still if self.source.kind == "still" else self._weigh_recording
        weigh(self._frames(advance))

    def _weigh_still(self, frames: Iterator[Frame]) -> None:
        pipeline = Pipeline(self.source.settings(self.settings, self.name), self.model)
        for frame in frames:
            cloud = self.source.path.suffix.lower() in CLOUDS
            results = list(pipeline.run_cloud(frame) if cloud else pipeline.run([frame]))
            for record, _ in results:
                self.emit(record.as_dict())
            if not results:
                self._explain_nothing(pipeline, frame)
            pigs = [pig for _, pig in results]
            frame = pigs[0].scene[0] if pigs and pigs[0].scene else frame
            if self.args.masks:
                write_picture(self.args.masks / f"{self.name}.png", instance_mask(frame, pigs))
            self._annotate(self.name, frame, results)

    def _weigh_recording(self, frames: Iterator[Frame]) -> None:
        folder, found = self.args.video, 0
        video = (
            OverlayVideo(folder / f"{self.name}.mp4", self.settings, self.model) if folder else None
        )
        pipeline = Pipeline(self.settings, self.model, video.add if video else None)
        with closing(video) if video else nullcontext():
            for found, (record, pig) in enumerate(pipeline.run(frames), 1):
                self.emit(record.as_dict())
                if pig.scene:
                    self._annotate(f"{self.name}_{found:04d}", pig.scene[0], [(record, pig)])
        if not found and self._last_frame:
            self._explain_nothing(pipeline, self._last_frame)

    def _frames(self, advance: Callable[[], None]) -> Iterator[Frame]:
        for number, frame in enumerate(self.source.frames(self.emit)):
            self._last_frame = frame
            if self.coco:
                suffix = "" if self.source.kind == "still" else f"_{number:06d}"
                self.coco.offer(self.name + suffix, frame, number == 0)
            yield frame
            advance()

    def _explain_nothing(self, pipeline: Pipeline, frame: Frame) -> None:
        text = "no pig found" if pipeline.segmenter.floor.floor else explain_no_floor(frame)
        self.emit(Note(self.source.path, text))

    def _annotate(self, name: str, frame: Frame, results: list[tuple[Record, Pig]]) -> None:
        if self.args.annotate:
            records = {record.passage.passage_id: record for record, _ in results}
            picture = annotate(frame, [pig for _, pig in results], records)
            write_picture(self.args.annotate / f"{name}.png", picture)
