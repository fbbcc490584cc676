"""A pig that was cut out of its scene, as point cloud tools export it: a back with no floor."""

from dataclasses import replace

import cv2
import numpy as np

from pig_weight_ros.anatomy import NETWORK_RATIO
from pig_weight_ros.camera.floor import Floor
from pig_weight_ros.camera.frame import Frame
from pig_weight_ros.stages.refusals import Refusal
from pig_weight_ros.stages.weight import Record

_HEIGHT_PER_WIDTH = 2.2  # of a standing pig; only needs to be near enough for the segmenter
_FLOOR_FEATURES = ("height_m", "volume_m3", NETWORK_RATIO)


def stand_on_floor(frame: Frame, given: Floor | None) -> Frame | None:
    """Paint a floor around the cut-out: the given one, or a guess.

    None if this is a whole scene.
    """
    seen = frame.depth_mm > 0
    points = frame.intrinsics.rays[seen][::7] * (frame.depth_mm[seen][::7, None] / 1000)
    if len(points) < 100:
        return None
    width, length = np.sqrt(12 * np.linalg.eigvalsh(np.cov(points[:, :2].T)))
    top, bottom = np.quantile(points[:, 2], (0.02, 0.95))
    if not (0.4 < length < 2.5 and width < 0.5 * length and bottom - top < 0.4 * length):
        return None
    floor = given or Floor((0, 0, -1), float(top + _HEIGHT_PER_WIDTH * width))

    lens, margin = frame.intrinsics, min(max(frame.depth_mm.shape) // 5, 300)
    lens = replace(
        lens,
        width=lens.width + 2 * margin,
        height=lens.height + 2 * margin,
        cx=lens.cx + margin,
        cy=lens.cy + margin,
    )
    depth = np.pad(frame.depth_mm, margin)
    # Holes inside the back must stay holes, so only what lies outside its outline is painted.
    _, regions = cv2.connectedComponents((depth == 0).view(np.uint8), connectivity=4)
    outside = regions == regions[0, 0]
    reach = (
        -1000 * floor.camera_height_m / np.minimum(lens.rays @ np.array(floor.up, np.float32), -0.1)
    )
    depth[outside] = reach[outside]
    return Frame(frame.stamp_ns, frame.source, depth, lens)


def without_floor(record: Record) -> Record:
    """Take back all that rests on a guessed floor."""
    return replace(
        record,
        refusal=Refusal.NO_FLOOR,
        weight_kg=None,
        low_kg=None,
        high_kg=None,
        confidence=None,
        floor=None,
        features={name: v for name, v in record.features.items() if name not in _FLOOR_FEATURES},
    )
