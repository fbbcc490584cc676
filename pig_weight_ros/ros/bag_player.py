"""The `bag_player` node: replays a recording through the nodes, no faster than they work."""

import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

import rclpy
from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor
from rclpy.duration import Duration
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from pig_weight_ros.camera.frame import NANOSECONDS, Frame
from pig_weight_ros.errors import InputError
from pig_weight_ros.presets import DEFAULT, info_topic
from pig_weight_ros.recordings.bags import Bag, storage_files
from pig_weight_ros.ros import topics
from pig_weight_ros.ros.parameters import declare_settings, read_settings
from pig_weight_ros.ros.sensor_messages import from_time, to_camera_info, to_header, to_image

FRAME_ID = "camera_optical_frame"
_IN_FLIGHT = 8  # more than the gate holds back while it waits for colour
_STALL_S = 5.0
_START_S = 30.0
_LONGEST_PAUSE_S = 1.0  # under the gate's patience, so that a gap does not end the stream


class BagPlayer(Node):
    def __init__(self, **options: Any) -> None:
        super().__init__("bag_player", **options)
        declare_settings(self, ("camera",))
        bag = self.declare_parameter(
            "bag", "", ParameterDescriptor(description="The bag to replay.")
        )
        speed = ParameterDescriptor(
            description="Times the recorded speed; 0 is as fast as the nodes can go.",
            floating_point_range=[FloatingPointRange(from_value=0.0, to_value=100.0)],
            dynamic_typing=True,
        )
        self._rate = float(self.declare_parameter("rate", 1.0, speed).value)
        if not (bag.value and Path(bag.value).exists() and storage_files(Path(bag.value))):
            raise InputError(f"'{bag.value}' is no bag; name one with --ros-args -p bag:=PATH")
        self._bag = Bag(Path(bag.value), read_settings(self).camera)
        self.get_logger().info(f"playing {self._bag.topics['depth']}")
        self._depth, self._color = (
            self.create_publisher(Image, name, topics.STREAM_QOS)
            for name in (DEFAULT.depth, *DEFAULT.colors)
        )
        self._info = self.create_publisher(CameraInfo, info_topic(DEFAULT.depth), topics.STREAM_QOS)
        self._end = self.create_publisher(Header, topics.END_OF_STREAM, topics.STREAM_QOS)
        self.create_subscription(Header, topics.PROGRESS, self._progressed, topics.STREAM_QOS)
        self._in_flight: deque[int] = deque()
        self._drained = False
        self._faults: set[str] = set()

    def play(self, stopped: Callable[[], bool]) -> bool:
        """True if every frame could be read."""
        self._stopped, self._spinner = stopped, rclpy.get_global_executor()
        self._spinner.add_node(self)
        self.get_logger().info(f"waiting for subscribers to {self._depth.topic_name}")
        self._wait(lambda: self._depth.get_subscription_count() > 0, float("inf"))
        self._drain(_START_S)
        due_s, last_ns = time.monotonic(), None
        for frame in self._bag.frames(self._fault, self._fault_in_color):
            if self._rate and last_ns is not None:
                pause_s = min(
                    max(frame.stamp_ns - last_ns, 0) / NANOSECONDS / self._rate, _LONGEST_PAUSE_S
                )
                due_s = max(due_s + pause_s, time.monotonic() - 0.1)
                self._wait(lambda: False, due_s - time.monotonic())
            if not self._wait(
                lambda: len(self._in_flight) < _IN_FLIGHT or not self._paced(), _STALL_S
            ):
                self._in_flight.clear()
            if stopped():
                break
            self._send(frame, first=last_ns is None)
            last_ns = frame.stamp_ns
        # The end travels on a topic of its own, and must not overtake the last images.
        for publisher in (self._color, self._depth):
            publisher.wait_for_all_acked(Duration(seconds=_STALL_S))
        self._wait(lambda: not self._in_flight, 0.5)
        self._drain(_STALL_S)
        self.get_logger().info("finished")
        return not self._faults

    def _send(self, frame: Frame, first: bool) -> None:
        header = to_header(frame.stamp_ns, FRAME_ID)
        self._info.publish(to_camera_info(header, frame.intrinsics))
        if first:
            self._wait(lambda: False, 0.2)  # the gate must have the info before the first image
        if frame.color_bgr is not None:
            self._color.publish(to_image(header, frame.color_bgr))
        self._depth.publish(to_image(header, frame.depth_mm))
        if self._paced():
            self._in_flight.append(frame.stamp_ns)

    def _paced(self) -> bool:
        return bool(self.count_publishers(self.resolve_topic_name(topics.PROGRESS)))

    def _drain(self, timeout_s: float) -> None:
        """Send the end of a stream until it comes out of the last stage: then all are connected."""
        self._drained, deadline = False, time.monotonic() + timeout_s
        while not (self._drained or self._stopped()) and time.monotonic() < deadline:
            self._end.publish(Header())
            if (
                not self._wait(lambda: self._drained, 1.0)
                and not self._end.get_subscription_count()
            ):
                break  # somebody is listening, but not our nodes

    def _progressed(self, header: Header) -> None:
        self._drained |= header.frame_id == topics.END_OF_STREAM
        while from_time(header.stamp) in self._in_flight:
            self._in_flight.popleft()

    def _wait(self, done: Callable[[], bool], timeout_s: float) -> bool:
        deadline = time.monotonic() + timeout_s
        while not done() and not self._stopped() and (left := deadline - time.monotonic()) > 0:
            self._spinner.spin_once(min(left, 0.1))
        return done()

    def _fault(self, text: str) -> None:
        if text not in self._faults:
            self.get_logger().error(text)
        self._faults.add(text)

    def _fault_in_color(self, text: str) -> None:
        self.get_logger().warning(text, once=True)
