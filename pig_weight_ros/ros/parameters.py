"""Declares the settings as described, bounded ROS parameters."""

from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node

from pig_weight_ros.settings import Settings, bounds, described


def declare_settings(node: Node, groups: tuple[str, ...]) -> None:
    """Declare the settings in `groups`. They take effect when the node is configured."""
    for name, field in described():
        if name.partition(".")[0] in groups:
            # Dynamic typing lets a user write 2 for 2.0; the settings check every value themselves.
            descriptor = ParameterDescriptor(description=field.description, dynamic_typing=True)
            if limits := bounds(field):
                low, high = limits
                if isinstance(field.default, float):
                    descriptor.floating_point_range = [
                        FloatingPointRange(from_value=float(low), to_value=float(high))
                    ]
                else:
                    descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
            node.declare_parameter(name, field.default, descriptor)


def read_settings(node: Node, changes: dict[str, Any] | None = None) -> Settings:
    """The node's settings, as they would be after `changes`."""
    values = {
        name: node.get_parameter(name).value for name, _ in described() if node.has_parameter(name)
    }
    values |= {name: value for name, value in (changes or {}).items() if name in values}
    if "passage.aisle" in values:
        values["passage.aisle"] = (
            str(values["passage.aisle"]) or node.get_namespace().strip("/")[-64:]
        )
    return Settings.from_values(values)
