"""A camera for the nodes, and meters on their processes."""

import os
from contextlib import contextmanager
from pathlib import Path

import rclpy
from sensor_msgs.msg import CameraInfo, Image
from support.graph import Graph

from pig_weight_ros.ros.localhost import isolated_environment
from pig_weight_ros.ros.sensor_messages import to_camera_info, to_header, to_image, to_time

FRAME_ID = "camera"


@contextmanager
def graphs(folder, count=1):
    """Aisles on this machine alone, whose records go to `folder`."""
    os.environ.update(isolated_environment(), XDG_DATA_HOME=str(folder))
    rclpy.init()
    made = [Graph(folder) for _ in range(count)]
    try:
        yield made
    finally:
        for graph in made:
            graph.close()
        rclpy.try_shutdown()


def messages_of(frame):
    """Made beforehand, so that the camera takes little from the nodes' cores."""
    header = to_header(0, FRAME_ID)
    info = to_camera_info(header, frame.intrinsics)
    return info, to_image(header, frame.depth_mm), to_image(header, frame.color_bgr)


class Camera:
    def __init__(self, graph):
        topics = {"depth/camera_info": CameraInfo, "depth/image": Image, "color/image": Image}
        self._publishers = [graph.publisher(kind, topic) for topic, kind in topics.items()]

    def send(self, messages, stamp_ns):
        for publisher, message in zip(self._publishers, messages, strict=True):
            message.header.stamp = to_time(stamp_ns)
            publisher.publish(message)


def cpu_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def megabytes(pid, field):
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"{field}:")[2].split()[0]) / 1024
