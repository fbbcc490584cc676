"""Intrinsics from a CameraInfo or a calibration file, with the mistakes that drivers make in
them."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from pig_weight_ros.camera.intrinsics import Intrinsics
from pig_weight_ros.errors import InputError

MAX_FILE_BYTES = 1 << 20


def from_camera_info(info: Any, size: tuple[int, int], rectified: bool = False) -> Intrinsics:
    """The lens of an image of `size`. The message may come from rclpy or from a bag."""
    # ROS 1 names these fields in upper case.
    k, p, d = (list(getattr(info, name if hasattr(info, name) else name.upper())) for name in "kpd")
    projection = [*p[0:3], *p[4:7], *p[8:11]]
    if _usable(projection) and (rectified or not _usable(k)):
        lens = Intrinsics.from_matrix(info.width, info.height, projection)
    else:
        lens = Intrinsics.from_matrix(info.width, info.height, k, d, info.distortion_model)
    if size == (lens.width, lens.height):
        offsets = (lens.cx / lens.width, lens.cy / lens.height)
        if (max(offsets) < 0.35 or min(offsets) > 0.65) and abs(
            offsets[0] / (offsets[1] or 1) - 1
        ) < 0.25:
            raise InputError(
                "the camera matrix belongs to another resolution than the width and "
                "height beside it; "
                "turn off the driver's scaling, or give a calibration file"
            )
        return lens
    roi, bins = info.roi, (max(1, info.binning_x), max(1, info.binning_y))
    return replace(
        lens,
        width=(roi.width or lens.width) // bins[0],
        height=(roi.height or lens.height) // bins[1],
        fx=lens.fx / bins[0],
        fy=lens.fy / bins[1],
        cx=(lens.cx - roi.x_offset) / bins[0],
        cy=(lens.cy - roi.y_offset) / bins[1],
    )


def from_file(path: Path) -> Intrinsics:
    """Read the YAML that ROS camera calibration writes, or that `ros2 topic echo` prints."""
    try:
        with path.open("rb") as file:
            text = file.read(MAX_FILE_BYTES).replace(b"\t", b"  ")
        fields = {key.lower(): value for key, value in next(yaml.safe_load_all(text)).items()}
        if "k" in fields:
            width, height, matrix, distortion = (
                fields[key] for key in ("width", "height", "k", "d")
            )
        else:
            width, height = fields["image_width"], fields["image_height"]
            matrix = fields["camera_matrix"]["data"]
            distortion = fields.get("distortion_coefficients", {}).get("data", ())
        return Intrinsics.from_matrix(
            width, height, matrix, distortion, fields.get("distortion_model") or ""
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the calibration's path") from error
    except (
        yaml.YAMLError,
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        StopIteration,
    ) as error:
        raise InputError(
            f"{path}: not a ROS calibration file; it needs image_width, image_height "
            "and a camera_matrix whose data has 9 numbers"
        ) from error


def to_file(path: Path, lens: Intrinsics) -> None:
    """Write what `from_file` reads."""
    fields = camera_info_fields(lens)
    calibration = {
        "image_width": lens.width,
        "image_height": lens.height,
        "camera_matrix": {"rows": 3, "cols": 3, "data": fields["k"].tolist()},
        "distortion_model": fields["distortion_model"],
        "distortion_coefficients": {
            "rows": 1,
            "cols": len(fields["d"]),
            "data": fields["d"].tolist(),
        },
    }
    path.write_text(yaml.safe_dump(calibration, default_flow_style=None))


def camera_info_fields(lens: Intrinsics) -> dict[str, Any]:
    """The fields of a ROS 2 CameraInfo that describe this lens."""
    model = "rational_polynomial" if len(lens.distortion) > 5 else "plumb_bob"
    return {
        "height": lens.height,
        "width": lens.width,
        "distortion_model": "equidistant" if lens.fisheye else model,
        "d": np.array(lens.distortion or [0] * 5, float),
        "k": lens.matrix.ravel(),
        "r": np.eye(3).ravel(),
        "p": np.c_[lens.matrix, np.zeros(3)].ravel(),
    }


def _usable(matrix: list[float]) -> bool:
    return all(map(math.isfinite, matrix)) and matrix[0] > 0 and matrix[4] > 0
