"""The `dorsal_features` node: each pig's crops in, the measures of its back out."""

from typing import Any

from pig_weight_ros import msg
from pig_weight_ros.ros import topics
from pig_weight_ros.ros.conversion import backs_to_message, pigs_from_message
from pig_weight_ros.ros.stage_node import StageNode
from pig_weight_ros.settings import Settings
from pig_weight_ros.stages.features import BackMeasurer


class DorsalFeaturesNode(StageNode):
    NAME = "dorsal_features"
    NEXT = "weight_estimator"
    GROUPS = ("cloud", "passage")
    INPUT = msg.PigArray, topics.PIGS
    PATIENCE = 3

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.output = self.create_publisher(msg.BackArray, topics.BACKS, topics.STREAM_QOS)

    def build(self, settings: Settings) -> None:
        self._measurer = BackMeasurer(settings)

    def deliver(self, message: Any) -> None:
        self.receive_report(message, message.pigs)

    def process(self, message: Any) -> None:
        backs = self._measurer.process(pigs_from_message(message))
        self.send(backs_to_message(backs, message.report.end_of_stream))
