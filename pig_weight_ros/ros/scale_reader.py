"""The `scale_reader` node: an XK3190-A12 indicator's stream to one steady weight a pig."""

from typing import Any

from pig_weight_ros import msg
from pig_weight_ros.camera.frame import NANOSECONDS
from pig_weight_ros.herd.devices import Plateau, parse_scale
from pig_weight_ros.ros import topics
from pig_weight_ros.ros.sensor_messages import to_header
from pig_weight_ros.ros.serial_node import SerialNode
from pig_weight_ros.settings import Settings


class ScaleReaderNode(SerialNode):
    NAME = "scale_reader"
    SEPARATORS = rb"[\r\n=]"

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._scale = self.create_publisher(msg.ScaleReading, topics.SCALE, topics.WEIGHTS_QOS)

    def build(self, settings: Settings) -> None:
        super().build(settings)
        self._plateau = Plateau(settings.serial.steady_s, settings.serial.min_kg)

    def on_frame(self, stamp_ns: int, frame: bytes) -> bool:
        kg = parse_scale(frame)
        if kg is not None and (steady := self._plateau.add(stamp_ns / NANOSECONDS, kg)):
            header = to_header(round(steady[0] * NANOSECONDS), "")
            self._scale.publish(msg.ScaleReading(header=header, weight_kg=steady[1]))
        return kg is not None
