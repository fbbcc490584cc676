"""Run the four stages and the recorder in one process. ROS arguments follow --ros-args."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager

from pig_weight_ros.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [--view] [--no-record] [--ros-args ...]"
    parser.add_argument("--view", action="store_true", help="also run the visualizer, for RViz")
    parser.add_argument("--no-record", action="store_true", help="keep no herd records")


def run(args: argparse.Namespace) -> int:
    with needing_ros():
        from pig_weight_ros.ros.main import STAGES, spin
    extras = {"herd_recorder": not args.no_record, "visualizer": args.view}
    return spin([*STAGES, *(name for name, on in extras.items() if on)], args.ros_args)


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
