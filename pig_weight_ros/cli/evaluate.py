"""Score records against scale weights, beside baselines, and write an HTML report."""

import argparse
import json
from dataclasses import asdict, replace
from pathlib import Path

from pig_weight_ros.cli.scale_weights import add_record_arguments, load_weighings, print_scores, say
from pig_weight_ros.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_record_arguments(parser)
    add = parser.add_argument
    add(
        "--model",
        default="",
        metavar="DIR",
        help="leave out the animals it was fitted to; weigh a dataset with it",
    )
    add("--out", type=Path, default=Path("pig-weight-evaluation.html"), metavar="HTML")
    add("--json", action="store_true", help="print each method's scores as one line")


def run(args: argparse.Namespace) -> int:
    from pig_weight_ros.learning.dataset import is_dataset, reweigh
    from pig_weight_ros.learning.evaluation import PUBLISHED, evaluate
    from pig_weight_ros.learning.report import write_report
    from pig_weight_ros.models.folder import Model

    if args.out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out {args.out} would be overwritten with a page; name an .html file")
    model = Model.load(args.model)
    _, weighings, notes = load_weighings(args.records, args.weights, args)
    if args.model and is_dataset(args.records):
        weighings = [
            replace(w, records=tuple(reweigh(args.records, list(w.records), model)))
            for w in weighings
        ]
    elif not args.model and any(
        r.get("calibrated") for weighing in weighings for r in weighing.records
    ):
        raise InputError(
            "these records are calibrated; give --model DIR, so that its own animals are left out"
        )
    fitted = set(model.manifest.fitted_animals)
    unseen = [weighing for weighing in weighings if weighing.animal not in fitted]
    if not any(weighing.head_count == 1 for weighing in unseen):
        raise InputError(
            "no single animal is left that the model was not fitted to; weigh others, "
            "or read its report.html"
        )
    if len(unseen) < len(weighings):
        notes.append(
            f"{len(weighings) - len(unseen)} weighings are left out: "
            "the model was fitted to those animals"
        )
    say(notes)

    evaluation = evaluate(unseen, model.manifest.prior, PUBLISHED, notes)
    write_report(args.out, f"Accuracy on {args.records.resolve().name}", evaluation)
    if args.json:
        for name, scores in evaluation.methods.items():
            print(json.dumps({"method": name} | asdict(scores)))
    else:
        print_scores(evaluation.methods)
        print(f"{evaluation.animals} animals; see {args.out}")
    return 0
