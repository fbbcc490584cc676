"""How a process loads its libraries."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager


def use_one_thread() -> None:
    """Call before NumPy, OpenCV or Open3D is imported. The user's own variables win.

    Frames are small: library thread pools only spin on cores that other nodes need.
    """
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")


@contextmanager
def loading() -> Iterator[None]:
    """Around large imports. The garbage collector would search what they make again and again:
    a quarter of the start-up time, and later a pause that is longer than a frame."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
