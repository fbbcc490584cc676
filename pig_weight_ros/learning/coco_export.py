"""Writes the segmenter's masks and keypoints as COCO, ready to be corrected in a labelling tool."""

import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from pig_weight_ros.anatomy import Keypoint
from pig_weight_ros.camera import calibration
from pig_weight_ros.camera.frame import NANOSECONDS, Frame
from pig_weight_ros.drawing import instance_mask, shade_depth
from pig_weight_ros.models.folder import Model, check_new_folder
from pig_weight_ros.pipeline import Pipeline
from pig_weight_ros.recordings.images import write_picture
from pig_weight_ros.settings import Settings

ANNOTATIONS = "annotations.json"
_CATEGORY = {
    "id": 1,
    "name": "pig",
    "keypoints": [point.name.lower() for point in Keypoint],
    "skeleton": [[number, number + 1] for number in range(1, len(Keypoint))],
}


class CocoExport:
    """`images/` is for people; `depth/` has each frame's depth and calibration, for training."""

    def __init__(self, folder: Path, settings: Settings, model: Model) -> None:
        check_new_folder(folder)  # it may hold somebody's corrections
        self._folder, self._settings, self._model = folder, settings, model
        self._taken_ns = 0
        self._images: list[dict[str, Any]] = []
        self._annotations: list[dict[str, Any]] = []

    def offer(self, name: str, frame: Frame, first: bool) -> None:
        """Take a recording's first frame, and then one every two seconds."""
        if first or abs(frame.stamp_ns - self._taken_ns) >= 2 * NANOSECONDS:
            self._taken_ns = frame.stamp_ns
            self._add(name, frame)

    def _add(self, name: str, frame: Frame) -> None:
        file_name, (height, width) = f"{name}.png", frame.depth_mm.shape
        write_picture(self._folder / "images" / file_name, shade_depth(frame.depth_mm))
        write_picture(self._folder / "depth" / file_name, frame.depth_mm)
        calibration.to_file(self._folder / "depth" / f"{name}.yaml", frame.intrinsics)
        self._images.append(
            {"id": len(self._images) + 1, "file_name": file_name, "width": width, "height": height}
        )
        pigs = [pig for _, pig in Pipeline(self._settings, self._model).run([frame])]
        labels = instance_mask(frame, pigs)
        for number, pig in enumerate(pigs, 1):
            mask, pixels = (labels == number).astype(np.uint8), pig.sighting.keypoints_px
            contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
            polygons = [cv2.approxPolyDP(contour, 0.7, True) + 0.5 for contour in contours]
            flags = frame.intrinsics.contains(pixels) * (1 + pig.sighting.visible)
            self._annotations.append(
                {
                    "id": len(self._annotations) + 1,
                    "image_id": len(self._images),
                    "category_id": _CATEGORY["id"],
                    "iscrowd": 0,
                    "segmentation": [
                        polygon.ravel().tolist() for polygon in polygons if len(polygon) > 2
                    ],
                    "area": int(mask.sum()),
                    "bbox": list(cv2.boundingRect(mask)),
                    "keypoints": (np.c_[pixels.round(), flags] * (flags > 0)[:, None])
                    .astype(int)
                    .ravel()
                    .tolist(),
                    "num_keypoints": int(np.count_nonzero(flags)),
                }
            )

    def close(self) -> None:
        contents = {
            "info": {"description": f"Model-labelled by {self._model.model_id}"},
            "categories": [_CATEGORY],
            "images": self._images,
            "annotations": self._annotations,
        }
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / ANNOTATIONS).write_text(json.dumps(contents))
