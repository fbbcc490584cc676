"""Writes frames as a rosbag2, on the topics that the nodes listen to."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.calibration import camera_info_fields
from pig_weight_ros.camera.frame import NANOSECONDS, Frame

_STORE = get_typestore(Stores.ROS2_JAZZY)
_TYPES: dict[str, Any] = {name.rpartition("/")[2]: kind for name, kind in _STORE.types.items()}


def write_bag(path: Path, frames: Iterable[Frame]) -> None:
    with Writer(path, version=8, storage_plugin=StoragePlugin.MCAP) as writer:
        connections = {}
        for frame in frames:
            for topic, message in _messages(frame):
                kind = message.__msgtype__
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=_STORE)
                writer.write(
                    connections[topic], frame.stamp_ns, _STORE.serialize_cdr(message, kind)
                )


def _messages(frame: Frame) -> Iterable[tuple[str, Any]]:
    header = _TYPES["Header"](
        _TYPES["Time"](*divmod(frame.stamp_ns, NANOSECONDS)), "camera_optical_frame"
    )
    streams = [("color", "bgr8", frame.color_bgr), ("depth", "16UC1", frame.depth_mm)]
    for name, encoding, pixels in streams:
        if pixels is not None:
            yield f"/{name}/camera_info", _camera_info(header, frame)
            yield f"/{name}/image", _image(header, encoding, pixels)


def _image(header: Any, encoding: str, pixels: Array) -> Any:
    data = np.ascontiguousarray(pixels).view(np.uint8).ravel()
    return _TYPES["Image"](header, *pixels.shape[:2], encoding, 0, pixels[0].nbytes, data)


def _camera_info(header: Any, frame: Frame) -> Any:
    whole = _TYPES["RegionOfInterest"](0, 0, 0, 0, False)
    return _TYPES["CameraInfo"](
        header, binning_x=0, binning_y=0, roi=whole, **camera_info_fields(frame.intrinsics)
    )
