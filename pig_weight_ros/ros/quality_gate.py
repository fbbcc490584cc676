"""The `quality_gate` node: a camera's topics in, decoded and judged frames out."""

from collections import Counter
from functools import partial
from typing import Any

from std_msgs.msg import Header

from pig_weight_ros import msg
from pig_weight_ros.camera.assembly import Assembler, Capture, Stream
from pig_weight_ros.camera.pairing import SLOP_NS
from pig_weight_ros.ros import topics
from pig_weight_ros.ros.camera_input import CameraInput
from pig_weight_ros.ros.conversion import gated_to_message
from pig_weight_ros.ros.diagnostics import ERROR, WARN
from pig_weight_ros.ros.libraries import choose_libraries
from pig_weight_ros.ros.stage_node import StageNode
from pig_weight_ros.settings import Settings
from pig_weight_ros.stages.health import CameraHealth
from pig_weight_ros.stages.quality import QualityGate

_UNPAIRED_FRAMES = 30
_POLLS_APART = 5


class QualityGateNode(StageNode):
    NAME = "quality_gate"
    NEXT = "segmenter"
    GROUPS = ("camera", "quality")

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.output = self.create_publisher(msg.GatedFrame, topics.FRAMES, topics.STREAM_QOS)

    def build(self, settings: Settings) -> None:
        decoder, pairing, choice = choose_libraries()
        self.get_logger().info(f"decoding and pairing with {choice}")
        self._camera = CameraInput(self, settings.camera)
        warn = partial(self.diagnostics.problem, WARN)
        self._assembler = Assembler(settings.camera, self._camera.topics, warn, decoder, pairing)
        self._gate, self._health = QualityGate(settings.quality), CameraHealth()
        self._verdicts: Counter[str] = Counter()
        self._header, self._polls = Header(), 0

    def connect(self) -> None:
        self._camera.connect(self._deliver)
        self.listen(Header, topics.END_OF_STREAM, lambda _: self.end_stream())

    def poll(self) -> None:
        # Asking DDS for its publishers is slow, and a stream that flows rarely changes them.
        self._polls += 1
        if not self.streaming or self._polls % _POLLS_APART == 0:
            self._camera.follow()

    def end_stream(self) -> None:
        for capture in self._assembler.flush():
            self.receive(capture)
        super().end_stream()

    def process(self, capture: Capture) -> None:
        frame = self._assembler.decode(capture, capture.depth.header.frame_id)
        gated = self._gate.judge(frame)
        self._verdicts[gated.verdict.name.lower()] += 1
        message = gated_to_message(gated)
        if message.header.stamp == self._header.stamp and self._verdicts.total() > 1:
            self.diagnostics.problem(
                ERROR, "depth stamps do not advance; have the driver stamp its images"
            )
        self._header = message.header
        self.send(message)
        self._health.update(frame)

    def finish(self) -> None:
        self.send(msg.GatedFrame(header=self._header, end_of_stream=True))

    def silence_advice(self) -> str:
        return self._camera.silence_advice()

    def status(self) -> dict[str, Any]:
        problem, pairing = self.diagnostics.problem, self._assembler.pairing
        lag_ns = pairing.color_lag_ns
        if self.streaming and self._health.frozen:
            problem(
                ERROR,
                "the camera is frozen: every frame is the same; restart the driver or replug it",
            )
        if self.streaming and self._health.dirty:
            problem(WARN, "part of the view has lost its depth for good; clean the lens")
        if (
            self.streaming
            and lag_ns
            and abs(lag_ns) > SLOP_NS
            and pairing.unpaired > _UNPAIRED_FRAMES
        ):
            problem(
                WARN,
                "colour is missing or out of step, so depth is used alone; "
                "turn on the driver's sync",
            )
        lossy = (
            "best effort, which loses large images unless the driver also uses config/fastdds.xml"
        )
        return {
            "reliability": lossy if self._camera.best_effort else "reliable",
            "depth_topic": self._camera.topics["depth"],
            "color_lag_ms": "no colour" if lag_ns is None else lag_ns // 1_000_000,
            "blind_share": f"{self._health.blind_share:.2f}",
            **{f"frames_{verdict}": count for verdict, count in dict(self._verdicts).items()},
        }

    def _deliver(self, stream: Stream, message: Any) -> None:
        for capture in self._assembler.add(stream, message):
            self.receive(capture)
