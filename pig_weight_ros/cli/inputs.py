"""The options and messages of commands that read recordings."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from pig_weight_ros.cli.settings_options import add_settings_arguments
from pig_weight_ros.cli.terminal import between

if TYPE_CHECKING:
    from pig_weight_ros.recordings.sources import Note, Source
    from pig_weight_ros.settings import Settings


def add_input_arguments(parser: argparse.ArgumentParser, count: str = "+") -> None:
    add = parser.add_argument
    add(
        "inputs",
        type=Path,
        nargs=count,
        metavar="INPUT",
        help="a bag, depth image, cloud or folder",
    )
    add("--camera-info", type=Path, metavar="FILE", help="ROS calibration YAML; images need it")
    add("--fps", type=between(0.1, 1000.0), metavar="N", help="treat the files as one recording")
    add(
        "--color",
        type=Path,
        metavar="DIR",
        help="aligned colour pictures, named like the depth files",
    )
    add("--depth-topic", metavar="TOPIC", help="where there are several")
    add_settings_arguments(parser)


class Inputs:
    """The recordings that the arguments name.

    Each fault in them is said once, on standard error.
    """

    def __init__(self, args: argparse.Namespace, settings: Settings) -> None:
        from pig_weight_ros.recordings.sources import SourceFinder

        self._said: set[Note] = set()
        self.faulty = False
        finder = SourceFinder(settings.camera, args.fps, args.color)
        self.sources: list[Source] = finder.find(args.inputs, self.tell)

    def tell(self, note: Note) -> None:
        self.faulty |= note.fault
        if note not in self._said:
            self._said.add(note)
            print(f"{note.path}: {note.text}", file=sys.stderr)
