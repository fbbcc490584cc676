"""Takes a few frames from a live camera, for `pig-weight check`."""

import time
from collections.abc import Sequence
from typing import Any

import rclpy
from rclpy.node import Node

from pig_weight_ros.camera.assembly import Assembler, Stream
from pig_weight_ros.camera.frame import Frame
from pig_weight_ros.errors import InputError
from pig_weight_ros.ros.camera_input import CameraInput
from pig_weight_ros.ros.main import session
from pig_weight_ros.settings import Settings


def sample_frames(
    settings: Settings, count: int, wait_s: float, ros_args: Sequence[str]
) -> list[Frame]:
    """Raises `InputError`, naming what is missing, if no frame can be read in that time."""
    frames: list[Frame] = []
    faults: list[str] = []

    def deliver(stream: Stream, message: Any) -> None:
        for capture in assembler.add(stream, message):
            try:
                frames.append(assembler.decode(capture, capture.depth.header.frame_id))
            except InputError as error:
                faults[:] = [str(error)]

    with session(ros_args) as stopped:
        node, executor = Node("pig_weight_check"), rclpy.get_global_executor()
        executor.add_node(node)
        camera = CameraInput(node, settings.camera.model_copy(update={"color_topic": "none"}))
        assembler = Assembler(settings.camera, camera.topics, faults.append)
        camera.connect(deliver)
        deadline = time.monotonic() + wait_s
        while len(frames) < count and time.monotonic() < deadline and not stopped():
            executor.spin_once(0.1)
            camera.follow()
        if not frames:
            raise InputError(faults[0] if faults else camera.silence_advice())
    return frames
