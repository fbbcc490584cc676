"""The `weight_estimator` node: measured backs in, one weight or one refusal a passage out."""

from collections import Counter
from typing import Any

from std_msgs.msg import Header

from pig_weight_ros import msg
from pig_weight_ros.models.folder import Model
from pig_weight_ros.ros import topics
from pig_weight_ros.ros.conversion import backs_from_message, record_to_message
from pig_weight_ros.ros.stage_node import StageNode
from pig_weight_ros.settings import Settings
from pig_weight_ros.stages.passages import WeightEstimator
from pig_weight_ros.stages.weight import Record


class WeightEstimatorNode(StageNode):
    NAME = "weight_estimator"
    GROUPS = ("model", "provider")
    INPUT = msg.BackArray, topics.BACKS
    PATIENCE = 4

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._weights = self.create_publisher(
            msg.WeightEstimate, topics.WEIGHTS, topics.WEIGHTS_QOS
        )
        self._provisional = self.create_publisher(msg.WeightEstimate, topics.PROVISIONAL, 10)
        self._progress = self.create_publisher(Header, topics.PROGRESS, topics.STREAM_QOS)

    def build(self, settings: Settings) -> None:
        self._estimator = WeightEstimator(Model.load(settings.model, settings.provider))
        self._counts: Counter[str] = Counter(weighed=0, net_count=0)

    def use_model(self, model: Model) -> None:
        self._estimator.use_model(model)

    def deliver(self, message: Any) -> None:
        self.receive_report(message, message.backs)

    def process(self, message: Any) -> None:
        self._publish(self._estimator.process(backs_from_message(message)))
        if self._progress.get_subscription_count():
            ended = message.report.end_of_stream
            self._progress.publish(
                Header(frame_id=topics.END_OF_STREAM) if ended else message.report.header
            )

    def finish(self) -> None:
        self._publish(self._estimator.finish())

    def status(self) -> dict[str, Any]:
        return {"model_id": self._estimator.model.model_id, **dict(self._counts)}

    def _publish(self, records: list[Record]) -> None:
        for record in records:
            if not record.passage.closed:
                self._provisional.publish(record_to_message(record))
                continue
            self._weights.publish(record_to_message(record))
            self._counts[f"refused_{record.refusal.code}" if record.refusal else "weighed"] += 1
            self._counts["net_count"] += record.passage.direction
            self.get_logger().info(f"{record.passage.passage_id}: {record.summary}")
