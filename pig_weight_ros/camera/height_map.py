"""The whole view, levelled and seen straight down, so that a pig has one size under any camera."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.floor import Floor
from pig_weight_ros.camera.frame import Frame
from pig_weight_ros.camera.intrinsics import Intrinsics

CELL_M = 0.02
CEILING_M = 1.3  # a 300 kg sow on a platform stays below this; bars, flies and heads go above
REACH_M = 3.2  # farther from the camera's foot, a pig is seen from the side
VOTE_CELL_M = 2 * CELL_M  # the finder network answers at half the map's resolution
BLOCK = 16  # the finder network halves the map four times


@dataclass(frozen=True)
class HeightMap:
    """Columns run along the floor's x and rows along its y, from the corner at `origin_m`.

    `layers` is (4, rows, columns): the highest and the lowest point under the ceiling in metres,
    whether the cell has such a point, and whether it has one above the ceiling. The lowest point
    shows a back that is seen obliquely beneath a rail.
    """

    layers: Array
    origin_m: Array


def make_height_map(frame: Frame, floor: Floor) -> HeightMap:
    step, rays, origin, (rows, columns) = _layout(frame.intrinsics, floor)
    depth = frame.depth_mm[::step, ::step].astype(np.float32).ravel() * np.float32(0.001)
    column = rays[0] * depth - np.float32(origin[0] / CELL_M)
    row = rays[1] * depth - np.float32(origin[1] / CELL_M)
    height = rays[2] * depth + np.float32(floor.camera_height_m)
    inside = (depth > 0) & (column >= 0) & (column < columns) & (row >= 0) & (row < rows)
    # Sorting points into bins is cheaper than leaving some out: the cells under the ceiling, the
    # cells over it, and one bin for the rest.
    cells = rows * columns
    bins = np.trunc(row) * columns + np.trunc(column) + np.float32(cells) * (height >= CEILING_M)
    bins = np.where(inside, bins, np.float32(2 * cells)).astype(np.intp)
    highest, lowest = (np.full(2 * cells + 1, start, np.float32) for start in (-np.inf, np.inf))
    np.maximum.at(highest, bins, height)
    np.minimum.at(lowest, bins, height)

    seen, overhead = highest[:-1].reshape(2, cells) > -np.inf
    layers = np.maximum([highest[:cells], np.minimum(lowest, highest)[:cells], seen, overhead], 0)
    return HeightMap(layers.reshape(4, rows, columns), origin)


@lru_cache(maxsize=2)
def _layout(lens: Intrinsics, floor: Floor) -> tuple[int, Array, Array, tuple[int, int]]:
    """The pixel stride, the levelled rays (x and y in cells), and the map's corner and shape."""
    pixel_m = floor.camera_height_m / min(lens.fx, lens.fy)
    step = max(1, int(0.7 * CELL_M / pixel_m))
    rays = floor.rotation.astype(np.float32) @ _sparse_rays(lens, step)
    # No back is lower than 0.3 m, so the map need not reach where only the floor is seen.
    reach = rays[:2] * ((floor.camera_height_m - 0.3) / np.maximum(-rays[2], 1e-3))
    low, high = np.clip([reach.min(axis=1), reach.max(axis=1)], -REACH_M, REACH_M)
    cells = np.maximum(1, np.ceil((high - low) / (CELL_M * BLOCK))).astype(int) * BLOCK
    rays[:2] /= CELL_M
    return step, rays, (low + high - cells * CELL_M) / 2, (int(cells[1]), int(cells[0]))


@lru_cache(maxsize=2)
def _sparse_rays(lens: Intrinsics, step: int) -> Array:
    """Kept apart from the layout, which changes with each new fit of the floor."""
    return np.ascontiguousarray(lens.rays[::step, ::step].reshape(-1, 3).T)
