"""Camera messages and bags in every form that drivers and recorders produce."""

import struct

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from pig_weight_ros.camera.calibration import camera_info_fields

ROS1, ROS2 = get_typestore(Stores.ROS1_NOETIC), get_typestore(Stores.ROS2_JAZZY)


def make(kind, *args, store=ROS2, **fields):
    packages = ("builtin_interfaces", "sensor_msgs", "geometry_msgs", "tf2_msgs", "std_msgs")
    names = (f"{package}/msg/{kind}" for package in packages)
    return store.types[next(name for name in names if name in store.types)](*args, **fields)


def header(stamp_ns=0, frame_id="camera", store=ROS2):
    time = make("Time", *divmod(stamp_ns, 10**9), store=store)
    return make("Header", *([0] if store is ROS1 else []), time, frame_id, store=store)


def image(pixels, encoding, stamp_ns=0, frame_id="camera", padding=0, big_endian=False, store=ROS2):
    pixels = np.ascontiguousarray(pixels.byteswap() if big_endian else pixels)
    rows = np.pad(
        pixels.view(np.uint8).reshape(len(pixels), -1), ((0, 0), (0, padding)), constant_values=77
    )
    head = header(stamp_ns, frame_id, store)
    return make(
        "Image",
        head,
        *pixels.shape[:2],
        encoding,
        int(big_endian),
        rows.shape[1],
        rows.ravel(),
        store=store,
    )


def compressed(format_name, data, stamp_ns=0, frame_id="camera"):
    return make(
        "CompressedImage", header(stamp_ns, frame_id), format_name, np.frombuffer(data, np.uint8)
    )


def encoded(pixels, suffix=".png"):
    return cv2.imencode(suffix, pixels)[1].tobytes()


def rvl(depth):
    """Wilson's coding, written out plainly as a check on the vectorised decoder."""
    nibbles, pixels, previous, at = [], depth.astype(np.int16).ravel().tolist(), 0, 0

    def emit(number):
        while number > 7:
            nibbles.append(number & 7 | 8)
            number >>= 3
        nibbles.append(number)

    while at < len(pixels):
        start = at
        while at < len(pixels) and not pixels[at]:
            at += 1
        emit(at - start)
        start = at
        while at < len(pixels) and pixels[at]:
            at += 1
        emit(at - start)
        for value in pixels[start:at]:
            step, previous = value - previous, value
            emit(2 * step if step >= 0 else -2 * step - 1)
    nibbles += [0] * (-len(nibbles) % 8)
    words = np.reshape(nibbles, (-1, 8)) @ (16 ** np.arange(7, -1, -1))
    return struct.pack("<II", *depth.shape[::-1]) + words.astype("<u4").tobytes()


def compressed_depth(depth_mm, coding, floats=False, stamp_ns=0):
    gain, offset, codes = 10100, -1009, depth_mm
    if floats:
        codes = np.where(
            depth_mm > 0, gain * 1000 / np.maximum(depth_mm, 200) + offset + 0.5, 0
        ).astype(np.uint16)
    data = struct.pack("<iff", 0, gain, offset) + (
        rvl(codes) if coding == "rvl" else encoded(codes)
    )
    return compressed(f"{'32FC1' if floats else '16UC1'}; compressedDepth {coding}", data, stamp_ns)


def points_of(frame):
    points = frame.intrinsics.rays * (frame.depth_mm[..., None] / np.float32(1000))
    return np.where(points[..., 2:] > 0, points, np.nan).astype(np.float32)


def cloud(points, stamp_ns=0, row_padding=0):
    """`points` is (rows, columns, 3)."""
    fields = [make("PointField", name, 4 * index, 7, 1) for index, name in enumerate("xyz")]
    rows = np.pad(points, ((0, 0), (0, 0), (0, 1))).view(np.uint8).reshape(len(points), -1)
    rows = np.pad(rows, ((0, 0), (0, row_padding)))
    return make(
        "PointCloud2",
        header(stamp_ns),
        *points.shape[:2],
        fields,
        False,
        16,
        rows.shape[1],
        rows.ravel(),
        False,
    )


def info(lens, frame_id="camera", store=ROS2, roi=(0, 0, 0, 0), **changes):
    fields = camera_info_fields(lens) | {"binning_x": 0, "binning_y": 0} | changes
    if store is ROS1:
        fields = {name.upper() if len(name) == 1 else name: value for name, value in fields.items()}
    region = make("RegionOfInterest", *roi, False, store=store)
    return make("CameraInfo", header(0, frame_id, store), roi=region, store=store, **fields)


def transforms(*links):
    """Each link is (parent, child, translation, quaternion)."""
    return make(
        "TFMessage",
        [
            make(
                "TransformStamped",
                header(0, parent),
                child,
                make("Transform", make("Vector3", *t), make("Quaternion", *q)),
            )
            for parent, child, t, q in links
        ],
    )


def write_bag(path, messages, storage="MCAP", compression=None):
    """`messages` are (topic, message) or (topic, message, bytes to append). ROS 1 by suffix."""
    ros1 = path.suffix == ".bag"
    if ros1:
        writer, store, serialize = rosbag1.Writer(path), ROS1, ROS1.serialize_ros1
        if compression:
            writer.set_compression(writer.CompressionFormat[compression])
    else:
        writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
        store, serialize = ROS2, ROS2.serialize_cdr
        if compression:
            writer.set_compression(
                rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD
            )
    connections = {}
    with writer:
        for number, (topic, message, *suffix) in enumerate(messages, 1):
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            writer.write(
                connections[topic],
                number * 10**7,
                bytes(serialize(message, kind)) + b"".join(suffix),
            )
    return path


def depth_messages(frames, store=ROS2):
    for frame in frames:
        yield "/depth/camera_info", info(frame.intrinsics, store=store)
        yield "/depth/image", image(frame.depth_mm, "16UC1", frame.stamp_ns, store=store)
