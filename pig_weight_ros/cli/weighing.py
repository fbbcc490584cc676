"""One run of `pig-weight weigh`: every input through the pipeline, and the results out."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from pig_weight_ros.camera.floor import explain_no_floor
from pig_weight_ros.camera.frame import Frame
from pig_weight_ros.cli.herd_keeping import keeping
from pig_weight_ros.cli.inputs import Inputs, settings_of
from pig_weight_ros.cli.terminal import progress_bar
from pig_weight_ros.cli.video import OverlayVideo
from pig_weight_ros.drawing import annotate, instance_mask
from pig_weight_ros.errors import InputError
from pig_weight_ros.learning.coco_export import CocoExport
from pig_weight_ros.models.folder import Model
from pig_weight_ros.pipeline import Pipeline
from pig_weight_ros.recordings.images import CLOUDS, write_picture
from pig_weight_ros.recordings.sources import Source
from pig_weight_ros.stages.reports import Pig
from pig_weight_ros.stages.weight import Record


class Weighing:
    def __init__(self, args: argparse.Namespace) -> None:
        self._args, self._settings = args, settings_of(args)
        self._model = Model.load(self._settings.model)
        self._inputs = Inputs(args, self._settings)
        self._coco = CocoExport(args.coco, self._settings, self._model) if args.coco else None
        self._rows: list[dict[str, Any]] = []
        self._names: Counter[str] = Counter()
        self._progress = progress_bar()
        counts = [source.frame_count for source in self._inputs.sources]
        self._task = self._progress.add_task(
            "weighing", total=sum(filter(None, counts)) if all(counts) else None
        )

    def run(self) -> int:
        self._protect_inputs()
        try:
            with keeping(self._args.db, self._settings) as self._keep, self._progress:
                for source in self._inputs.sources:
                    weigh = self._weigh_still if source.kind == "still" else self._weigh_recording
                    weigh(source, self._unique_name(source))
        finally:
            if self._coco:
                self._coco.close()
            if self._rows:
                _print_table(self._rows)
        return 1 if self._inputs.faults else 0

    def _protect_inputs(self) -> None:
        """Masks and pictures take their input's name, so they must go somewhere else."""
        taken = {
            (s.path.parent if s.kind == "still" else s.path).resolve() for s in self._inputs.sources
        }
        taken |= {self._args.color.resolve()} if self._args.color else set()
        for folder in filter(None, (self._args.masks, self._args.annotate)):
            if folder.resolve() in taken:
                raise InputError(
                    f"writing to {folder} would overwrite other pictures; name a new folder"
                )
            taken.add(folder.resolve())

    def _weigh_still(self, source: Source, name: str) -> None:
        pipeline = Pipeline(source.settings(self._settings, name), self._model)
        for frame in self._frames(source, name):
            cloud = source.path.suffix.lower() in CLOUDS
            results = list(pipeline.run_cloud(frame) if cloud else pipeline.run([frame]))
            for record, _ in results:
                self._report(record)
            if not results:
                self._explain_nothing(source, pipeline, frame)
            pigs = [pig for _, pig in results]
            frame = pigs[0].scene[0] if pigs and pigs[0].scene else frame
            if self._args.masks:
                write_picture(self._args.masks / f"{name}.png", instance_mask(frame, pigs))
            self._annotate(name, frame, results)

    def _weigh_recording(self, source: Source, name: str) -> None:
        folder, found = self._args.video, 0
        video = (
            OverlayVideo(folder / f"{name}.mp4", self._settings, self._model) if folder else None
        )
        pipeline = Pipeline(self._settings, self._model, video.add if video else None)
        with closing(video) if video else nullcontext():
            for found, (record, pig) in enumerate(pipeline.run(self._frames(source, name)), 1):
                self._report(record)
                if pig.scene:
                    self._annotate(f"{name}_{found:04d}", pig.scene[0], [(record, pig)])
        if not found and self._last_frame:
            self._explain_nothing(source, pipeline, self._last_frame)

    def _frames(self, source: Source, name: str) -> Iterator[Frame]:
        self._last_frame: Frame | None = None
        for number, frame in enumerate(source.frames()):
            self._last_frame = frame
            if self._coco:
                self._coco.offer(
                    name if source.kind == "still" else f"{name}_{number:06d}", frame, number == 0
                )
            yield frame
            self._progress.advance(self._task)

    def _report(self, record: Record) -> None:
        self._keep(record.as_dict())
        if self._args.json:
            print(json.dumps(record.as_dict()), flush=True)
        else:
            self._rows.append(record.as_dict())

    def _explain_nothing(self, source: Source, pipeline: Pipeline, frame: Frame) -> None:
        self._inputs.note(
            source.path,
            "no pig found" if pipeline.segmenter.floor.floor else explain_no_floor(frame),
        )

    def _annotate(self, name: str, frame: Frame, results: list[tuple[Record, Pig]]) -> None:
        if self._args.annotate:
            records = {record.passage.passage_id: record for record, _ in results}
            write_picture(
                self._args.annotate / f"{name}.png",
                annotate(frame, [pig for _, pig in results], records),
            )

    def _unique_name(self, source: Source) -> str:
        """Two folders may hold files of one name; the second must not overwrite the first's
        mask."""
        stem = name = source.path.absolute().stem
        while self._names[name]:
            self._names[stem] += 1
            name = f"{stem}_{self._names[stem]}"
        self._names[name] += 1
        return name


def _print_table(rows: list[dict[str, Any]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    table.add_column("Source", overflow="fold")
    for heading in ("Time s", "Weight kg", "90% range", "Way", "Frames", "Posture"):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("Refused")
    for row in rows:
        weighed = row["weight_kg"] is not None
        table.add_row(
            Text(Path(row["source"]).name),
            f"{row['stamp']:.1f}",
            f"{row['weight_kg']:.1f}" if weighed else "-",
            f"{row['low_kg']:.0f}-{row['high_kg']:.0f}" if weighed else "-",
            f"{row['direction']:+d}" if row["direction"] else "0",
            str(row["frames_used"]),
            f"{row['posture_score']:.0f}",
            row["detail"],
        )
    Console(width=None if sys.stdout.isatty() else 160).print(table)
    for row in rows:
        if row["features"] and row["weight_kg"] is None:
            measures = ", ".join(f"{name} {value:.3f}" for name, value in row["features"].items())
            print(f"{Path(row['source']).name}: {measures}")
    weights = [row["weight_kg"] for row in rows if row["weight_kg"] is not None]
    mean = f", mean {sum(weights) / len(weights):.1f} kg" if weights else ""
    basis = (
        " Not calibrated against a scale."
        if weights and not all(r["calibrated"] for r in rows)
        else ""
    )
    print(f"{len(weights)} of {len(rows)} weighed{mean}.{basis}")
