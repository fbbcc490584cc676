"""Segments one pig finely, in its own centred and aligned crop."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from pig_weight_ros.anatomy import Part
from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.crop import CELLS_PER_TRUNK, SHAPE, Crop, Window
from pig_weight_ros.camera.floor import Floor
from pig_weight_ros.camera.frame import Frame
from pig_weight_ros.models.network import Network

HIDDEN = len(Part)  # the layer after the parts
_MIN_TRUNK_CELLS = 0.1 * CELLS_PER_TRUNK**2  # a trunk covers 2,000-3,500 cells
_MAX_PASSES = 4
_MIN_EDGE_DROP = 0.42  # in half-widths: a round back falls this far in 80% of its width


@dataclass(frozen=True)
class Outline:
    """`beliefs` is uint8 (6, rows, columns): each `Part`, then whether something is in the way.

    The parts cover the whole pig, including what is hidden or out of view.
    """

    crop: Crop
    beliefs: Array
    keypoints_m: Array  # (5, 3) in the floor frame

    def share(self, *parts: int) -> Array:
        """From 0 to 1: how much of each cell these parts cover."""
        return self.beliefs[list(parts)].sum(axis=0, dtype=np.float32) / 255

    @cached_property
    def trunk(self) -> Array:
        return self.beliefs[Part.TRUNK] > 127

    @cached_property
    def inner_trunk(self) -> Array:
        """The trunk without its rim, where every depth camera loses or smears pixels."""
        return cv2.erode(self.trunk.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0

    @cached_property
    def hidden(self) -> Array:
        return self.beliefs[HIDDEN] > 127

    @property
    def seen(self) -> Array:
        return np.isfinite(self.crop.height_m) & ~self.hidden

    @cached_property
    def visible(self) -> Array:
        """For each keypoint: whether it is in view with nothing in the way."""
        cells = np.rint(self.crop.window.to_cells(self.keypoints_m)).astype(int)
        columns, rows = np.clip(cells, 0, (SHAPE[1] - 1, SHAPE[0] - 1)).T
        return self.crop.in_view[rows, columns] & ~self.hidden[rows, columns]

    @cached_property
    def doubt(self) -> float:
        """The network's hesitation about the trunk, as a share of the trunk's area."""
        trunk = self.share(Part.TRUNK)
        return float(np.minimum(trunk, 1 - trunk).sum() / trunk.sum())

    @property
    def missing_flank(self) -> float:
        """The share of the trunk's length where, on the worse side, depth stops high on the back.

        A true edge is reached only after the back has curved well down. If a hole begins before
        that, the flank is inside it, and the pig would pass for a thinner one.
        """
        widths, shown = self.trunk.sum(axis=0), self.trunk & self.seen
        columns = np.flatnonzero((widths > 0.7 * widths.max()) & (shown.sum(axis=0) > widths / 3))
        if not len(columns):
            return 0.0
        heights, shown = self.crop.height_m[:, columns], shown[:, columns]
        tops = np.where(shown, heights, -np.inf).max(axis=0)
        least_drop_m = _MIN_EDGE_DROP * widths[columns] / 2 * self.crop.window.cell_m
        shares = []
        for side in (slice(None), slice(None, None, -1)):
            rows = np.maximum(shown[side].argmax(axis=0) - np.arange(4)[:, None], 0)
            edge, *beyond = np.take_along_axis(heights[side], rows, axis=0)
            shares.append(np.mean(np.isnan(beyond).all(axis=0) & (tops - edge < least_drop_m)))
        return float(max(shares))

    def image_parts(self, frame: Frame, floor: Floor) -> Array:
        """The `Part` that each pixel of the depth image shows."""
        to_cells = np.linalg.inv(self.crop.window.to_ray) @ floor.rotation
        cells = frame.intrinsics.rays @ to_cells.T.astype(np.float32)
        columns, rows = (cells[..., axis] / cells[..., 2] for axis in (0, 1))
        pig = cv2.remap((1 - self.share(Part.NONE)) * ~self.hidden, columns, rows, cv2.INTER_LINEAR)
        parts = (1 + self.beliefs[1:HIDDEN].argmax(axis=0)).astype(np.uint8)
        return cv2.remap(parts, columns, rows, cv2.INTER_NEAREST) * (pig > 0.5)


def outline_pig(
    outliner: Network, frame: Frame, floor: Floor, keypoints_m: Array
) -> Outline | None:
    """Re-centre the crop on the network's own keypoints until it rests; None if there is no pig.

    The result then depends on the pig, not on how the camera is turned or on the first guess.
    """
    for attempt in range(_MAX_PASSES):
        crop = Crop.sample(frame, floor, Window.around(keypoints_m, floor.camera_height_m))
        layers = crop.layers()
        logits, cells = outliner(layers)
        if np.count_nonzero(logits[Part.TRUNK] > logits[Part.NONE]) < _MIN_TRUNK_CELLS:
            return None
        before, keypoints_m = keypoints_m, _to_floor(crop.window, cells)
        if attempt and np.abs(keypoints_m - before)[1:].max() < 0.03 * crop.window.length_m:
            break

    # A pig is symmetric and the network is not quite, so average it with its mirror image.
    mirrored_logits, mirrored_cells = outliner(
        layers[:, ::-1] * np.array([1, 1, 1, -1], np.float32)[:, None, None]
    )
    mirrored_cells[:, 1] = SHAPE[0] - 1 - mirrored_cells[:, 1]
    beliefs = np.rint(127.5 * (_beliefs(logits) + _beliefs(mirrored_logits)[:, ::-1])).astype(
        np.uint8
    )
    _keep_largest_body(beliefs)
    outline = Outline(crop, beliefs, _to_floor(crop.window, (cells + mirrored_cells) / 2))
    return outline if outline.inner_trunk.sum() > _MIN_TRUNK_CELLS / 2 else None


def _to_floor(window: Window, cells: Array) -> Array:
    cells = cells.astype(np.float64)
    return window.to_floor(cells[:, :2], window.plane_height_m + cells[:, 2] * window.cell_m)


def _beliefs(logits: Array) -> Array:
    odds = np.exp(np.clip(logits, -30, 30))
    odds[:HIDDEN] /= odds[:HIDDEN].sum(axis=0)
    odds[HIDDEN] /= 1 + odds[HIDDEN]
    return odds


def _keep_largest_body(beliefs: Array) -> None:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(
        (beliefs[Part.NONE] < 128).astype(np.uint8)
    )
    if len(stats) > 1:
        body = (labels == 1 + stats[1:, cv2.CC_STAT_AREA].argmax()).astype(np.uint8)
        elsewhere = cv2.dilate(body, np.ones((7, 7), np.uint8)) == 0
        beliefs[:, elsewhere] = 0
        beliefs[Part.NONE, elsewhere] = 255
