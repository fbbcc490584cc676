"""Cleans the pig's own points: the fusion paper's depth filter, then the point-cloud paper's."""

import math
import os

import numpy as np
import open3d as o3d

from pig_weight_ros.arrays import Array
from pig_weight_ros.settings import CloudSettings
from pig_weight_ros.stages.outlining import Outline

# The paper's 0.02 m suits points 3 mm apart. A crop's are one cell apart, so the radius follows.
_CLUSTER_RADIUS_CELLS = 3.2
_MIN_CLUSTER_SHARE = 0.03  # a rail cuts a back into a few large pieces; anything smaller is dirt
_MAX_STEP_CELLS = 15  # a patch this far from the back's own level is something else


# From 0.20 on, Open3D's threads no longer follow this variable.
if os.environ.get("OMP_NUM_THREADS") == "1" and hasattr(o3d.utility, "set_max_threads"):
    o3d.utility.set_max_threads(1)


def edge_preserving_filter(image: Array, sigma_cells: float, sigma_range: float) -> Array:
    """Gastal and Oliveira's recursive domain transform. NaN stays NaN, and nothing crosses it."""
    passes = 2
    steps = [1 + sigma_cells / sigma_range * np.abs(np.diff(v, axis=0)) for v in (image, image.T)]
    smooth = np.nan_to_num(image)
    for done in range(passes):
        sigma = sigma_cells * math.sqrt(3) * 2 ** (passes - done - 1) / math.sqrt(4**passes - 1)
        for lines, step in zip((smooth, smooth.T), steps, strict=True):
            pull = np.nan_to_num(np.exp(-math.sqrt(2) / sigma * step))
            for i in range(1, len(lines)):
                lines[i] += pull[i - 1] * (lines[i - 1] - lines[i])
            for i in range(len(lines) - 2, -1, -1):
                lines[i] += pull[i] * (lines[i + 1] - lines[i])
    return np.where(np.isnan(image), np.nan, smooth)


def clean_trunk(outline: Outline, settings: CloudSettings) -> tuple[Array, float]:
    """The trunk's points (n, 3) in the floor frame, and the share of it that has none."""
    window = outline.crop.window
    rows, columns = np.nonzero(outline.trunk & outline.seen)
    if len(rows) <= settings.neighbours:
        return np.empty((0, 3)), 1.0
    top, left = rows.min(), columns.min()
    heights = np.full((rows.max() - top + 1, columns.max() - left + 1), np.nan)
    heights[rows - top, columns - left] = outline.crop.height_m[rows, columns]
    heights = edge_preserving_filter(heights, settings.smoothing_m / window.cell_m, settings.edge_m)
    points = window.to_floor(np.c_[columns, rows], heights[rows - top, columns - left])

    cloud = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(points))
    cloud, inliers = cloud.remove_statistical_outlier(settings.neighbours, settings.outlier_sigma)
    radius = _CLUSTER_RADIUS_CELLS * window.cell_m
    clusters = np.asarray(cloud.cluster_dbscan(radius, settings.cluster_points))
    kept = np.flatnonzero(_on_the_back(clusters, np.asarray(cloud.points)[:, 2], window.cell_m))
    sampled = cloud.select_by_index(kept).voxel_down_sample(settings.voxel_m)

    covered = outline.inner_trunk[rows, columns][np.asarray(inliers, int)[kept]]
    return np.array(sampled.points), 1 - float(covered.sum() / outline.inner_trunk.sum())


def _on_the_back(clusters: Array, heights: Array, cell_m: float) -> Array:
    keep = np.zeros(len(clusters), bool)
    for cluster in np.unique(clusters[clusters >= 0]):
        members = clusters == cluster
        level = abs(np.median(heights[members]) - np.median(heights)) < _MAX_STEP_CELLS * cell_m
        keep |= members & level & (members.mean() > _MIN_CLUSTER_SHARE)
    return keep
