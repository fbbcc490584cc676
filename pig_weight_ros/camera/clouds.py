"""Turns a point cloud back into the depth image that it came from."""

import cv2
import numpy as np
from scipy.spatial import cKDTree

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.frame import to_millimetres
from pig_weight_ros.camera.intrinsics import Intrinsics
from pig_weight_ros.errors import InputError

_MIN_POINTS = 500
_WIDEST_SLOPE = 3.0  # 72 degrees off the axis: wider than any depth camera
_LARGEST_SIDE = 2048
_LARGEST_METRES = 100
# Rows give the optical x, y and z. Clouds come in an optical frame, as the RealSense Viewer
# exports them (y up, z back), or in a body frame (x forward, z up).
_CONVENTIONS = np.array(
    [np.eye(3), np.diag([1, -1, -1]), [[0, -1, 0], [0, 0, -1], [1, 0, 0]]], np.float32
)


def cloud_to_depth(points: Array, lens: Intrinsics | None = None) -> tuple[Array, Intrinsics]:
    """Millimetres and their lens. Without `lens`, it is recovered from the points' spacing."""
    points = points.astype(np.float32, copy=False)
    with np.errstate(all="ignore"):
        reach = np.abs(points) @ np.ones(3, np.float32)
        points = points[(reach > 0) & (reach < 1e6)]
    if len(points) < _MIN_POINTS:
        if lens is None:
            raise InputError(f"a cloud of only {len(points)} points; check what the camera sees")
        return np.zeros((lens.height, lens.width), np.uint16), lens
    points = _facing_forward(points)
    slopes = points[:, :2] / points[:, 2:]
    lens = lens or _recover_lens(slopes)
    pixels = (
        lens.project(points)
        if lens.distortion
        else slopes * (lens.fx, lens.fy) + (lens.cx, lens.cy)
    )
    nearest = np.rint(pixels)
    inside = lens.contains(nearest)
    columns, rows = nearest[inside].astype(np.int32).T
    depth = np.full(lens.height * lens.width, np.inf, np.float32)
    np.minimum.at(depth, rows * lens.width + columns, points[inside, 2])
    depth_mm = to_millimetres(depth.reshape(lens.height, lens.width))
    on_grid = np.abs(pixels - nearest)[::50].mean() < 0.1
    return (depth_mm if on_grid else _close_gaps(depth_mm)), lens


def _facing_forward(points: Array) -> Array:
    """In metres and an optical frame, without the points that no camera could see."""
    sample = points[:: len(points) // _MIN_POINTS]
    if np.median(np.abs(sample).max(axis=1)) > _LARGEST_METRES:
        points, sample = points / 1000, sample / 1000
    shares = [_in_sight(sample @ axes.T).mean() for axes in _CONVENTIONS]
    if max(shares) < 0.9:
        raise InputError(
            "the cloud is not in the camera's frame; export it with the camera at its origin"
        )
    points = points @ _CONVENTIONS[np.argmax(shares)].T
    return points[_in_sight(points)]


def _in_sight(points: Array) -> Array:
    x, y, z = points.T
    return (z > 0.1) & (np.maximum(np.abs(x), np.abs(y)) < _WIDEST_SLOPE * z)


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
