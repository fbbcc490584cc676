"""The `tag_reader` node: an ISO 11784 reader's serial lines to `tags`."""

from typing import Any

from pig_weight_ros import msg
from pig_weight_ros.camera.frame import NANOSECONDS
from pig_weight_ros.herd.devices import parse_tag
from pig_weight_ros.ros import topics
from pig_weight_ros.ros.sensor_messages import to_header
from pig_weight_ros.ros.serial_node import SerialNode

_REPEAT_NS = NANOSECONDS // 2  # readers repeat a tag many times a second while it is in range


class TagReaderNode(SerialNode):
    NAME = "tag_reader"

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._tags = self.create_publisher(msg.TagRead, topics.TAGS, topics.WEIGHTS_QOS)
        self._last = "", 0

    def on_frame(self, stamp_ns: int, frame: bytes) -> bool:
        tag = parse_tag(frame)
        if tag and (tag != self._last[0] or abs(stamp_ns - self._last[1]) > _REPEAT_NS):
            self._last = tag, stamp_ns
            self._tags.publish(msg.TagRead(header=to_header(stamp_ns, ""), tag=tag))
        return tag is not None
