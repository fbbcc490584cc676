"""Run the four nodes in one process. ROS arguments follow --ros-args."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager

from pig_weight_ros.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [--view] [--ros-args ...]"
    parser.add_argument("--view", action="store_true", help="also run the visualizer, for RViz")


def run(args: argparse.Namespace) -> int:
    with needing_ros():
        from pig_weight_ros.ros.main import STAGES, spin
    return spin([*STAGES, "visualizer"] if args.view else STAGES, args.ros_args)


@contextmanager
def needing_ros() -> Iterator[None]:
    """Around imports that fail where ROS is not set up."""
    try:
        import pig_weight_ros.msg  # noqa: F401

        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"live topics need ROS 2 and this package's messages ({error}); "
            "source your workspace, or run: make setup && source scripts/activate"
        ) from error
