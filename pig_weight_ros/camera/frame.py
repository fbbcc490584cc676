"""One capture, in the units that every stage expects."""

from dataclasses import dataclass

import cv2
import numpy as np

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.intrinsics import Intrinsics
from pig_weight_ros.errors import InputError

MAX_RANGE_MM = 10_000  # beyond any barn mount; also drops the 65535 that marks saturation
NANOSECONDS = 1_000_000_000


@dataclass(frozen=True)
class Frame:
    """Depth is uint16 millimetres along the optical axis, 0 where there is no reading.

    Colour, if any, is registered to the depth image pixel for pixel.
    """

    stamp_ns: int
    source: str
    depth_mm: Array
    intrinsics: Intrinsics
    color_bgr: Array | None = None

    def __post_init__(self) -> None:
        height, width = self.depth_mm.shape
        lens = self.intrinsics
        if (width, height) != (lens.width, lens.height):
            raise InputError(
                f"the depth image is {width}x{height} but the intrinsics are for "
                f"{lens.width}x{lens.height}; give the calibration of this resolution"
            )


def to_millimetres(depth: Array, integer_unit_m: float = 0.001) -> Array:
    """Apply REP 118: integers are millimetres, floats are metres, and nonsense is no reading."""
    if depth.ndim != 2:
        raise InputError(
            "this is a colour or colour-mapped picture, which holds no distances; "
            "use the raw 16-bit or float depth"
        )
    if depth.dtype.itemsize == 1:
        raise InputError(
            "this is an 8-bit picture, too coarse to hold distances; "
            "use the raw 16-bit or float depth"
        )
    with np.errstate(invalid="ignore", over="ignore"):
        if depth.dtype.kind == "f":
            depth = np.rint(depth.astype(np.float32, copy=False) * 1000)
        elif abs(integer_unit_m - 0.001) > 1e-9:
            depth = np.rint(depth * np.float32(1000 * integer_unit_m))
        if depth.dtype == np.uint16 and depth.size:
            return cv2.threshold(depth, MAX_RANGE_MM, 0, cv2.THRESH_TOZERO_INV)[1]
        return np.where((depth > 0) & (depth <= MAX_RANGE_MM), depth, 0).astype(np.uint16)
