"""sensor_msgs images and clouds to arrays.

Messages from rclpy and from a bag have the same fields.
"""

from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from rosbags.image import image_to_cvimage
from rosbags.image.image import ImageError, to_cvtype

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.compressed_depth import decode_compressed_depth
from pig_weight_ros.camera.frame import NANOSECONDS
from pig_weight_ros.camera.intrinsics import MAX_PIXELS, check_size
from pig_weight_ros.camera.pictures import decode_picture
from pig_weight_ros.errors import InputError

DEPTH_ENCODINGS = ("16UC1", "mono16", "32FC1")
_FLOAT_FIELDS = {7: "f4", 8: "f8"}  # PointField's FLOAT32 and FLOAT64


def stamp_ns(message: Any) -> int:
    stamp = message.header.stamp
    return int(stamp.sec) * NANOSECONDS + int(stamp.nanosec)


def is_cloud(message: Any) -> bool:
    return hasattr(message, "point_step")


def _cloud_fields(cloud: Any) -> Array:
    order = ">" if cloud.is_bigendian else "<"
    fields = {
        f.name: (order + _FLOAT_FIELDS[f.datatype], f.offset)
        for f in cloud.fields
        if f.name in "xyz"
    }
    formats, offsets = zip(*fields.values(), strict=True)
    layout = {
        "names": list(fields),
        "formats": formats,
        "offsets": offsets,
        "itemsize": cloud.point_step,
    }
    return np.frombuffer(cloud.data, np.dtype(layout))  # type: ignore[call-overload]


@dataclass(frozen=True)
class Decoder:
    """Checks a message's sizes, then leaves its pixels to a library: ROS's own where there is
    one."""

    read_image: Callable[[Any, str | None], Array] = image_to_cvimage
    read_cloud: Callable[[Any], Array] = _cloud_fields

    def depth(self, image: Any) -> Array:
        """As sent: 16-bit steps or float metres."""
        if not hasattr(image, "format"):
            return self._raw(image, None)
        if "compressedDepth" in image.format or bytes(image.data[13:16]) == b"PNG":
            return decode_compressed_depth(image.format, bytes(image.data))
        if bytes(image.data[:2]) == b"\xff\xd8":
            raise InputError("JPEG keeps only 8 bits of depth; use the compressedDepth topic")
        return decode_picture(bytes(image.data), color=False)

    def color(self, image: Any) -> Array:
        """BGR."""
        if hasattr(image, "format"):
            return decode_picture(bytes(image.data), color=True)
        return self._raw(image, "bgr8")

    def points(self, cloud: Any) -> Array:
        """(n, 3)."""
        kinds = {field.name: field.datatype for field in cloud.fields}
        if not all(kinds.get(axis) in _FLOAT_FIELDS for axis in "xyz"):
            raise InputError("the cloud has no float x, y and z fields; check the camera driver")
        if cloud.width * cloud.height > MAX_PIXELS:
            raise InputError("a cloud over the limit of 12 million points; lower the resolution")
        if cloud.width * cloud.height == 0:
            return np.empty((0, 3), np.float32)
        rows = _rows(cloud, cloud.row_step, cloud.width * cloud.point_step)
        names = ("height", "width", "fields", "is_bigendian", "point_step", "is_dense")
        tight = SimpleNamespace(**{name: getattr(cloud, name) for name in names}, data=rows.ravel())
        try:
            fields = self.read_cloud(tight)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"the cloud's fields do not fit its points ({error}); check the driver"
            ) from error
        with np.errstate(all="ignore"):
            return np.array([fields[axis].ravel() for axis in "xyz"], np.float32).T

    def _raw(self, image: Any, wanted: str | None) -> Array:
        check_size(image.width, image.height)
        try:
            _, _, kind, channels = to_cvtype(image.encoding)
        except ImageError as error:
            raise InputError(
                f"'{image.encoding}' is no known encoding; check the driver"
            ) from error
        native = np.dtype(kind)
        # The libraries disagree about padded rows and byte order, so both are settled here.
        rows = _rows(image, image.step, image.width * channels * native.itemsize)
        pixels = rows.view(native.newbyteorder(">" if image.is_bigendian else "<")).astype(
            native, copy=False
        )
        tight = SimpleNamespace(
            height=image.height,
            width=image.width,
            encoding=image.encoding,
            is_bigendian=False,
            step=rows.shape[1],
            data=pixels.view(np.uint8).ravel(),
        )
        try:
            return self.read_image(tight, wanted)
        except Exception as error:  # each library has errors of its own, and passes on OpenCV's
            raise InputError(
                f"cannot convert a '{image.encoding}' image; publish rgb8 or bgr8"
            ) from error


def _rows(message: Any, step: int, used: int) -> Array:
    """The message's bytes as (height, used), without row padding."""
    if not 0 < used <= step or len(message.data) < step * message.height:
        raise InputError(
            f"a message of {message.width}x{message.height} with rows of {step} bytes holds "
            f"{len(message.data)} bytes; it is cut short or mislabelled, so check the driver"
        )
    rows = np.frombuffer(message.data, np.uint8, step * message.height).reshape(
        message.height, step
    )
    return np.ascontiguousarray(rows[:, :used])
