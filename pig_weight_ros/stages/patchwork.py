"""Pieces one back together from frames that each show only part of it.

A walking pig carries its back out from under a rail or a blind spot, so what one frame lacks
another has. Trunks are straightened and run from rump to neck, so they line up as they are.
"""

from dataclasses import replace

import numpy as np

from pig_weight_ros.arrays import Array
from pig_weight_ros.stages.trunk import Trunk

_PATCHES = (16, 4)  # along and across
_END_PATCHES = 2


def piece_together(trunks: list[Trunk], voxel_m: float) -> tuple[Trunk, float]:
    """The fused trunk, and the share of it that was seen in no frame."""
    seen = np.array([_seen_patches(trunk, voxel_m) for trunk in trunks])
    rings = seen.mean(axis=2)
    # A width needs both flanks, and a length both ends.
    trust = rings**4 + 1e-4
    ends = trust[:, :_END_PATCHES].mean(axis=1) * trust[:, -_END_PATCHES:].mean(axis=1)
    steps = np.linspace(0, 1, len(trunks[0].tops_m))
    weights = [np.interp(steps, (np.arange(_PATCHES[0]) + 0.5) / _PATCHES[0], row) for row in trust]
    length = float(np.average([trunk.length_m for trunk in trunks], weights=ends))
    fused = replace(
        trunks[0],
        length_m=length,
        half_widths_m=np.average([trunk.half_widths_m for trunk in trunks], 0, weights),
        tops_m=np.average([trunk.tops_m for trunk in trunks], 0, weights),
        dome=float(np.mean([trunk.dome for trunk in trunks])),
        points_m=np.concatenate([t.points_m * (length / t.length_m, 1, 1) for t in trunks]),
    )
    return fused, 1 - float(seen.max(axis=0).mean())


def _seen_patches(trunk: Trunk, voxel_m: float) -> Array:
    """How much of each patch of the inner back has points, from 0 to 1."""
    along, across, _ = trunk.points_m.T
    along = along / trunk.length_m
    steps = np.linspace(0, 1, len(trunk.half_widths_m))
    out = across / np.maximum(np.interp(along, steps, trunk.half_widths_m), 1e-3)
    counts, _, _ = np.histogram2d(along, out, _PATCHES, ((0, 1), (-0.8, 0.8)))
    half_widths = np.interp(
        (np.arange(_PATCHES[0]) + 0.5) / _PATCHES[0], steps, trunk.half_widths_m
    )
    patch_m2 = trunk.length_m * 1.6 * half_widths / np.prod(_PATCHES)
    return np.minimum(1, counts * voxel_m**2 / (0.8 * patch_m2[:, None] + 1e-9))
