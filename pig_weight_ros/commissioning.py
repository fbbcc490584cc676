"""Judges a camera's mount and depth from a few frames, and says what to change."""

from dataclasses import dataclass

import cv2
import numpy as np

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.floor import Floor, explain_no_floor
from pig_weight_ros.camera.frame import Frame
from pig_weight_ros.camera.intrinsics import Intrinsics
from pig_weight_ros.camera.steady_floor import SteadyFloor
from pig_weight_ros.drawing import label, shade_depth
from pig_weight_ros.settings import Settings
from pig_weight_ros.spread import MAD_TO_SD
from pig_weight_ros.stages.health import BLIND_SHARE

HEIGHT_RANGE_M = (1.5, 3.1)  # what the networks were trained on
MAX_TILT_DEG = 20.0
MAX_NOISE_M = 0.025
# A 100 kg pig from tail to forehead, with room for a few frames as it walks; and its back's height.
_ROOM_M, _BACK_M = 1.5, 0.7
_FLOOR_BAND_M = 0.06


@dataclass(frozen=True)
class Finding:
    name: str
    value: float | None
    unit: str
    passed: bool
    advice: str


def check_camera(
    frames: list[Frame], settings: Settings, heaviest_kg: float
) -> tuple[list[Finding], Array]:
    """The findings, and a picture with the floor in green and missing depth in red."""
    last = frames[-1]
    frames = [frame for frame in frames if frame.intrinsics == last.intrinsics]
    keeper = SteadyFloor(settings.floor)
    for frame in frames:
        keeper.update(frame)
    floor, (rows, columns) = keeper.floor, last.depth_mm.shape
    middle = np.s_[rows // 4 : -rows // 4, columns // 4 : -columns // 4]
    fill = float(np.mean([np.mean(frame.depth_mm[middle] > 0) for frame in frames]))
    findings = [
        Finding(
            "depth_fill",
            100 * fill,
            "%",
            fill > 1 - BLIND_SHARE,
            "much of the middle of the view has no depth; clean the lens, "
            "and keep sunlight off the floor",
        )
    ]
    picture = shade_depth(last.depth_mm)
    picture[last.depth_mm == 0] = (40, 40, 170)
    if floor is None:
        findings.append(Finding("floor", None, "", False, explain_no_floor(last)))
    else:
        heights = floor.to_floor(last.intrinsics.rays * (last.depth_mm[..., None] / 1000))[..., 2]
        on_floor = np.abs(heights) < _FLOOR_BAND_M
        picture[on_floor] = 0.6 * picture[on_floor] + (10, 90, 10)
        noise_m = (
            MAD_TO_SD * float(np.median(np.abs(heights[on_floor])))
            if on_floor.any()
            else _FLOOR_BAND_M
        )
        findings += _mount_findings(last.intrinsics, floor, noise_m, heaviest_kg)
        nadir = last.intrinsics.project(floor.to_camera(np.zeros((1, 3))))[0]
        cv2.drawMarker(
            picture, np.rint(nadir).astype(int).tolist(), (255, 255, 255), cv2.MARKER_CROSS, 24, 2
        )
    verdict = "PASS" if all(finding.passed for finding in findings) else "FAIL"
    label(
        picture, f"{verdict}   green: floor   red: no depth   cross: straight down", columns / 2, 0
    )
    return findings, picture


def largest_pig_kg(lens: Intrinsics, floor: Floor, axis: int) -> float:
    """The heaviest pig that fits the view when it walks along the image's rows (0) or columns
    (1)."""
    ends = (
        lens.rays[lens.height // 2, [0, -1]] if axis == 0 else lens.rays[[0, -1], lens.width // 2]
    )
    x, y, z = floor.rotation @ ends.T
    span = float(np.hypot(*np.diff([x, y] / np.maximum(-z, 0.3)))[0])  # at 1 m below the camera
    # A pig of scale s needs s x _ROOM_M, and has span x (height - s x _BACK_M).
    return 100 * (span * floor.camera_height_m / (_ROOM_M + span * _BACK_M)) ** 3


def _mount_findings(
    lens: Intrinsics, floor: Floor, noise_m: float, heaviest_kg: float
) -> list[Finding]:
    low, high = HEIGHT_RANGE_M
    short, long = sorted(min(300.0, largest_pig_kg(lens, floor, axis)) for axis in (0, 1))
    return [
        Finding(
            "camera_height",
            floor.camera_height_m,
            "m",
            low <= floor.camera_height_m <= high,
            "hang the camera 1.5-3 m over the floor. If it already is, "
            "the depth unit is wrong: set camera.depth_unit_m",
        ),
        Finding(
            "tilt",
            floor.tilt_deg,
            "degrees",
            floor.tilt_deg <= MAX_TILT_DEG,
            f"point the camera straight down, within {MAX_TILT_DEG:.0f} degrees",
        ),
        Finding(
            "floor_noise",
            1000 * noise_m,
            "mm",
            noise_m <= MAX_NOISE_M,
            "the floor reads rough; lower the camera, raise its projector's power, "
            "or clear the bedding",
        ),
        Finding(
            "largest_pig_along_long_side",
            long,
            "kg",
            long >= heaviest_kg,
            f"a {heaviest_kg:.0f} kg pig does not fit the view; raise the camera",
        ),
        Finding("largest_pig_along_short_side", short, "kg", True, ""),
    ]
