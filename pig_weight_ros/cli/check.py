"""Check a camera's mount and depth, from a bag, from files or, with no input, from live topics."""

import argparse
import json
from dataclasses import asdict
from itertools import chain, islice
from pathlib import Path

from pig_weight_ros.cli.inputs import Inputs, add_input_arguments
from pig_weight_ros.cli.run import needing_ros
from pig_weight_ros.cli.settings_options import settings_of
from pig_weight_ros.cli.terminal import between
from pig_weight_ros.errors import InputError
from pig_weight_ros.presets import PRESETS

_FRAMES = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser, count="*")
    add = parser.add_argument
    add("--camera", choices=PRESETS, help="live: the driver whose topics to take")
    add(
        "--wait",
        type=between(1.0, 600.0),
        default=10.0,
        metavar="S",
        help="live: how long to listen",
    )
    add(
        "--heaviest",
        type=between(20.0, 300.0),
        default=130.0,
        metavar="KG",
        help="the pig that must fit",
    )
    add("--picture", type=Path, default=Path("pig-weight-check.png"), metavar="PNG")
    add("--json", action="store_true", help="print the findings as one JSON line")


def run(args: argparse.Namespace) -> int:
    from pig_weight_ros.commissioning import check_camera
    from pig_weight_ros.recordings.images import write_picture

    if args.picture.suffix.lower() not in (".png", ".jpg") or args.picture.resolve() in map(
        Path.resolve, args.inputs
    ):
        raise InputError(f"--picture {args.picture} must be a .png or .jpg that is not an input")
    settings, faulty = settings_of(args), False
    if args.inputs:
        inputs = Inputs(args, settings)
        frames = list(
            islice(chain.from_iterable(s.frames(inputs.tell) for s in inputs.sources), _FRAMES)
        )
        faulty = inputs.faulty
    else:
        with needing_ros():
            from pig_weight_ros.ros.sampler import sample_frames
        frames = sample_frames(settings, _FRAMES, args.wait, args.ros_args)
    if not frames:
        return 1

    findings, picture = check_camera(frames, settings, args.heaviest)
    write_picture(args.picture, picture)
    passed = all(finding.passed for finding in findings)
    if args.json:
        rows = [
            asdict(finding) | ({"advice": ""} if finding.passed else {}) for finding in findings
        ]
        print(json.dumps({"passed": passed, "frames": len(frames), "findings": rows}))
        return int(faulty)
    for finding in findings:
        value = (
            ""
            if finding.value is None
            else f"{finding.value:.{2 if finding.unit == 'm' else 1}f} {finding.unit}"
        )
        mark, name = "ok" if finding.passed else "FAIL", finding.name.replace("_", " ")
        advice = "" if finding.passed else finding.advice
        print(f"{mark:5}{name:30}{value:14}{advice}".rstrip())
    print(f"{'PASS' if passed else 'FAIL'}, from {len(frames)} frames; see {args.picture}")
    return int(faulty)
