#!/usr/bin/env python3
"""Drives a sorting gate: pigs that are surely heavy enough go left, and all others straight on.

It publishes std_msgs/Bool on `gate/left`; have your valve's driver subscribe to that.

    python examples/sorting_gate.py --ros-args -p min_kg:=110.0
"""

from contextlib import suppress

import rclpy
from pig_weight_ros.msg import WeightEstimate
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from std_msgs.msg import Bool


class SortingGate(Node):
    def __init__(self) -> None:
        super().__init__("sorting_gate")
        self._min_kg = self.declare_parameter("min_kg", 110.0).value
        hold_s = self.declare_parameter("hold_s", 4.0).value
        self._gate = self.create_publisher(Bool, "gate/left", 1)
        # The provisional weight comes while the pig is still in view. The subscription is volatile:
        # a gate must never act on the history of an earlier pig.
        self.create_subscription(WeightEstimate, "weights/provisional", self._sort, 10)
        # A pig that is refused sends nothing here, so the gate falls back to straight on.
        self._release = self.create_timer(hold_s, self._straight_on)

    def _sort(self, estimate: WeightEstimate) -> None:
        self._gate.publish(Bool(data=estimate.low_kg >= self._min_kg))
        self._release.reset()

    def _straight_on(self) -> None:
        self._gate.publish(Bool(data=False))


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(SortingGate())
