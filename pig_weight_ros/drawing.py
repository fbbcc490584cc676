"""Annotated pictures and masks of what was weighed."""

from collections.abc import Mapping

import cv2
import numpy as np

from pig_weight_ros.anatomy import Keypoint, Part
from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.frame import Frame
from pig_weight_ros.stages.reports import Pig
from pig_weight_ros.stages.weight import Record

_PART_COLORS = {Part.TRUNK: (90, 200, 60), Part.HEAD: (40, 160, 255), Part.TAIL: (230, 120, 200)}
_REFUSED = (70, 70, 235)
_WHITE, _BLACK = (255, 255, 255), (0, 0, 0)


def instance_mask(frame: Frame, pigs: list[Pig]) -> Array:
    """0 for the background, then 1 and up for the pigs in order."""
    mask = np.zeros(frame.depth_mm.shape, np.uint8)
    for number, pig in enumerate(pigs, 1):
        if pig.scene:
            mask[(pig.outline.image_parts(*pig.scene) > 0) & (mask == 0)] = number
    return mask


def annotate(frame: Frame, pigs: list[Pig], records: Mapping[str, Record]) -> Array:
    """The view with each pig's parts, skeleton, posture score, and its weight or why it has
    none."""
    picture = shade_depth(frame.depth_mm)
    if frame.color_bgr is not None:
        picture = cv2.addWeighted(picture, 0.35, frame.color_bgr, 0.65, 0)
    captions = []
    for pig in pigs:
        record = records.get(pig.sighting.passage_id)
        refusal = record.refusal if record and record.passage.closed else pig.sighting.refusal
        weighed = [record.summary] if record and not record.refusal else []
        captions.append(
            [
                *weighed,
                *([refusal.code] if refusal else []),
                f"posture {pig.sighting.posture_score:.0f}",
            ]
        )
        if pig.scene:
            parts = pig.outline.image_parts(*pig.scene)
            for part, color in _PART_COLORS.items():
                tint = _REFUSED if refusal and part is Part.TRUNK else color
                picture[parts == part] = 0.55 * picture[parts == part] + 0.45 * np.array(tint)
    skeletons = [
        np.rint(np.clip(pig.sighting.keypoints_px, -9999, 9999)).astype(np.int32) for pig in pigs
    ]
    for pig, points in zip(pigs, skeletons, strict=True):
        cv2.polylines(picture, [points], False, _WHITE, 1, cv2.LINE_AA)
        for point, visible in zip(points.tolist(), pig.sighting.visible, strict=True):
            cv2.circle(picture, point, 3, _BLACK, -1 if visible else 1, cv2.LINE_AA)
    # On the pig's own back: in a crowd, anywhere else is on a neighbour.
    for caption, points in zip(captions, skeletons, strict=True):
        u, v = points[Keypoint.BACK]
        label(picture, ", ".join(caption), u, v - 12)
    return picture


def shade_depth(depth_mm: Array) -> Array:
    seen = depth_mm > 0
    near, far = np.percentile(depth_mm[seen], (1, 97)) if seen.any() else (0, 1)
    grey = np.interp(depth_mm, (near, max(far, near + 1)), (245, 50)) * seen
    return cv2.cvtColor(grey.astype(np.uint8), cv2.COLOR_GRAY2BGR)


def label(picture: Array, text: str, u: float, v: float) -> None:
    """White on black, centred on a pixel and kept inside the picture."""
    rows, columns = picture.shape[:2]
    font, scale = cv2.FONT_HERSHEY_SIMPLEX, max(columns, rows) / 1600
    (width, height), _ = cv2.getTextSize(text, font, scale, 1)
    x = int(np.clip(u - width / 2, 2, max(2, columns - width - 2)))
    y = int(np.clip(v, height + 4, rows - 6))
    cv2.rectangle(picture, (x - 3, y - height - 4), (x + width + 3, y + 6), _BLACK, -1)
    cv2.putText(picture, text, (x, y), font, scale, _WHITE, 1, cv2.LINE_AA)
