"""The `pig-weight` entry point. Commands import their libraries only when they run."""

import argparse
import os
import sys

from pig_weight_ros.cli import (
    calibrate,
    check,
    dataset,
    evaluate,
    herd,
    run,
    simulate,
    train,
    weigh,
)
from pig_weight_ros.errors import InputError
from pig_weight_ros.startup import use_one_thread

COMMANDS = (weigh, check, run, calibrate, evaluate, herd, simulate, dataset, train)


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="pig-weight", description="Weigh pigs as they walk under one overhead depth camera."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in COMMANDS:
        name, purpose = command.__name__.rpartition(".")[2], command.__doc__
        command_parser = commands.add_parser(name, help=purpose, description=purpose)
        command.add_arguments(command_parser)
        command_parser.set_defaults(run=command.run)
    words = sys.argv[1:] if argv is None else argv
    split = words.index("--ros-args") if "--ros-args" in words else len(words)
    args = parser.parse_args(words[:split])
    args.ros_args = words[split:]
    use_one_thread()
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")  # a bad picture gets our one line alone
    try:
        return int(args.run(args))
    except InputError as error:
        print(f"pig-weight: {error}", file=sys.stderr)
    except BrokenPipeError:
        # Or the flush at exit fails too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        print(f"pig-weight: {error.filename}: {error.strerror}; check the path", file=sys.stderr)
    except ImportError as error:
        if ".so" not in str(error):
            raise
        print(f"pig-weight: {error}; run: apt install libusb-1.0-0 libgl1 libegl1", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1
