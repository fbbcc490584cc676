"""Calibrate to a site from its scale weights, and write a model folder."""

import argparse
import math
from pathlib import Path

from pig_weight_ros.anatomy import NETWORK_RATIO
from pig_weight_ros.cli.scale_weights import add_record_arguments, load_weighings, print_scores, say
from pig_weight_ros.errors import InputError

REPORT = "report.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_record_arguments(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new model folder")
    parser.add_argument(
        "--model",
        default="",
        metavar="DIR",
        help="the model behind the records, if not the shipped one",
    )


def run(args: argparse.Namespace) -> int:
    from pig_weight_ros.learning.calibration import fit_calibration, screen
    from pig_weight_ros.learning.evaluation import CALIBRATED, evaluate
    from pig_weight_ros.learning.report import write_report
    from pig_weight_ros.models.folder import Model, check_new_folder
    from pig_weight_ros.spread import Z_90

    check_new_folder(args.out)
    base = Model.load(args.model)
    prior = base.manifest.prior
    _, weighings, notes = load_weighings(args.records, args.weights, args)
    refused = [weighing for weighing in weighings if not weighing.weighed]
    weighings = [weighing for weighing in weighings if weighing.weighed]
    features = [record["features"] for weighing in weighings for record in weighing.weighed]
    if missing := [name for name in prior.exponents if not all(name in f for f in features)]:
        raise InputError(f"{args.records}: a record lacks the feature {missing[0]}; weigh again")
    corrected = {NETWORK_RATIO in f for f in features}
    if len(corrected) > 1 or (corrected == {True} and not base.manifest.weigher):
        raise InputError(
            f"{args.records} is not from {base.model_id} alone; give its --model, or weigh again"
        )
    # Records made without a weight network can calibrate only a model without one.
    weigher = base.manifest.weigher if corrected == {True} else None
    weighings, suspects = screen(weighings, prior)
    notes += map(str, suspects)
    say(notes)

    calibration = fit_calibration(weighings, prior)
    animals = {*base.manifest.fitted_animals, *(weighing.animal for weighing in weighings)}
    evaluation = evaluate(weighings + refused, prior, CALIBRATED, notes)
    model = base.derive(
        args.out,
        name="site",
        weigher=weigher,
        calibration=calibration,
        fitted_animals=tuple(sorted(animals)),
    )
    write_report(args.out / REPORT, f"Calibration {model.model_id}", evaluation)
    if evaluation.animals:
        print_scores(evaluation.methods)
    typical_sd = calibration.log_sd * math.sqrt(1 + calibration.covariance[0][0])
    print(
        f"{model.model_id}: {calibration.animals} animals move weights by "
        f"{math.expm1(calibration.coefficients[0]):+.1%}; "
        f"90% intervals of {Z_90 * typical_sd:.1%} each way ({calibration.interval}).\n"
        f"Use it with --model {args.out} or model:={args.out.resolve()}, "
        f"and see {args.out / REPORT}"
    )
    return 0
