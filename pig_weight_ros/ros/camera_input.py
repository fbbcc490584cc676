"""Subscribes to a camera in the way that it publishes: its message types and its reliability."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2

from pig_weight_ros.camera.assembly import Stream
from pig_weight_ros.presets import DEFAULT, PRESETS, info_topic
from pig_weight_ros.settings import CameraSettings

_KINDS = {
    f"sensor_msgs/msg/{kind.__name__}": kind
    for kind in (Image, CompressedImage, PointCloud2, CameraInfo)
}
_DEPTH = 30


class CameraInput:
    def __init__(self, node: Node, settings: CameraSettings) -> None:
        self._node, self._settings = node, settings
        preset = PRESETS.get(settings.preset, DEFAULT)
        self._colors = (settings.color_topic,) if settings.color_topic else preset.colors
        depth = settings.depth_topic or preset.depth
        self._names: dict[Stream, str] = {
            "depth_info": settings.depth_info_topic or info_topic(depth)
        }
        self.topics: dict[Stream, str] = {}  # as resolved
        if settings.color_topic != "none":
            self._use_color(self._colors[0])
        self._names["depth"] = depth
        self._subscriptions: dict[Stream, tuple[tuple[Any, ...], Any]] = {}
        self._resolve()

    def connect(self, deliver: Callable[[Stream, Any], None]) -> None:
        self._deliver, self._subscriptions = deliver, {}
        self.follow()
        try:
            from tf2_msgs.msg import TFMessage
        except ImportError:
            return
        latched = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._node.create_subscription(TFMessage, "/tf_static", partial(deliver, "tf"), latched)
        self._node.create_subscription(
            TFMessage, "/tf", partial(deliver, "tf"), QoSProfile(depth=10)
        )

    def follow(self) -> None:
        """Subscribe anew wherever the publishers are not what the subscription expects."""
        if "color" in self._names and len(self._colors) > 1:
            self._use_color(
                max(self._colors, key=lambda name: self._node.count_publishers(name) > 0)
            )
            self._resolve()
        for stream, name in self._names.items():
            publishers = self._node.get_publishers_info_by_topic(self.topics[stream])
            publishers = [publisher for publisher in publishers if publisher.topic_type in _KINDS]
            current, subscription = self._subscriptions.get(stream, ((), None))
            wanted = (name, *_match(stream, name, publishers))
            if subscription is None or (publishers and wanted != current):
                if subscription is not None:
                    self._node.destroy_subscription(subscription)
                _, kind, reliability, durability = wanted
                qos = QoSProfile(depth=_DEPTH, reliability=reliability, durability=durability)
                self._subscriptions[stream] = (
                    wanted,
                    self._node.create_subscription(kind, name, partial(self._deliver, stream), qos),
                )

    @property
    def best_effort(self) -> bool:
        return (
            self._subscriptions["depth"][1].qos_profile.reliability is ReliabilityPolicy.BEST_EFFORT
        )

    def silence_advice(self) -> str:
        topic = self.topics["depth"]
        if self._node.count_publishers(topic):
            return (
                f"{topic} has a publisher but no depth arrives; "
                "restart the driver or replug the camera. "
                "In containers or between hosts, see the DDS profile in docs/troubleshooting.md"
            )
        others = [
            name
            for name, kinds in self._node.get_topic_names_and_types()
            if kinds[0] in _KINDS
            and "depth" in name
            and "info" not in name
            and self._node.count_publishers(name)
        ]
        seen = f" (depth is published on {', '.join(others[:4])})" if others else ""
        return (
            f"nothing publishes {topic}; start the camera, or set camera:= or depth_topic:={seen}"
        )

    def _use_color(self, name: str) -> None:
        self._names |= {
            "color_info": self._settings.color_info_topic or info_topic(name),
            "color": name,
        }

    def _resolve(self) -> None:
        self.topics.update(
            {stream: self._node.resolve_topic_name(name) for stream, name in self._names.items()}
        )


def _match(
    stream: Stream, name: str, publishers: list[Any]
) -> tuple[Any, ReliabilityPolicy, DurabilityPolicy]:
    """Reliable where every publisher offers it, since best effort loses large images."""
    kind = Image
    if stream.endswith("_info"):
        kind = CameraInfo
    elif publishers:
        kind = _KINDS[publishers[0].topic_type]
    elif "/compressed" in name:
        kind = CompressedImage
    elif "points" in name or "cloud" in name:
        kind = PointCloud2
    offers = [publisher.qos_profile for publisher in publishers]
    lossy = any(offer.reliability == ReliabilityPolicy.BEST_EFFORT for offer in offers)
    # A camera info may be sent once and latched; old images are of no use.
    latched = (
        kind is CameraInfo
        and offers
        and all(o.durability == DurabilityPolicy.TRANSIENT_LOCAL for o in offers)
    )
    return (
        kind,
        ReliabilityPolicy.BEST_EFFORT if lossy else ReliabilityPolicy.RELIABLE,
        DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    )
