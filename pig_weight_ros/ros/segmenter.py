"""The `segmenter` node: frames in, passages and each pig's chosen crops out."""

import time
from typing import Any

from pig_weight_ros import msg
from pig_weight_ros.camera.floor import explain_no_floor
from pig_weight_ros.models.folder import Model
from pig_weight_ros.ros import topics
from pig_weight_ros.ros.conversion import gated_from_message, pigs_to_message
from pig_weight_ros.ros.diagnostics import ERROR, WARN
from pig_weight_ros.ros.stage_node import PLAIN, PRECIOUS, StageNode
from pig_weight_ros.settings import Settings
from pig_weight_ros.stages.segmentation import Segmenter

_SHOW_MOVE_S = 600


class SegmenterNode(StageNode):
    NAME = "segmenter"
    NEXT = "dorsal_features"
    GROUPS = ("model", "provider", "floor", "region", "passage")
    INPUT = msg.GatedFrame, topics.FRAMES
    PATIENCE = 2

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.output = self.create_publisher(msg.PigArray, topics.PIGS, topics.STREAM_QOS)

    def build(self, settings: Settings) -> None:
        self._segmenter = Segmenter(settings, Model.load(settings.model, settings.provider))
        self._view: Any = None
        self._moves, self._moved_s = 0, -float("inf")

    def use_model(self, model: Model) -> None:
        self._segmenter.use_model(model)

    def process(self, message: Any) -> None:
        if message.verdict != message.REPEAT:
            self._view = message
        if self._view is None or self._view.view_stamp != message.view_stamp:
            return  # it repeats a frame that was dropped; the gate sends a whole one every second
        gated = gated_from_message(message, self._view)
        report = self._segmenter.process(gated)
        self.send(pigs_to_message(report, end_of_stream=False))
        if report.floor is None:
            self.diagnostics.problem(ERROR, explain_no_floor(gated.frame))
        self._segmenter.look_ahead()

    def finish(self) -> None:
        self.send(pigs_to_message(self._segmenter.finish(), end_of_stream=True))

    def status(self) -> dict[str, Any]:
        keeper = self._segmenter.floor
        if keeper.moves != self._moves:
            self._moves, self._moved_s = keeper.moves, time.monotonic()
        if time.monotonic() - self._moved_s < _SHOW_MOVE_S:
            self.diagnostics.problem(
                WARN, "the mount has moved; tighten it, then run `pig-weight check`"
            )
        floor = keeper.floor
        if floor is None:
            return {}
        return {
            "camera_height_m": f"{floor.camera_height_m:.3f}",
            "tilt_deg": f"{floor.tilt_deg:.1f}",
            "mount_moves": keeper.moves,
        }

    def deliver(self, message: Any) -> None:
        if message.end_of_stream:
            self.end_stream()
        else:
            self.receive(message, PLAIN if message.verdict == message.REPEAT else PRECIOUS)
