"""One pig cut out of its scene in height and colour: what a weight network sees."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from pig_weight_ros.anatomy import Part
from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.crop import CELLS_PER_TRUNK, CENTRE
from pig_weight_ros.models.manifest import PatchForm
from pig_weight_ros.stages.outlining import Outline

METRIC_SHAPE, METRIC_CELL_M = (64, 160), 0.014  # room for a 300 kg sow
PAPER_SIZE = 224
_STRIPS = 24
_MID_TRUNK = slice(42, 108)  # columns of a crop
_FLANK_SHARES = np.array([0.1, 0.25, 0.4, 0.5, 0.6, 0.7, 0.78, 0.85, 0.92])
PROFILE_SIZE = 1 + 3 * _STRIPS + len(_FLANK_SHARES)


@dataclass(frozen=True)
class Patch:
    """Head to the right. Heights are over the ground: 0 beside the pig, NaN where it is unseen."""

    cell_m: float
    height_m: Array
    color_bgr: Array | None

    @classmethod
    def of(cls, outline: Outline, ground_m: float) -> Patch:
        crop, pig = outline.crop, outline.share(Part.TRUNK, Part.HEAD, Part.TAIL) > 0.5
        heights = np.where(outline.seen, np.maximum(crop.height_m - ground_m, 0.01), np.nan)
        color = (
            None if crop.color_bgr is None else crop.color_bgr * (pig & ~outline.hidden)[..., None]
        )
        return cls(crop.window.cell_m, np.where(pig, heights, 0).astype(np.float32), color)

    def profile(self) -> Array:
        """The pig's shape as numbers, in trunk lengths: its size; its width, top and mean height
        in strips from tail to snout; and how its back falls away towards the flanks."""
        length_m = CELLS_PER_TRUNK * self.cell_m
        cells, seen = (self.height_m != 0).sum(axis=0), (self.height_m > 0).sum(axis=0)
        ranked = np.sort(np.nan_to_num(self.height_m) / length_m, axis=0)[::-1]
        lines = (cells / CELLS_PER_TRUNK, ranked[0], ranked.sum(axis=0) / np.maximum(seen, 1))

        whole = np.flatnonzero((seen > np.maximum(5, 0.7 * cells))[_MID_TRUNK]) + _MID_TRUNK.start
        section = np.zeros(len(_FLANK_SHARES))
        if len(whole):
            ranks = np.minimum(np.outer(_FLANK_SHARES, cells[whole]).astype(int), seen[whole] - 1)
            heights = ranked[ranks, whole]
            section = np.clip((heights[0] - heights) / lines[0][whole], 0, 0.8).mean(axis=1)
            section[0] = 1 - np.mean(seen[whole] / cells[whole])
        strips = np.reshape(lines, (-1, len(cells) // _STRIPS)).mean(axis=1)
        return np.r_[np.log(length_m), strips, section].astype(np.float32)

    def layers(self, form: PatchForm) -> dict[str, Array]:
        """`color` (3), `depth` (1) and `valid` (1), each (channels, rows, columns).

        The metric form keeps the pig's size. The paper's stretches its box to 224x224 and its
        depth to the full range, and so loses it.
        """
        valid = self.height_m > 0
        depth = np.where(valid, self.height_m, np.float32(0))
        color = np.zeros((*depth.shape, 3), np.uint8) if self.color_bgr is None else self.color_bgr
        if form == "metric":
            (rows, columns), scale = METRIC_SHAPE, self.cell_m / METRIC_CELL_M
            warp = np.c_[scale * np.eye(2), (0.41 * columns, (rows - 1) / 2) - scale * CENTRE]
        else:
            (rows, columns), (left, top, *size) = (
                (PAPER_SIZE,) * 2,
                cv2.boundingRect(valid.astype(np.uint8)),
            )
            scales = PAPER_SIZE / np.maximum(size, 1)
            warp = np.c_[np.diag(scales), -scales * (left, top)]
            depth = cv2.normalize(
                depth, np.zeros_like(depth), 0, 1, cv2.NORM_MINMAX, mask=valid.astype(np.uint8)
            )
        # Blending with the empty background is wanted here: it keeps the outline's place exactly.
        stack = np.dstack([color[..., ::-1] / np.float32(255), depth, valid]).astype(np.float32)
        warped = np.stack([cv2.warpAffine(stack[..., i], warp, (columns, rows)) for i in range(5)])
        return {"color": warped[:3], "depth": warped[3:4], "valid": warped[4:]}
