"""Deserialises the message types that a camera records, and the RealSense SDK's dialect of them."""

import re
import struct
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore
from zstandard import ZstdError

from pig_weight_ros.errors import InputError
from pig_weight_ros.recordings.storage import Stored

IMAGE = "sensor_msgs/msg/Image"
PICTURES = (IMAGE, "sensor_msgs/msg/CompressedImage")
CLOUD = "sensor_msgs/msg/PointCloud2"
TRANSFORMS = "tf2_msgs/msg/TFMessage"
_SDK_STREAM = re.compile(r"/device_\d+/sensor_\d+/([A-Za-z]+_\d+)/")


def is_info(stored: Stored) -> bool:
    return stored.kind == "sensor_msgs/msg/CameraInfo" or (
        _sdk_stream(stored) != "" and stored.topic.endswith("/camera_info")
    )


def is_transform(stored: Stored) -> bool:
    return stored.kind == TRANSFORMS or (
        stored.kind == "geometry_msgs/msg/Transform" and _sdk_stream(stored) != ""
    )


def deserialize(stored: Stored) -> Any:
    """SDK streams get their name as frame id, and their infos and extrinsics take ROS's form."""
    stream = _sdk_stream(stored)
    try:
        message = _deserialize(stored, stream)
        if stream and stored.kind == "std_msgs/msg/String" and is_info(stored):
            return _sdk_info(message.data, stream)
    except (SerdeError, ZstdError, LookupError, ValueError, struct.error) as error:
        raise InputError(f"{stored.topic}: a damaged message ({error}); check the disk") from error
    if stream and is_transform(stored):
        # The SDK's extrinsics lead from its reference, the depth stream, into this one.
        header, child = SimpleNamespace(frame_id=stream), "Depth_0"
        link = SimpleNamespace(header=header, child_frame_id=child, transform=message)
        return SimpleNamespace(transforms=[link] if stream.startswith("Color") else [])
    if stream and hasattr(message, "header"):
        message.header.frame_id = stream
    return message


def depth_unit_m(stored: Stored) -> float | None:
    """The SDK stores depth in device units, and says what they are in one of three places."""
    unit = None
    if re.search(r"/option/Depth.Units/value$", stored.topic):
        unit = float(deserialize(stored).data)
    elif _sdk_stream(stored).startswith("Depth"):
        if stored.topic.endswith("/image/metadata"):
            match = re.search(rb"depth_units=(\d[\d.]*(e-?\d+)?)", stored.unpacked())
            unit = float(match[1]) if match else None
        elif stored.ros1 and stored.kind == IMAGE and _has_unit_suffix(stored.data):
            (unit,) = struct.unpack("<f", stored.data[-4:])
    return unit if unit and 1e-5 < unit < 0.1 else None


def _sdk_stream(stored: Stored) -> str:
    match = _SDK_STREAM.match(stored.topic)
    return match[1] if match else ""


def _deserialize(stored: Stored, sdk_stream: str) -> Any:
    if not stored.ros1:
        return _store(False).deserialize_cdr(stored.unpacked(), stored.kind)
    suffixed = sdk_stream and stored.kind == IMAGE and _has_unit_suffix(stored.data)
    return _store(True).deserialize_ros1(stored.data[:-4] if suffixed else stored.data, stored.kind)


def _has_unit_suffix(image: bytes) -> bool:
    try:
        _store(True).deserialize_ros1(memoryview(image)[:-4], IMAGE)
    except SerdeError:
        return False
    return True


@lru_cache
def _store(ros1: bool) -> Typestore:
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
    if TRANSFORMS not in store.types:
        store.register(
            get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TRANSFORMS)
        )
    return store


def _sdk_info(text: str, stream: str) -> Any:
    fields = dict(part.split("=", 1) for part in text.split(";") if "=" in part)
    fx, fy, cx, cy = (float(fields[key]) for key in ("fx", "fy", "ppx", "ppy"))
    return SimpleNamespace(
        header=SimpleNamespace(frame_id=stream),
        width=int(fields["width"]),
        height=int(fields["height"]),
        distortion_model=fields.get("model", ""),
        d=[float(k) for k in fields.get("coeffs", "").split(",") if k],
        k=[fx, 0, cx, 0, fy, cy, 0, 0, 1],
        p=[0] * 12,
        binning_x=0,
        binning_y=0,
        roi=SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0),
    )
