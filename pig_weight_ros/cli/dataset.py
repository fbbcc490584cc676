"""Build a dataset of masked RGB-D crops and features, from recordings or from the simulator."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pig_weight_ros.cli.inputs import Inputs, add_input_arguments
from pig_weight_ros.cli.scale_weights import add_table_arguments, load_weighings, say
from pig_weight_ros.cli.settings_options import settings_of
from pig_weight_ros.cli.terminal import between, progress_bar
from pig_weight_ros.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser)
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="a new folder")
    add(
        "--simulate",
        type=between(1, 10**6),
        metavar="N",
        help="simulated animals, in place of inputs",
    )
    add("--frames", type=between(1, 5), default=1, help="of each simulated animal")
    add("--seed", type=between(0, 2**32), default=0)


def add_source_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser, count="*")
    parser.add_argument(
        "--weights", type=Path, metavar="FILE", help="the scale weights, as for `calibrate`"
    )
    parser.add_argument("--model", type=Path, metavar="DIR", help="in place of the shipped one")
    add_table_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from pig_weight_ros.learning.dataset import write_dataset
    from pig_weight_ros.learning.simulated_herd import Herd, measure_herd
    from pig_weight_ros.models.folder import Model

    if bool(args.simulate) == bool(args.inputs):
        raise InputError("give recordings or --simulate N, but not both")
    if args.inputs:
        return build(args, args.out)
    herd = measure_herd(
        Herd(args.simulate, args.seed, args.frames, color=True), Model.load(args.model or "").folder
    )
    with progress_bar() as progress:
        count = write_dataset(
            args.out, progress.track(herd, args.simulate, description="animals"), "simulated"
        )
    print(f"wrote {count} simulated passages to {args.out}")
    return 0


def build(args: argparse.Namespace, out: Path) -> int:
    """Weigh the inputs into a dataset, and mark its records with their scale weights."""
    from pig_weight_ros.cores import on_every_core
    from pig_weight_ros.learning.dataset import label_dataset, write_dataset
    from pig_weight_ros.models.folder import Model
    from pig_weight_ros.pipeline import Pipeline
    from pig_weight_ros.recordings.sources import Note, Source
    from pig_weight_ros.stages.weight import Record

    settings = settings_of(args)
    model, inputs = Model.load(settings.model, settings.provider), Inputs(args, settings)

    def weigh(source: Source) -> tuple[list[Record], list[Note]]:
        notes: dict[Note, None] = {}
        results = Pipeline(source.settings(settings), model).run(source.frames(notes.setdefault))
        return [record for record, _ in results], list(notes)

    def passages() -> Iterator[tuple[Record, dict[str, Any]]]:
        for records, notes in progress.track(weighed, len(inputs.sources), description="inputs"):
            for note in notes:
                inputs.tell(note)
            yield from ((record, {}) for record in records)

    with on_every_core(weigh, inputs.sources, ahead=2) as weighed, progress_bar() as progress:
        count = write_dataset(out, passages(), "recorded")
    labelled = 0
    if args.weights:
        _, weighings, notes = load_weighings(out, args.weights, args)
        say(notes)
        labelled = label_dataset(out, weighings)
    print(f"wrote {count} passages to {out}, {labelled} with a scale weight")
    return int(inputs.faulty)
