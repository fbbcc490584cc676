"""A dirty barn's faults that last from frame to frame."""

import cv2
import numpy as np

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.intrinsics import Intrinsics
from pig_weight_ros.sim.intruders import INTRUDERS
from pig_weight_ros.sim.scene import Mount, View
from pig_weight_ros.sim.sensor import blobs

HAZARDS = (
    "rails",
    "dark_band",
    "bands",
    "flies",
    "false_patches",
    "wet_floor",
    "darkness",
    "dropped_frames",
    *INTRUDERS,
)


class Hazards:
    def __init__(
        self,
        rng: np.random.Generator,
        names: frozenset[str],
        barn: View,
        mount: Mount,
        lens: Intrinsics,
    ) -> None:
        self._names, self._size = names, np.array([lens.width, lens.height])
        shape = barn.depth_m.shape
        # The band crosses the aisle, as a smear on the lens or a strip of sunlight would.
        rays = lens.rays @ mount.rotation.T
        aside = np.abs(rays[..., 0] / rays[..., 2] - rng.normal(0, 0.15))
        self._band = aside < rng.uniform(0.015, 0.05)
        if "bands" in names:  # several, so that no frame shows a whole back
            self._band = np.abs((aside + 0.15) % 0.3 - 0.15) < 0.04
        self._puddles = (blobs(rng, shape, 45) > 0.3) & (barn.owner == 0)
        self._patches = rng.uniform((0, 0, -0.1, -0.1, 0.3), (1, 1, 0.1, 0.1, 0.8), (3, 5))
        self._patch_sizes_px = (rng.uniform(0.04, 0.2, (3, 2)) * lens.fx / mount.height_m).astype(
            int
        )
        self._mount_m, self._gap_phase_s = mount.height_m, rng.uniform(0, 1.7)

    def drops(self, time_s: float) -> bool:
        """Whether the frame at this time is lost: 0.4 s in every 1.7, and a scattering of
        others."""
        in_gap = (time_s + self._gap_phase_s) % 1.7 < 0.4
        return "dropped_frames" in self._names and (in_gap or time_s * 137.5 % 1 < 0.15)

    def spoil(
        self, rng: np.random.Generator, depth_mm: Array, moving: Array, time_s: float
    ) -> Array:
        if "wet_floor" in self._names:
            wet = self._puddles & ~moving
            # A puddle gives nothing, or the mirror image of what is above it.
            mirrored = blobs(rng, depth_mm.shape, 12)[wet] > 0.5
            depth_mm[wet] = (depth_mm[wet] + 600) * mirrored
        if "false_patches" in self._names:
            for patch, size in zip(self._patches, self._patch_sizes_px, strict=True):
                centre = ((patch[:2] + patch[2:4] * time_s) % 1 * self._size).astype(int).tolist()
                depth = 1000 * (self._mount_m - patch[4]) + rng.normal(0, 30)
                cv2.ellipse(depth_mm, centre, size.tolist(), 50 * time_s, 0, 360, (depth,), -1)
        if "flies" in self._names:
            for centre in (rng.uniform(0, 1, (10, 2)) * self._size).astype(int).tolist():
                cv2.circle(depth_mm, centre, int(rng.integers(1, 7)), (rng.uniform(250, 1200),), -1)
        if self._names & {"dark_band", "bands"}:
            depth_mm[self._band] = 0
        return depth_mm
