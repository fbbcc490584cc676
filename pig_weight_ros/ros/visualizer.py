"""The `visualizer` node: what the other nodes see and decide, in standard messages for RViz."""

import time
from collections import deque
from typing import Any

import numpy as np
from sensor_msgs.msg import Image, PointCloud2
from visualization_msgs.msg import MarkerArray

from pig_weight_ros import msg
from pig_weight_ros.anatomy import Keypoint
from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.floor import Floor
from pig_weight_ros.drawing import annotate
from pig_weight_ros.models.folder import Model
from pig_weight_ros.ros import markers, topics
from pig_weight_ros.ros.conversion import (
    gated_from_message,
    pigs_from_message,
    record_from_message,
)
from pig_weight_ros.ros.floor_frame import FloorFrame
from pig_weight_ros.ros.sensor_messages import to_cloud, to_header, to_image
from pig_weight_ros.ros.stage_node import PRECIOUS, StageNode
from pig_weight_ros.settings import Settings
from pig_weight_ros.stages.cloud import clean_trunk
from pig_weight_ros.stages.features import trunk_of
from pig_weight_ros.stages.reports import Pig
from pig_weight_ros.stages.sighting import sight_live_pigs
from pig_weight_ros.stages.weight import Record

_REMEMBERED = 64  # passages
_DUTY = 0.5  # the most of a core that drawing may take


class VisualizerNode(StageNode):
    NAME = "visualizer"
    GROUPS = ("model", "provider", "floor", "passage", "cloud")
    PATIENCE = float("inf")

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._overlay = self.create_publisher(Image, topics.OVERLAY, 2)
        self._cloud = self.create_publisher(PointCloud2, topics.BACK_CLOUD, 2)
        self._markers = self.create_publisher(MarkerArray, topics.MARKERS, 10)
        self._floor = FloorFrame(self)

    def build(self, settings: Settings) -> None:
        self.use_model(Model.load(settings.model, settings.provider))
        self._frames: deque[Any] = deque(maxlen=60)
        self._records: dict[str, Record] = {}
        self._places: dict[str, Array] = {}
        self._free_s = 0.0

    def use_model(self, model: Model) -> None:
        self._outliner = model.outliner

    def connect(self) -> None:
        self._watching: dict[str, Any] = {}
        self.listen(msg.PigArray, topics.PIGS, self._reported)

    def poll(self) -> None:
        """Images are subscribed to only while somebody looks."""
        wanted = any(
            p.get_subscription_count() for p in (self._overlay, self._cloud, self._markers)
        )
        for kind, topic, callback in (
            (msg.GatedFrame, topics.FRAMES, lambda m: self._frames.append(m)),
            (msg.WeightEstimate, topics.PROVISIONAL, lambda m: self._weighed(m, False)),
            (msg.WeightEstimate, topics.WEIGHTS, lambda m: self._weighed(m, True)),
        ):
            if wanted and topic not in self._watching:
                self._watching[topic] = self.listen(kind, topic, callback)
            elif not wanted and topic in self._watching:
                self.destroy_subscription(self._watching.pop(topic))

    def process(self, content: Any) -> None:
        if isinstance(content, Record):
            self._remember(content)
            return
        started_s = time.monotonic()
        try:
            self._draw(*content)
        finally:
            self._free_s = started_s + (time.monotonic() - started_s) / _DUTY

    def _reported(self, message: Any) -> None:
        header = message.report.header
        if floor := Floor.from_numbers(message.report.floor):
            self._floor.update(header.frame_id, floor)
        if self._watching and not message.report.end_of_stream and time.monotonic() >= self._free_s:
            frames = [
                f for f in self._frames if f.header.stamp == header.stamp and not f.end_of_stream
            ]
            views = [
                v
                for f in frames
                for v in self._frames
                if v.header.stamp == f.view_stamp and v.depth.data
            ]
            if views:
                self._free_s = time.monotonic() + 5  # until this one is drawn
                self.receive((message, frames[0], views[-1]))

    def _weighed(self, message: Any, final: bool) -> None:
        self.receive(record_from_message(message, final), PRECIOUS)

    def _remember(self, record: Record) -> None:
        key = record.passage.passage_id
        self._records[key] = record
        if record.passage.closed and key in self._places:
            header = to_header(record.stamp_ns, self._floor.name)
            label = markers.weight_label(
                header, key, record.summary, self._places[key], markers.FINAL
            )
            self._markers.publish(MarkerArray(markers=[label]))
        for memory in (self._records, self._places):
            while len(memory) > _REMEMBERED:
                del memory[next(iter(memory))]

    def _draw(self, report_message: Any, frame_message: Any, view_message: Any) -> None:
        frame = gated_from_message(frame_message, view_message).frame
        pigs = sight_live_pigs(
            self._outliner, frame, pigs_from_message(report_message), self.settings
        )
        if self._overlay.get_subscription_count():
            self._overlay.publish(
                to_image(frame_message.header, annotate(frame, pigs, self._records))
            )
        if self._cloud.get_subscription_count() or self._markers.get_subscription_count():
            self._draw_backs(to_header(frame.stamp_ns, self._floor.name), pigs)

    def _draw_backs(self, header: Any, pigs: list[Pig]) -> None:
        clouds, drawn = [np.empty((0, 3))], []
        for pig in pigs:
            key, back = pig.sighting.passage_id, pig.outline.keypoints_m[Keypoint.BACK]
            points, unseen = clean_trunk(pig.outline, self.settings.cloud)
            clouds.append(points)
            self._places[key] = back
            if not pig.sighting.refusal and unseen <= self.settings.passage.max_unseen_share:
                drawn.append(
                    markers.measuring_lines(header, key, trunk_of(pig, points), pig.ground_m)
                )
            if record := self._records.get(key):
                drawn.append(markers.weight_label(header, key, record.summary, back, markers.LIVE))
        self._cloud.publish(to_cloud(header, np.concatenate(clouds)))
        self._markers.publish(MarkerArray(markers=drawn))
