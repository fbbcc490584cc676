"""Turns a site's corrected COCO masks and keypoints into samples for the segmenter."""

import io
from contextlib import redirect_stdout
from pathlib import Path

import cv2
import numpy as np
from pycocotools.coco import COCO
from scipy.ndimage import distance_transform_edt

from pig_weight_ros.anatomy import Keypoint, Part
from pig_weight_ros.arrays import Array
from pig_weight_ros.camera import calibration
from pig_weight_ros.camera.crop import Crop, Window
from pig_weight_ros.camera.floor import Floor, Patches
from pig_weight_ros.camera.frame import Frame
from pig_weight_ros.errors import InputError
from pig_weight_ros.learning.coco_export import ANNOTATIONS
from pig_weight_ros.learning.targets import Footprint, Sample, crop_sample, jitter, map_sample
from pig_weight_ros.recordings.images import read_depth

_VARIATIONS = 4  # of each image's floor and windows
_SLICE_M = 0.05


def coco_samples(folder: Path, seed: int) -> tuple[list[Sample], list[Sample]]:
    """For the finder and for the outliner. A pig that lacks a keypoint is left out of both."""
    rng, maps, crops = np.random.default_rng(seed), [], []
    for frame, pigs in _read(folder):
        fitted = Patches(frame).fit_floor()
        if fitted is None:
            raise InputError(
                f"{frame.source}: no floor found; take this image out of {ANNOTATIONS}"
            )
        for _ in range(_VARIATIONS):
            floor = Floor.from_normal(
                fitted.up + rng.normal(0, 0.01, 3), fitted.camera_height_m + rng.normal(0, 0.01)
            )
            lifted = [_lift(frame, floor, mask, keypoints) for mask, keypoints in pigs]
            footprints = [footprint for footprint, _ in lifted]
            middle = np.mean(
                [pig.keypoints_m[Keypoint.BACK, :2] for pig in footprints] or [np.zeros(2)], axis=0
            )
            maps.append(map_sample(frame, floor, middle + rng.normal(0, 0.3, 2), footprints))
            for footprint, parts in lifted:
                if footprint.seen:
                    window = jitter(
                        rng, Window.around(footprint.keypoints_m, floor.camera_height_m)
                    )
                    labels = cv2.remap(
                        parts, window.pixels(frame.intrinsics, floor), None, cv2.INTER_NEAREST
                    )
                    crops.append(
                        crop_sample(
                            Crop.sample(frame, floor, window), labels, footprint.keypoints_m
                        )
                    )
    if not crops:
        raise InputError(
            f"{folder / ANNOTATIONS}: no pig has a mask and all five keypoints; label some"
        )
    return maps, crops


def _read(folder: Path) -> list[tuple[Frame, list[tuple[Array, Array]]]]:
    images = []
    try:
        with redirect_stdout(io.StringIO()):
            coco = COCO(folder / ANNOTATIONS)
        for number, image in coco.imgs.items():
            depth = (folder / "depth" / Path(image["file_name"]).name).with_suffix(".png")
            frame = Frame(
                0, str(depth), read_depth(depth), calibration.from_file(depth.with_suffix(".yaml"))
            )
            pigs = [
                (
                    coco.annToMask(pig) > 0,
                    np.reshape(pig.get("keypoints") or [0] * 15, (len(Keypoint), 3)),
                )
                for pig in coco.imgToAnns[number]
                if pig["segmentation"]
            ]
            images.append(
                (frame, [(mask, points) for mask, points in pigs if frame.depth_mm[mask].any()])
            )
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AssertionError) as error:
        raise InputError(
            f"{folder / ANNOTATIONS}: "
            f"not COCO with a mask and five keypoints a pig ({error!r}); export it again"
        ) from error
    return images


def _lift(frame: Frame, floor: Floor, mask: Array, keypoints: Array) -> tuple[Footprint, Array]:
    """A labelled pig in three dimensions, and its parts in the image, cut at neck and tail."""
    # The outline's own depths may be the floor's, so every pixel takes that of the nearest inner
    # one.
    inner = (cv2.erode(mask.astype(np.uint8), np.ones((7, 7), np.uint8)) > 0) & (frame.depth_mm > 0)
    inner = inner if inner.any() else mask & (frame.depth_mm > 0)
    nearest = distance_transform_edt(~inner, return_distances=False, return_indices=True)
    points = floor.to_floor(
        frame.intrinsics.rays * (frame.depth_mm[tuple(nearest)][..., None] / 1000)
    )
    columns, rows = (
        np.clip(np.rint(keypoints[:, :2]), 0, np.subtract(mask.shape[::-1], 1)).astype(int).T
    )
    whole = bool(keypoints[:, 2].all())
    marks = (
        points[rows, columns] if whole else np.tile(points[mask].mean(axis=0), (len(Keypoint), 1))
    )
    _, neck, back, buttocks, tail = marks

    parts = (mask * Part.TRUNK).astype(np.uint8)
    parts[mask & ((points - neck)[..., :2] @ (neck - back)[:2] > 0)] = Part.HEAD
    parts[mask & ((points - tail)[..., :2] @ (tail - buttocks)[:2] > 0)] = Part.TAIL
    body = points[mask]
    slices = np.floor(
        body[:, :2] @ (neck - tail)[:2] / (np.linalg.norm(neck - tail) + 1e-9) / _SLICE_M
    )
    pieces = [body[slices == number] for number in np.unique(slices)]
    return Footprint(pieces, np.array([buttocks, back, (back + 2 * neck) / 3]), marks, whole), parts
