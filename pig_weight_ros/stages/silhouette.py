"""Straightens a silhouette along its spine, and cuts off the head and tail. Units are cells."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.polynomial import Polynomial

from pig_weight_ros.arrays import Array

_HALF_WIDTH = 36
_MIDDLE = slice(_HALF_WIDTH - 3, _HALF_WIDTH + 4)
_ACROSS = np.arange(-_HALF_WIDTH, _HALF_WIDTH + 1.0)
_REACH = 7.0  # how far from the parts' boundary a concavity can still be the neck or tail root
_NECK_SLICES = 7  # the parts' boundary curves, so widths this near to it are not the neck's


@dataclass(frozen=True)
class Slices:
    """The trunk's silhouette, cut across the spine every cell from rump to neck."""

    centres: Array  # (n, 2) column and row
    normals: Array  # (n, 2)
    widths: Array  # (n,)
    rump: Array  # (2,) where the spine leaves the trunk
    neck: Array


def slice_trunk(trunk: Array, body: Array) -> Slices:
    """Both are shares from 0 to 1, head to the right: the trunk alone, and with head and tail."""
    spine, normals = _spine(trunk)
    places = (spine[:, None] + _ACROSS[:, None] * normals[:, None]).astype(np.float32)
    trunk, body = (
        cv2.remap(x, places[..., 0], places[..., 1], cv2.INTER_LINEAR) for x in (trunk, body)
    )

    widths, middle = trunk.sum(axis=1), trunk[:, _MIDDLE].mean(axis=1)
    index = np.arange(len(spine))
    half = int(np.average(index, weights=widths))
    parts_rump, parts_neck = half - 0.5 - middle[:half].sum(), half - 0.5 + middle[half:].sum()
    notches = concavities(body > 0.5)
    # A tail is too thin to move the hull far, so its notches count for less than the ears' do.
    rump, neck = cut_near(notches, parts_rump, 0.1), cut_near(notches, parts_neck, 0.25)

    offsets = trunk @ _ACROSS / (widths + 1e-6)
    last_whole = max(half, int(parts_neck) - _NECK_SLICES)
    widths[last_whole:], offsets[last_whole:] = widths[last_whole], offsets[last_whole]
    keep = slice(max(0, int(rump)), int(neck) + 2 * _NECK_SLICES)
    ends = (np.array([np.interp(cut, index, axis) for axis in spine.T]) for cut in (rump, neck))
    return Slices((spine + offsets[:, None] * normals)[keep], normals[keep], widths[keep], *ends)


def concavities(silhouette: Array) -> Array:
    """(n, 2): the row and the depth of the deepest point of each bay under the convex hull."""
    contours, _ = cv2.findContours(
        silhouette.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )
    contour = max(contours, key=len)
    corners = np.sort(cv2.convexHull(contour, returnPoints=False).ravel())
    points = np.vstack([contour[:, 0], contour[:, 0]]).astype(float)
    bays = []
    for start, end in zip(corners, [*corners[1:], corners[0] + len(contour)], strict=True):
        if end - start > 4:
            shore, (x, y) = points[start:end], points[end] - points[start]
            depths = np.abs((shore - shore[0]) @ (y, -x)) / (np.hypot(x, y) + 1e-9)
            # A bay's floor is often flat, so take the middle of its deepest stretch.
            deepest = np.maximum(depths - depths.max() + 1.5, 0)
            bays.append((np.average(shore[:, 1], weights=deepest), depths.max()))
    return np.reshape(bays, (-1, 2))


def cut_near(notches: Array, guide: float, trust: float, reach: float = _REACH) -> float:
    """Pull the cut from `guide` towards the deep notches near it, each by up to `trust`.

    The pull fades smoothly, so that a notch that comes and goes cannot make the weight jump.
    """
    rows, depths = notches.T
    pull = trust * np.clip(depths / 4, 0, 1) * np.maximum(0, 1 - ((rows - guide) / reach) ** 2) ** 2
    return float((guide + pull @ rows) / (1 + pull.sum()))


def _spine(trunk: Array) -> tuple[Array, Array]:
    """Points one cell apart along a parabola through the trunk, and their normals."""
    columns, thickness = np.arange(trunk.shape[1], dtype=float), trunk.sum(axis=0)
    middles = np.arange(trunk.shape[0]) @ trunk / (thickness + 1e-6)
    curve = Polynomial.fit(columns, middles, 2, w=(thickness / thickness.max()) ** 2)
    # Beyond the trunk the line runs straight on.
    slopes = curve.deriv()(np.clip(columns, *np.flatnonzero(thickness > 1)[[0, -1]]))
    rows = np.cumsum(slopes) - slopes / 2
    rows += np.average(curve(columns) - rows, weights=thickness)
    arc = np.cumsum(np.hypot(1, slopes))
    x, y, slope = (np.interp(np.arange(arc[0], arc[-1]), arc, v) for v in (columns, rows, slopes))
    return np.c_[x, y], np.c_[-slope, np.ones_like(slope)] / np.hypot(1, slope)[:, None]
