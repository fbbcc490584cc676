"""A pig's measuring lines and weight label, as RViz markers that expire by themselves."""

import zlib
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker

from pig_weight_ros.arrays import Array
from pig_weight_ros.stages.features import girths
from pig_weight_ros.stages.trunk import Trunk

LIVE = Duration(nanosec=500_000_000)
FINAL = Duration(sec=5)
_LIFT_M = 0.01  # keeps lines clear of the cloud


def measuring_lines(header: Header, passage_id: str, trunk: Trunk, ground_m: float) -> Any:
    """The spine, and the shoulder, belly and hip widths."""
    spine = np.c_[trunk.spine_m, trunk.tops_m + ground_m + _LIFT_M]
    knots = spine[np.linspace(0, len(spine) - 1, 12).astype(int)]
    ends = list(np.stack([knots[:-1], knots[1:]], axis=1).reshape(-1, 3))
    for step, width in girths(trunk).values():
        x, y, _ = spine[min(step + 5, len(spine) - 1)] - spine[max(step - 5, 0)]
        across = np.array([-y, x, 0]) / (np.hypot(x, y) + 1e-9) * width / 2
        ends += [spine[step] - across, spine[step] + across]
    marker = _marker(header, "measures", passage_id, Marker.LINE_LIST, LIVE, (1.0, 0.85, 0.1))
    marker.scale.x, marker.points = 0.008, [_point(end) for end in ends]
    return marker


def weight_label(
    header: Header, passage_id: str, text: str, back_m: Array, lifetime: Duration
) -> Any:
    marker = _marker(
        header, "weights", passage_id, Marker.TEXT_VIEW_FACING, lifetime, (1.0, 1.0, 1.0)
    )
    marker.text, marker.scale.z, marker.pose.position = text, 0.12, _point(back_m + (0, 0, 0.25))
    return marker


def _marker(
    header: Header,
    group: str,
    passage_id: str,
    kind: int,
    lifetime: Duration,
    color: tuple[float, ...],
) -> Any:
    red, green, blue = color
    return Marker(
        header=header,
        ns=group,
        id=zlib.crc32(passage_id.encode()) >> 1,
        type=kind,
        action=Marker.ADD,
        lifetime=lifetime,
        color=ColorRGBA(r=red, g=green, b=blue, a=1.0),
    )


def _point(position: Array) -> Point:
    x, y, z = map(float, position)
    return Point(x=x, y=y, z=z)
