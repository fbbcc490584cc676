"""Frames are small: library thread pools only spin on cores that other nodes need."""

import os


def use_one_thread() -> None:
    """Call before NumPy, OpenCV or Open3D is imported. The user's own variables win."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")
