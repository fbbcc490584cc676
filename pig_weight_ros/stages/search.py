"""Decides how much of the view the finder is shown: its time grows with the area."""

import cv2
import numpy as np

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.frame import NANOSECONDS
from pig_weight_ros.camera.height_map import BLOCK, CELL_M, HeightMap

_WHOLE_VIEW_NS = NANOSECONDS
_RISE_M = 0.15  # half the height of the smallest pig
_PATCH = (7, 7)  # cells; a wall that flickers is too thin to fill one
_PATCH_SHARE = 0.35
_MARGIN_M = 0.45  # around a spine: the half-width of a sow, and some floor


class Search:
    """The whole view once a second. In between, the box around every pig seen since then and
    around whatever has risen from the floor."""

    def __init__(self) -> None:
        self._heights: Array = np.zeros(0)
        self._whole_ns = 0
        self._corners_m = np.empty((0, 2))

    def narrow(self, view: HeightMap, stamp_ns: int, pigs_m: list[Array]) -> HeightMap | None:
        """`pigs_m` are the known pigs' keypoints. None if there is nowhere to look."""
        heights, known = view.layers[0], [keypoints[:, :2] for keypoints in pigs_m]
        recent = 0 <= stamp_ns - self._whole_ns < _WHOLE_VIEW_NS
        if not recent or heights.shape != self._heights.shape:
            self._heights, self._whole_ns, self._corners_m = heights, stamp_ns, np.empty((0, 2))
            return view
        risen = cv2.blur((heights - self._heights > _RISE_M).astype(np.float32), _PATCH)
        left, top, width, height = cv2.boundingRect((risen > _PATCH_SHARE).view(np.uint8))
        if width:
            known.append(
                view.origin_m + CELL_M * np.array([(left, top), (left + width, top + height)])
            )
        points = np.concatenate([self._corners_m, *known])
        if not len(points):
            return None
        self._corners_m = np.array([points.min(axis=0), points.max(axis=0)])
        # Whole blocks, so that the network's strides fall on the same cells as in the whole view.
        box = (self._corners_m + [[-_MARGIN_M], [_MARGIN_M]] - view.origin_m) / (CELL_M * BLOCK)
        cells = BLOCK * np.array([np.floor(box[0]), np.ceil(box[1])], int)
        (left, top), (right, bottom) = np.clip(cells, 0, heights.shape[::-1])
        layers = view.layers[:, top:bottom, left:right]
        origin_m = view.origin_m + CELL_M * np.array([left, top])
        return HeightMap(np.ascontiguousarray(layers), origin_m) if layers.size else None
