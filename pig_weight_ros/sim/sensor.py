"""How depth cameras spoil a perfect view: noise, holes, shadows and flying pixels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.frame import to_millimetres
from pig_weight_ros.camera.intrinsics import Intrinsics
from pig_weight_ros.sim.scene import View

Principle = Literal["stereo", "tof", "structured"]
PRINCIPLES: tuple[Principle, ...] = ("stereo", "tof", "structured")
LENSES: dict[Principle, Intrinsics] = {
    "stereo": Intrinsics(640, 480, 385, 385, 319.5, 239.5),
    "tof": Intrinsics(512, 424, 365, 365, 255.5, 211.5),
    "structured": Intrinsics(640, 480, 570, 570, 319.5, 239.5),
}
_JUMP_M = 0.06


@dataclass(frozen=True)
class Sensor:
    principle: Principle
    noise_m: float  # at 2 m
    grain_px: float  # the size of the noise's blobs
    wobble_px: float  # how ragged edges are
    flying_px: int  # the width of the ramp at a depth jump
    edge_loss_px: int  # the width of the band lost at a depth jump
    grazing_limit: float  # surfaces that face the camera less than this give no reading
    baseline_m: float  # signed; it casts the shadow beside each edge
    hole_share: float
    speck_share: float

    @classmethod
    def draw(cls, rng: np.random.Generator, principle: Principle, wear: float = 1.0) -> Sensor:
        """A camera of this kind. `wear` scales its faults; 0 is a perfect camera."""
        tof, stereo = principle == "tof", principle == "stereo"
        ramps = [1, 1, 3] if not stereo else [1, 3, 5] if wear <= 1 else [3, 5, 7, 9]
        loses_edges = wear > 0 and not stereo and rng.random() < 0.6
        return cls(
            principle,
            noise_m=wear * (rng.uniform(0.004, 0.012) if stereo else rng.uniform(0.001, 0.004)),
            grain_px=rng.uniform(3, 9) if stereo else rng.uniform(1, 2),
            wobble_px=wear * (rng.uniform(0, 0.4) if tof else rng.uniform(0.3, 1.0)),
            flying_px=int(rng.choice(ramps)) if wear else 1,
            edge_loss_px=int(rng.choice([2, 2, 3])) if loses_edges else 0,
            grazing_limit=min(wear, 1.3) * rng.uniform(0, 0.25 if tof else 0.12),
            baseline_m=0 if tof or not wear else rng.uniform(0.03, 0.08) * rng.choice([-1, 1]),
            hole_share=wear * rng.uniform(0, 0.015),
            speck_share=wear * rng.uniform(0, 0.001),
        )

    def read(self, view: View, lens: Intrinsics, rng: np.random.Generator) -> Array:
        """The depth image in millimetres."""
        shape = view.depth_m.shape
        depth = np.where(view.depth_m > 0, view.depth_m, np.float32(9))
        lost = (view.depth_m == 0) | (
            view.facing < self.grazing_limit * (1 + 0.4 * blobs(rng, shape, 2))
        )
        if self.baseline_m:
            lost |= self._shadow(depth, lens)
        if self.edge_loss_px:
            lost |= _jumps(depth, self.edge_loss_px)
        if self.flying_px > 1:
            ramp = cv2.blur(depth, (self.flying_px, self.flying_px))
            depth = np.where(_jumps(depth, self.flying_px), ramp, depth)

        growth = depth / 2 if self.principle == "tof" else np.minimum(depth / 2, 2) ** 2
        depth = depth + self.noise_m * growth * blobs(rng, shape, self.grain_px)
        depth += 0.5 * self.noise_m * growth * blobs(rng, shape, 6 * self.grain_px + 15)
        if self.principle == "structured" and self.baseline_m:
            steps = 8 * 570 * 0.075  # disparity comes in eighths of a pixel
            depth = steps / np.maximum(np.rint(steps / depth), 1)
        if self.hole_share:
            field = blobs(rng, shape, rng.uniform(2, 10))
            lost |= field > np.quantile(field[::8, ::8], 1 - self.hole_share)
        depth[lost] = 0
        specks = rng.integers(0, depth.size, int(self.speck_share * depth.size))
        depth.flat[specks] = rng.uniform(0.3, 3.5, len(specks))
        return to_millimetres(self._wobble(depth, rng))

    def _shadow(self, depth: Array, lens: Intrinsics) -> Array:
        """Pixels that the second lens or the projector cannot reach."""
        side = int(np.sign(self.baseline_m))
        there = (
            np.arange(lens.width, dtype=np.float32)
            - lens.fx * abs(self.baseline_m) / depth[:, ::side]
        )
        covered = np.minimum.accumulate(there[:, ::-1], axis=1)[:, ::-1] < there - 0.5
        return covered[:, ::side]

    def _wobble(self, depth: Array, rng: np.random.Generator) -> Array:
        rows, columns = np.indices(depth.shape, np.float32)
        u, v = (grid + self.wobble_px * blobs(rng, depth.shape, 4) for grid in (columns, rows))
        return cv2.remap(depth, u, v, cv2.INTER_NEAREST)


def blobs(rng: np.random.Generator, shape: tuple[int, ...], size_px: float) -> Array:
    """Noise of about unit spread that varies over `size_px`."""
    coarse = rng.standard_normal([int(side / size_px) + 2 for side in shape], np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC) * np.float32(1.15)


def soil(depth_mm: Array, rng: np.random.Generator) -> Array:
    """Add one of a dirty barn's faults: a dark band, dropouts, false patches, speckle or flies."""
    depth, shape, fault = depth_mm.copy(), depth_mm.shape, rng.integers(5)
    if fault == 0:
        start, end = (rng.uniform(0, 1, (2, 2)) * shape[::-1]).astype(int).tolist()
        cv2.line(depth, start, end, (0,), int(rng.integers(3, shape[0] // 12)))
    elif fault == 1:
        depth[blobs(rng, shape, rng.uniform(5, 40)) > rng.uniform(0.9, 2)] = 0
    elif fault == 2:
        patches = blobs(rng, shape, rng.uniform(10, 50)) > rng.uniform(1.7, 2.4)
        level = np.median(depth) * rng.uniform(0.5, 0.9) + 40 * blobs(rng, shape, 8)
        depth[patches] = np.maximum(level[patches], 0)
    elif fault == 3:
        region = blobs(rng, shape, 70) > rng.uniform(0.9, 1.6)
        scatter = depth[region] + rng.normal(0, rng.uniform(20, 250), region.sum())
        depth[region] = np.maximum(scatter, 0) * (rng.random(len(scatter)) < rng.uniform(0.2, 0.8))
    else:
        for centre in (rng.uniform(0, 1, (8, 2)) * shape[::-1]).astype(int).tolist():
            cv2.circle(depth, centre, int(rng.integers(1, 7)), (int(rng.uniform(250, 1200)),), -1)
    return depth


def _jumps(depth: Array, width_px: int) -> Array:
    return cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, np.ones((width_px, width_px))) > _JUMP_M
