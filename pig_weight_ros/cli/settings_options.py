"""The settings, as a command's options give them."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pig_weight_ros.settings import Settings

# Options that some commands have, and the settings that they stand for.
_SHORTHANDS = {
    "camera": "camera.preset",
    "camera_info": "camera.calibration_file",
    "depth_topic": "camera.depth_topic",
    "model": "model",
}


def add_settings_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--params-file", type=Path, metavar="FILE", help="settings, as in config/pig_weight.yaml")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="see docs/parameters.md")


def settings_of(args: argparse.Namespace) -> Settings:
    from pig_weight_ros.settings import Settings, read_params_file

    given = {name: getattr(args, option, None) for option, name in _SHORTHANDS.items()}
    return Settings.from_values(
        (read_params_file(args.params_file) if args.params_file else {})
        | dict(assignment.partition("=")[::2] for assignment in args.set)
        | {name: str(value) for name, value in given.items() if value}
    )
