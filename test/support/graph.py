"""Runs nodes as real processes over DDS, with this process as their camera and their listener."""

import itertools
import os
import shutil
import signal
import subprocess
import time

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from pig_weight_ros.msg import WeightEstimate
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from pig_weight_ros.camera.decoding import stamp_ns
from pig_weight_ros.ros import topics
from pig_weight_ros.ros.localhost import executable
from pig_weight_ros.ros.main import STAGES
from pig_weight_ros.ros.sensor_messages import to_camera_info, to_header, to_image

_numbers = itertools.count()
RELIABLE = QoSProfile(depth=100)


class Graph:
    def __init__(self, folder):
        self.namespace = f"/aisle{next(_numbers)}"
        self.node = rclpy.create_node("test_camera", namespace=self.namespace)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self._log = folder / "nodes.log"
        self._log.touch()
        self.processes, self._publishers = {}, {}
        self.weights = self.collect(WeightEstimate, topics.WEIGHTS, topics.WEIGHTS_QOS)
        self._progress = self.collect(Header, topics.PROGRESS)
        self._diagnostics = self.collect(DiagnosticArray, topics.DIAGNOSTICS)

    def start(self, *names, **parameters):
        """Each name is an executable, or `run` for all four stages in one process."""
        arguments = ["--ros-args", "-r", f"__ns:={self.namespace}"]
        for name, value in parameters.items():
            arguments += ["-p", f"{name.replace('__', '.')}:={value}"]
        for name in names or STAGES:
            command = [shutil.which("pig-weight"), "run"] if name == "run" else [executable(name)]
            self.spawn(name, [*command, *arguments])
        return self

    def spawn(self, name, command):
        with self._log.open("a") as log:
            self.processes[name] = subprocess.Popen(
                command, stdout=log, stderr=log, start_new_session=True
            )

    def collect(self, kind, topic, qos=RELIABLE):
        messages = []
        self.node.create_subscription(kind, topic, lambda message: messages.append(message), qos)
        return messages

    def publisher(self, kind, topic, qos=RELIABLE):
        """A publisher that somebody listens to."""
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(kind, topic, qos)
            self.wait(self._publishers[topic].get_subscription_count, f"a subscriber to {topic}")
            self.pause(0.3)  # the subscriber's side of the match comes a moment after ours
        return self._publishers[topic]

    def send(self, frames, color=False, paced=True, prefix="", qos=RELIABLE, depth="depth/image"):
        depths = self.publisher(Image, prefix + depth, qos)
        infos = self.publisher(CameraInfo, f"{prefix}depth/camera_info", qos)
        colors = self.publisher(Image, f"{prefix}color/image", qos) if color else None
        stamps = []
        for frame in frames:
            header = to_header(frame.stamp_ns, "camera")
            infos.publish(to_camera_info(header, frame.intrinsics))
            self.pause(0.01 if stamps else 0.1)
            if colors:
                colors.publish(to_image(header, frame.color_bgr))
            depths.publish(to_image(header, frame.depth_mm))
            stamps.append(frame.stamp_ns)
            if paced and len(stamps) > 8:
                self.wait(lambda: self.reached(stamps[-9]), "the last stage to keep up")

    def reached(self, stamp):
        return any(stamp_ns(Image(header=header)) >= stamp for header in self._progress[-12:])

    def kilograms(self, count):
        self.wait(lambda: len(self.weights) >= count, f"{count} weights")
        self.pause(0.3)
        return [weight.weight_kg for weight in self.weights]

    def status(self, node, test=lambda status: True):
        """Wait for a new diagnostic status of this node that passes the test."""
        self._diagnostics.clear()
        name = f"{self.namespace}/{node}"

        def matching():
            return [
                s for array in self._diagnostics for s in array.status if s.name == name and test(s)
            ]

        self.wait(matching, f"a status of {node}")
        return matching()[-1]

    def call(self, kind, service, **request):
        client = self.node.create_client(kind, service)
        self.wait(client.service_is_ready, service)
        self.pause(0.3)
        future = client.call_async(kind.Request(**request))
        self.wait(future.done, f"an answer from {service}")
        return future.result()

    def wait(self, done, what, timeout_s=30):
        deadline = time.monotonic() + timeout_s
        while not done():
            assert time.monotonic() < deadline, f"waited in vain for {what}\n{self.log}"
            self._executor.spin_once(0.02)

    def pause(self, seconds):
        until = time.monotonic() + seconds
        while (left_s := until - time.monotonic()) > 0:
            self._executor.spin_once(left_s)

    def interrupt(self):
        """Ctrl-C. Returns the exit codes."""
        for process in self.processes.values():
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGINT)
        self.wait(
            lambda: all(p.poll() is not None for p in self.processes.values()), "the nodes to exit"
        )
        return [process.returncode for process in self.processes.values()]

    def close(self):
        try:
            self.interrupt()
        finally:
            for process in self.processes.values():
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
            self.node.destroy_node()

    @property
    def log(self):
        return self._log.read_text()


def values(status):
    return {pair.key: pair.value for pair in status.values}
