"""Runs nodes until Ctrl-C, then stops them in order so that open passages are published."""

import ctypes
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any

import rclpy
from rclpy.exceptions import ParameterException
from rclpy.signals import SignalHandlerOptions

from pig_weight_ros.errors import InputError
from pig_weight_ros.ros.executor import StreamExecutor
from pig_weight_ros.startup import loading

STAGES = ("quality_gate", "segmenter", "dorsal_features", "weight_estimator")
_LINGER_S = 0.3
_TRIM_S = 10.0
_GRACE_S = 0.7  # for each stage upstream, to let its end of stream arrive


def spin(names: Sequence[str], args: Sequence[str]) -> int:
    """Each name is a module here, with a node class of the same name."""
    with session(args) as stopped, ExitStack() as stack:
        with loading():
            nodes = [_node_class(name)() for name in names]
        executor = StreamExecutor()
        stack.callback(executor.shutdown)  # left to the garbage collector, it prints a traceback
        for node in nodes:
            node.find_next(nodes)
            executor.add_node(node)
        if not all(node.start() for node in nodes):
            return 1
        trimmed_s = time.monotonic()
        while not stopped():
            executor.spin_round()
            if time.monotonic() - trimmed_s > _TRIM_S:
                # Or glibc keeps for good the memory that the worst backlog of frames once took.
                ctypes.CDLL(None).malloc_trim(0)
                trimmed_s = time.monotonic()
        for node in nodes:
            deadline = time.monotonic() + _GRACE_S * min(node.PATIENCE - 1, 4)
            while node.streaming and time.monotonic() < deadline:
                executor.spin_round()
            node.stop()
        # A subscriber forgets what it has not yet read from a publisher that is gone.
        time.sleep(_LINGER_S)
        for node in nodes:
            node.destroy_node()
    return 0


def play(args: Sequence[str]) -> int:
    from pig_weight_ros.ros.bag_player import BagPlayer

    with session(args) as stopped:
        return 0 if BagPlayer().play(stopped) else 1


def run_executable(name: str) -> int:
    try:
        return play(sys.argv) if name == "bag_player" else spin([name], sys.argv)
    except InputError as error:
        print(f"{name}: {error}", file=sys.stderr)
        return 1
    finally:
        # Python drops our handler as it exits, and a late Ctrl-C would then look like a crash.
        signal.signal(signal.SIGINT, signal.SIG_IGN)


@contextmanager
def session(args: Sequence[str]) -> Iterator[Callable[[], bool]]:
    """Yields a test for Ctrl-C. rclpy's own handler would close DDS before we could publish."""
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: signals.append(number))
    try:
        rclpy.init(args=list(args), signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(f"{str(error).partition(', at ')[0]}; check the --ros-args") from error
    try:
        yield lambda: bool(signals)
    except ParameterException as error:
        raise InputError(f"{error}; see docs/parameters.md") from error
    finally:
        rclpy.try_shutdown()


def _node_class(name: str) -> Any:
    module = import_module(f"pig_weight_ros.ros.{name}")
    return getattr(module, name.title().replace("_", "") + "Node")
