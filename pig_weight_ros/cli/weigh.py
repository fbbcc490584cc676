"""Weigh the pigs in bags, depth images, clouds or folders of them."""

import argparse
from pathlib import Path

from pig_weight_ros.cli.inputs import add_input_arguments
from pig_weight_ros.startup import loading


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    add = parser.add_argument
    add("--model", type=Path, metavar="DIR", help="a model folder in place of the shipped one")
    add("--json", action="store_true", help="print one record a line")
    add("--db", type=Path, help="also add the records to this herd database")
    add("--masks", type=Path, metavar="DIR", help="write a PNG for each still: 0 none, 1.. pigs")
    add("--annotate", type=Path, metavar="DIR", help="write a picture of each still or passage")
    add("--video", type=Path, metavar="DIR", help="write each recording's overlay as an MP4")
    add(
        "--coco",
        type=Path,
        metavar="DIR",
        help="write masks and keypoints, to correct and train on",
    )


def run(args: argparse.Namespace) -> int:
    with loading():
        from pig_weight_ros.cli.weighing import Weighing

    return Weighing(args).run()
