"""One run of `pig-weight weigh`: the inputs shared among the cores, and the results out in
order."""

import argparse
import json
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from pig_weight_ros.cli.herd_keeping import keeping
from pig_weight_ros.cli.inputs import Inputs
from pig_weight_ros.cli.record_table import print_records
from pig_weight_ros.cli.settings_options import settings_of
from pig_weight_ros.cli.source_weighing import Event, SourceWeighing
from pig_weight_ros.cli.terminal import progress_bar
from pig_weight_ros.cores import on_every_core
from pig_weight_ros.errors import InputError
from pig_weight_ros.learning.coco_export import CocoExport
from pig_weight_ros.models.folder import Model
from pig_weight_ros.recordings.sources import Note, Source

_AHEAD = 4096  # results are small, and one long bag must not leave the other cores idle


class Weighing:
    def __init__(self, args: argparse.Namespace) -> None:
        self._args, self._settings = args, settings_of(args)
        self._model = Model.load(self._settings.model, self._settings.provider)
        self._inputs = Inputs(args, self._settings)
        self._coco = CocoExport(args.coco, self._settings, self._model) if args.coco else None
        self._rows: list[dict[str, Any]] = []

    def run(self) -> int:
        self._protect_inputs()
        jobs = _named(self._inputs.sources)
        try:
            # The COCO file numbers its pictures across the inputs, so one process writes it.
            (self._one_by_one if len(jobs) == 1 or self._coco else self._side_by_side)(jobs)
        finally:
            if self._coco:
                self._coco.close()
            if self._rows:
                print_records(self._rows)
        return int(self._inputs.faulty)

    def _one_by_one(self, jobs: list[tuple[Source, str]]) -> None:
        """Each record is out as soon as its pig has left."""
        with keeping(self._args.db, self._settings) as self._keep, progress_bar() as progress:
            for source, name in jobs:
                task = progress.add_task("weighing", total=source.frame_count())
                self._weigh(source, name, self._report, partial(progress.advance, task))
                progress.remove_task(task)

    def _side_by_side(self, jobs: list[tuple[Source, str]]) -> None:
        with (
            on_every_core(self._collect, jobs, _AHEAD) as results,
            keeping(self._args.db, self._settings) as self._keep,
            progress_bar() as progress,
        ):
            for events in progress.track(results, len(jobs), description="weighing"):
                for event in events:
                    self._report(event)

    def _collect(self, job: tuple[Source, str]) -> list[Event]:
        events: list[Event] = []
        self._weigh(*job, events.append, lambda: None)
        return events

    def _weigh(
        self, source: Source, name: str, emit: Callable[[Event], None], advance: Callable[[], None]
    ) -> None:
        SourceWeighing(self._args, self._settings, self._model, self._coco, source, name, emit).run(
            advance
        )

    def _report(self, event: Event) -> None:
        if isinstance(event, Note):
            self._inputs.tell(event)
            return
        self._keep(event)
        if self._args.json:
            print(json.dumps(event), flush=True)
        else:
            self._rows.append(event)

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


def _named(sources: list[Source]) -> list[tuple[Source, str]]:
    """Two folders may hold files of one name; the second must not overwrite the first's mask."""
    taken: Counter[str] = Counter()
    jobs = []
    for source in sources:
        stem = name = source.path.absolute().stem
        while taken[name]:
            taken[stem] += 1
            name = f"{stem}_{taken[stem]}"
        taken[name] += 1
        jobs.append((source, name))
    return jobs
