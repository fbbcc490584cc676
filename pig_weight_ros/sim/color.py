"""The colour picture of a view: coats and markings, lighting, motion blur and grain."""

import cv2
import numpy as np

from pig_weight_ros.arrays import Array
from pig_weight_ros.sim.mesh import Mesh
from pig_weight_ros.sim.scene import View

_COATS_BGR = ((175, 185, 225), (165, 175, 215), (190, 195, 225), (60, 85, 140), (45, 42, 45))
_SPRAYS_BGR = ((200, 110, 30), (50, 40, 190), (60, 160, 50))


def paint_coat(rng: np.random.Generator, mesh: Mesh) -> Array:
    """A colour for each triangle: the breed's coat, perhaps spotted, and a spray mark."""
    centres = mesh.vertices[mesh.triangles].mean(axis=1)
    coat = np.tile(
        np.array(_COATS_BGR[rng.integers(len(_COATS_BGR))], np.float32), (len(centres), 1)
    )
    marks = [((50, 48, 52), 0.12)] * int(rng.choice([0, 0, 0, 8]))
    for color, radius in [*marks, (_SPRAYS_BGR[rng.integers(3)], 0.07)]:
        spot = centres[rng.integers(len(centres)), :2] * (1, 0.5)
        coat[np.linalg.norm(centres[:, :2] - spot, axis=1) < radius * rng.uniform(0.5, 1)] = color
    return coat


def photograph(
    rng: np.random.Generator,
    view: View,
    albedo: Array,
    light: float,
    smear_px: Array,
    moving: Array,
) -> Array:
    """`smear_px` is how far the `moving` pixels travel while the shutter is open."""
    height, width = view.depth_m.shape
    falloff = np.outer(
        *(1 - 0.25 * np.linspace(-1, 1, n, dtype=np.float32) ** 2 for n in (height, width))
    )
    image = albedo * (light * falloff * (0.35 + 0.65 * view.facing))[..., None]
    if (half := int(np.abs(smear_px).max() / 2)) > 0:
        streak = np.zeros((2 * half + 1, 2 * half + 1), np.float32)
        ends = np.rint(half + np.outer((-0.5, 0.5), smear_px)).astype(int).tolist()
        cv2.line(streak, *ends, (1,))
        blurred = cv2.dilate(moving.astype(np.uint8), streak.astype(np.uint8)) > 0
        image[blurred] = cv2.filter2D(image, -1, streak / streak.sum())[blurred]
    image += 1.5 * rng.standard_normal((height, width, 1), np.float32)
    return np.clip(image, 0, 255).astype(np.uint8)
