"""The `herd_recorder` node: weights, tags and scale readings into the database; alerts out."""

import math
from collections.abc import Callable
from typing import Any

from rclpy.lifecycle import TransitionCallbackReturn

from pig_weight_ros import msg
from pig_weight_ros.camera.frame import NANOSECONDS
from pig_weight_ros.errors import InputError
from pig_weight_ros.herd.recorder import MAX_WAITING, Recorder
from pig_weight_ros.ros import topics
from pig_weight_ros.ros.diagnostics import ERROR, WARN
from pig_weight_ros.ros.sensor_messages import from_time
from pig_weight_ros.ros.stage_node import StageNode
from pig_weight_ros.settings import Settings

_LONGEST_TAG = 64


class HerdRecorderNode(StageNode):
    """Nothing goes through the inbox, which drops letters under load."""

    NAME = "herd_recorder"
    GROUPS = ("passage", "herd", "mqtt")
    PATIENCE = math.inf  # an aisle may be empty for days

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._alerts = self.create_publisher(msg.Alert, topics.ALERTS, topics.WEIGHTS_QOS)
        self._recorder: Recorder | None = None

    def build(self, settings: Settings) -> None:
        Recorder(settings, self._announce).check()

    def on_activate(self, state: Any) -> TransitionCallbackReturn:
        self._recorder = Recorder(self.settings, self._announce)
        self._recorder.start()
        self.get_logger().info(f"recording to {self._recorder.path}")
        return super().on_activate(state)

    def connect(self) -> None:
        assert self._recorder
        recorder = self._recorder
        self._take(msg.WeightEstimate, topics.WEIGHTS, lambda m: recorder.add_record(_record(m)))
        self._take(msg.TagRead, topics.TAGS, lambda m: recorder.add_tag(_stamp(m), _tag(m)))
        self._take(
            msg.ScaleReading, topics.SCALE, lambda m: recorder.add_scale_reading(_stamp(m), _kg(m))
        )

    def poll(self) -> None:
        # While this is set, Ctrl-C gives the estimator time to publish the pigs in view.
        self.streaming = self.count_publishers(topics.WEIGHTS) > 0

    def status(self) -> dict[str, Any]:
        assert self._recorder
        recorder = self._recorder
        if recorder.fault:
            self.diagnostics.problem(ERROR, f"{recorder.fault}; records wait in memory meanwhile")
        if recorder.waiting >= MAX_WAITING:
            self.diagnostics.problem(ERROR, f"{MAX_WAITING} messages wait, so new ones are lost")
        if recorder.courier and (fault := recorder.courier.fault):
            self.diagnostics.problem(WARN, fault)
        return {
            "recorded": recorder.recorded,
            "waiting": recorder.waiting,
            "dropped": recorder.dropped,
        }

    def stop(self) -> None:
        super().stop()
        recorder, self._recorder = self._recorder, None
        if recorder:
            recorder.close()
            if recorder.waiting:
                self.get_logger().error(f"stopped with unwritten records: {recorder.fault}")

    def _take(self, kind: Any, topic: str, add: Callable[[Any], None]) -> None:
        def callback(message: Any) -> None:
            self.diagnostics.received += 1
            try:
                add(message)
            except InputError as error:
                self.diagnostics.failed += 1
                self.diagnostics.problem(WARN, f"{topic}: {error}")

        # The first catches up after a restart, but cannot hear a publisher that keeps no history.
        # What both hear is stored once.
        for qos in (topics.WEIGHTS_QOS, topics.WEIGHTS_QOS.depth):
            self.create_subscription(kind, topic, callback, qos)

    def _announce(self, alert: dict[str, Any]) -> None:
        fields = {name: value or "" for name, value in alert.items() if name != "cleared"}
        message = msg.Alert(**fields)
        message.header.stamp = self.get_clock().now().to_msg()
        self._alerts.publish(message)


def _stamp(message: Any) -> float:
    return from_time(message.header.stamp) / NANOSECONDS


def _tag(message: Any) -> str:
    if not 0 < len(tag := message.tag.strip()) <= _LONGEST_TAG:
        raise InputError(f"a read was ignored; a tag has 1 to {_LONGEST_TAG} characters")
    return str(tag)


def _kg(message: Any) -> float:
    if not 0 < message.weight_kg < 1000:
        raise InputError("a reading was ignored; publish one pig's steady weight in kg")
    return float(message.weight_kg)


def _record(message: Any) -> dict[str, Any]:
    """As `Record.as_dict()`, but from any publisher, whose reasons we may not know."""
    if not message.passage_id:
        raise InputError("a weight was ignored; give each passage its own passage_id")
    names = message.get_fields_and_field_types()
    fields = {name: getattr(message, name) for name in names if name != "header"}
    keypoints = [[pixel.u, pixel.v] for pixel in message.keypoints_px]
    located = all(math.isfinite(u + v) for u, v in keypoints)
    record = fields | {
        "stamp": _stamp(message),
        "model_id": message.model_id or "unknown",
        "features": {f.name: f.value for f in message.features if math.isfinite(f.value)},
        "keypoints_px": keypoints if located else None,
        "keypoints_visible": [bool(v) for v in message.keypoints_visible] if located else None,
        "floor": [round(n, 5) for n in message.floor if math.isfinite(n)] or None,
    }
    if message.status == message.REFUSED:
        record |= dict.fromkeys(("weight_kg", "low_kg", "high_kg", "confidence"))
    return {
        name: None if isinstance(value, float) and not math.isfinite(value) else value
        for name, value in record.items()
    }
