"""Standard messages from our arrays."""

import array

import numpy as np
from builtin_interfaces.msg import Time
from sensor_msgs.msg import CameraInfo, Image, PointCloud2, PointField
from std_msgs.msg import Header

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.calibration import camera_info_fields
from pig_weight_ros.camera.frame import NANOSECONDS
from pig_weight_ros.camera.intrinsics import Intrinsics


def to_time(stamp_ns: int) -> Time:
    seconds, nanoseconds = divmod(int(stamp_ns), NANOSECONDS)
    return Time(sec=seconds, nanosec=nanoseconds)


def from_time(time: Time) -> int:
    return int(time.sec * NANOSECONDS + time.nanosec)


def to_header(stamp_ns: int, frame_id: str) -> Header:
    return Header(stamp=to_time(stamp_ns), frame_id=frame_id)


def packed(values: Array | None, code: str = "B") -> "array.array[int]":
    """rclpy takes an `array.array` as it is; anything else it checks element by element."""
    result = array.array(code)
    if values is not None:
        result.frombytes(np.ascontiguousarray(values).view(np.uint8).ravel().data)
    return result


def to_image(header: Header, pixels: Array) -> Image:
    """Depth in millimetres, or BGR colour."""
    return Image(
        header=header,
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding="16UC1" if pixels.ndim == 2 else "bgr8",
        step=pixels[0].nbytes,
        data=packed(pixels),
    )


def to_camera_info(header: Header, lens: Intrinsics) -> CameraInfo:
    fields = camera_info_fields(lens)
    return CameraInfo(header=header, **fields | {"d": fields["d"].tolist()})


def to_cloud(header: Header, points: Array) -> PointCloud2:
    fields = [
        PointField(name=name, offset=4 * index, datatype=PointField.FLOAT32, count=1)
        for index, name in enumerate("xyz")
    ]
    return PointCloud2(
        header=header,
        height=1,
        width=len(points),
        fields=fields,
        point_step=12,
        row_step=12 * len(points),
        is_dense=True,
        data=packed(points.astype(np.float32)),
    )
