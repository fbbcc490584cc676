"""Turns a point cloud back into the depth image that it came from."""

import cv2
import numpy as np
from scipy.spatial import cKDTree

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.frame import to_millimetres
from pig_weight_ros.camera.intrinsics import WIDEST_SLOPE, Intrinsics
from pig_weight_ros.errors import InputError

_MIN_POINTS = 500
_LARGEST_SIDE = 2048
_LARGEST_METRES = 100
# Rows give the optical x, y and z. Clouds come in an optical frame, as the RealSense Viewer
# exports them (y up, z back), or in a body frame (x forward, z up).
_CONVENTIONS = np.array(
    [np.eye(3), np.diag([1, -1, -1]), [[0, -1, 0], [0, 0, -1], [1, 0, 0]]], np.float32
)


def cloud_to_depth(points: Array, lens: Intrinsics | None = None) -> tuple[Array, Intrinsics]:
    """Millimetres and their lens. Without `lens`, it is recovered from the points' spacing."""
    # Each axis is one row from here on: NumPy is slow across rows of three.
    axes = np.ascontiguousarray(points.T, np.float32)
    with np.errstate(all="ignore"):
        reach = np.abs(axes).sum(axis=0)
        sound = np.flatnonzero((reach > 0) & (reach < 1e6))
    if len(sound) < _MIN_POINTS:
        if lens is None:
            raise InputError(f"a cloud of only {len(sound)} points; check what the camera sees")
        return np.zeros((lens.height, lens.width), np.uint16), lens
    x, y, z = axes = _to_optical(axes[:, sound[:: len(sound) // _MIN_POINTS]]) @ axes.take(sound, 1)
    if not (seen := _in_sight(axes)).all():
        x, y, z = axes.compress(seen, 1)
    lens = lens or _recover_lens(np.c_[x / z, y / z])
    u, v = lens.project_slopes(x / z, y / z)
    columns, rows = np.rint(u), np.rint(v)
    inside = (columns >= 0) & (columns < lens.width) & (rows >= 0) & (rows < lens.height)
    depth = np.full(lens.height * lens.width + 1, np.inf, np.float32)  # the last takes the rest
    np.minimum.at(depth, np.where(inside, rows * lens.width + columns, -1).astype(np.intp), z)
    depth_mm = to_millimetres(depth[:-1].reshape(lens.height, lens.width))
    on_grid = np.abs([u[::50] - columns[::50], v[::50] - rows[::50]]).mean() < 0.1
    return (depth_mm if on_grid else _close_gaps(depth_mm)), lens


def _to_optical(sample: Array) -> Array:
    """The matrix that takes such points (3, n) to metres in an optical frame."""
    millimetres = np.median(np.abs(sample).max(axis=0)) > _LARGEST_METRES
    matrices = _CONVENTIONS / np.float32(1000 if millimetres else 1)
    shares = [_in_sight(matrix @ sample).mean() for matrix in matrices]
    if max(shares) < 0.9:
        raise InputError(
            "the cloud is not in the camera's frame; export it with the camera at its origin"
        )
    return matrices[np.argmax(shares)]


def _in_sight(axes: Array) -> Array:
    x, y, z = axes
    return (z > 0.1) & (np.maximum(np.abs(x), np.abs(y)) < WIDEST_SLOPE * z)


def _recover_lens(slopes: Array) -> Intrinsics:
    """Points from a depth image lie on a grid of slopes, one pixel apart."""
    slopes = slopes.astype(np.float64)
    sample = slopes[:: max(1, len(slopes) // 4000)]
    _, neighbours = cKDTree(slopes, balanced_tree=False).query(sample, k=5)
    steps = np.abs(slopes[neighbours[:, 1:]] - sample[:, None]).reshape(-1, 2)
    sides = []
    for axis in (0, 1):
        along = steps[steps[:, axis] > 2 * steps[:, 1 - axis], axis]
        low, high = slopes[:, axis].min(), slopes[:, axis].max()
        pitch = max(np.median(along) if len(along) else 0, (high - low) / _LARGEST_SIDE, 1e-4)
        if len(along) and np.median(np.abs(along / pitch - 1)) > 0.02:
            pitch *= 1.1  # no grid: coarser pixels leave fewer gaps
        sides.append((max(2, round((high - low) / pitch) + 1), 1 / pitch, -low / pitch))
    (width, fx, cx), (height, fy, cy) = sides
    return Intrinsics(width, height, float(fx), float(fy), float(cx), float(cy))


def _close_gaps(depth_mm: Array) -> Array:
    """Fill single missing pixels with a neighbour's depth, never with a blend."""
    median = cv2.medianBlur(depth_mm, 3)
    return np.where(depth_mm > 0, depth_mm, median)
