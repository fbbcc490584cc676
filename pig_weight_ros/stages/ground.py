"""The surface that one pig stands on: a scale's deck, not the barn floor beside it."""

import cv2
import numpy as np

from pig_weight_ros.anatomy import Keypoint, Part
from pig_weight_ros.stages.outlining import Outline

_RANGE_M = (-0.15, 0.3)
_BIN_M = 0.002
_BLUR_M = 0.012
_FLOOR_VOTES = 12.0  # with less ground than this in sight, the floor plane stands


def ground_height_m(outline: Outline) -> float:
    """The commonest height of the level patches near the pig, over the floor plane."""
    window, height = outline.crop.window, outline.crop.height_m
    smooth = cv2.medianBlur(np.nan_to_num(height, nan=-1), 3)
    relief = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    back = outline.keypoints_m[Keypoint.BACK]
    level = (relief < 2.5 * window.cell_m) & (outline.beliefs[Part.NONE] > 250)
    level &= (smooth > _RANGE_M[0]) & (smooth < min(_RANGE_M[1], 0.35 * back[2]))
    rows, columns = np.nonzero(level)
    points = window.to_floor(np.c_[columns, rows], smooth[level].astype(np.float64))

    tail, neck = outline.keypoints_m[[Keypoint.TAIL, Keypoint.NECK], :2]
    axis, offsets = neck - tail, points[:, :2] - tail
    beside = offsets - np.clip(offsets @ axis / (axis @ axis + 1e-9), 0, 1)[:, None] * axis
    nearness = np.exp(-0.5 * (beside**2).sum(axis=1) / (0.25 * window.length_m) ** 2)

    edges = np.arange(*_RANGE_M, _BIN_M)
    votes, _ = np.histogram(np.r_[points[:, 2], 0], edges, weights=np.r_[nearness, _FLOOR_VOTES])
    density = cv2.GaussianBlur(votes[None], (0, 0), _BLUR_M / _BIN_M)
    return float(edges[density.argmax()] + _BIN_M / 2)
