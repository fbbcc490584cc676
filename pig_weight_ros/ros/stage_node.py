"""What every node shares: its lifecycle, its inbox and worker, its watchdog and its diagnostics.

Subscriptions and timers run on the executor's thread and only fill the inbox. `process` and
`finish` run on the worker's, so a slow stage drops letters instead of stalling DDS.
"""

import threading
import time
import traceback
from collections.abc import Callable
from typing import Any, ClassVar

from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.publisher import Publisher

from pig_weight_ros.errors import InputError
from pig_weight_ros.models.folder import Model
from pig_weight_ros.ros import topics
from pig_weight_ros.ros.diagnostics import ERROR, STALE, WARN, Diagnostics
from pig_weight_ros.ros.inbox import Inbox, Letter
from pig_weight_ros.ros.parameters import declare_settings, read_settings
from pig_weight_ros.settings import Settings

_TICK_S = 0.1
_AWAIT_DOWNSTREAM_S = 8.0
PLAIN, USEFUL, PRECIOUS, ENDING = range(4)  # what a letter is worth when one must be dropped


class StageNode(LifecycleNode):
    NAME: ClassVar[str]
    GROUPS: ClassVar[tuple[str, ...]]  # of the settings
    NEXT: ClassVar[str] = ""  # the node that listens to `output`
    INPUT: ClassVar[tuple[Any, str] | None] = None  # the previous stage's message type and topic
    PATIENCE: ClassVar[float] = 1  # in silences; upstream's own end of stream should come first

    def __init__(self, **options: Any) -> None:
        super().__init__(self.NAME, **options)
        declare_settings(self, ("node", *self.GROUPS))
        self.settings = read_settings(self)
        self.diagnostics = Diagnostics(self)
        self.output: Publisher | None = None  # the next stage's input
        self.streaming = False
        self._next: StageNode | None = None  # if it is in this process
        self._fed_directly = False
        self._inbox = Inbox(1)
        self._worker: threading.Thread | None = None
        self._connected = False
        self._heard_s = self._activated_s = self._reported_s = time.monotonic()
        self._reported_drops = 0
        self.add_on_set_parameters_callback(self._check_parameters)
        # Steady, so that it also runs under use_sim_time when /clock has stopped.
        self.create_timer(_TICK_S, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def build(self, settings: Settings) -> None:
        """Make the stage."""
        raise NotImplementedError

    def connect(self) -> None:
        """Subscribe. `stop` undoes it."""
        assert self.INPUT
        if not self._fed_directly:
            self.listen(*self.INPUT, self.deliver)

    def deliver(self, message: Any) -> None:
        """Put one of the previous stage's messages in the inbox."""
        raise NotImplementedError

    def process(self, content: Any) -> None:
        raise NotImplementedError

    def use_model(self, model: Model) -> None:
        """Change to this model while running, or raise `InputError` and keep the old one."""
        raise NotImplementedError

    def finish(self) -> None:
        """The stream has ended: publish what is still open."""

    def status(self) -> dict[str, Any]:
        """Report lasting problems to `diagnostics`, and return the node's own values."""
        return {}

    def poll(self) -> None:
        """Called ten times a second while connected."""

    def silence_advice(self) -> str:
        topic = self.resolve_topic_name(self.INPUT[1]) if self.INPUT else "its input"
        return f"nothing arrives on {topic}; see the diagnostics of the node before this one"

    def find_next(self, nodes: list["StageNode"]) -> None:
        """A next stage in this process is handed its messages, which spares DDS the images."""
        for node in nodes:
            topic = node.INPUT and node.resolve_topic_name(node.INPUT[1])
            if self.output and topic == self.output.topic_name:
                self._next, node._fed_directly = node, True

    def send(self, message: Any) -> None:
        assert self.output
        if self._next and self._next._connected:
            self._next.deliver(message)
        if not self._next or self.output.get_subscription_count():
            self.output.publish(message)

    def listen(self, kind: Any, topic: str, callback: Callable[[Any], None]) -> Any:
        return self.create_subscription(kind, topic, callback, topics.STREAM_QOS)

    def receive(self, content: Any, value: int = PLAIN) -> None:
        self.streaming, self._heard_s = True, time.monotonic()
        self.diagnostics.received += 1
        self._inbox.put(Letter(content, value))

    def receive_report(self, message: Any, items: list[Any]) -> None:
        """Most reports only repeat the next one, and an open passage's crops come again."""
        ended = message.report.end_of_stream
        closed = {passage.passage_id for passage in message.report.passages if passage.closed}
        values = [PRECIOUS if item.sighting.passage_id in closed else USEFUL for item in items]
        self.receive(message, ENDING if ended else max(values, default=PLAIN))
        self.streaming = not ended

    def end_stream(self) -> None:
        self.streaming = False
        self._inbox.put(Letter(None, ENDING))

    def start(self) -> bool:
        """Configure and activate, unless that is left to a lifecycle manager."""
        steps = (
            (self.trigger_configure, self.trigger_activate) if self.settings.node.autostart else ()
        )
        return all(step() == TransitionCallbackReturn.SUCCESS for step in steps)

    def stop(self) -> None:
        """Work off the inbox, close the open passages, and see their messages delivered."""
        if self._worker is None:
            return
        self._connected = False
        for subscription in list(self.subscriptions):
            if subscription.topic_name != "/clock":
                self.destroy_subscription(subscription)
        if self.streaming:
            self.end_stream()
        self._inbox.close()
        self._worker.join()
        self._worker = None
        for publisher in self.publishers:
            if publisher.get_subscription_count():
                publisher.wait_for_all_acked(Duration(seconds=0.5))

    def on_configure(self, state: Any) -> TransitionCallbackReturn:
        try:
            self.settings = read_settings(self)
            self.build(self.settings)
        except InputError as error:
            self.get_logger().error(str(error))
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: Any) -> TransitionCallbackReturn:
        self._inbox, self._reported_drops = Inbox(self.settings.node.queue_frames), 0
        self._heard_s = self._activated_s = time.monotonic()
        self._worker = threading.Thread(target=self._work, name=self.NAME, daemon=True)
        self._worker.start()
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: Any) -> TransitionCallbackReturn:
        self.stop()
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_deactivate

    def _check_parameters(self, parameters: list[Any]) -> SetParametersResult:
        try:
            changed = read_settings(
                self, {parameter.name: parameter.value for parameter in parameters}
            )
            current = read_settings(self)
            if self._worker and changed != current:
                if changed.model_copy(update={"model": current.model}) != current:
                    raise InputError(
                        "an active node keeps its settings; deactivate and clean up, "
                        "set, then configure"
                    )
                self.use_model(Model.load(changed.model, changed.provider))
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _tick(self) -> None:
        now = time.monotonic()
        # Connecting last-stage-first means that a publisher who sees us loses no frames.
        overdue = now - self._activated_s > _AWAIT_DOWNSTREAM_S
        if self._worker and not self._connected and (overdue or self._next_listens()):
            self.connect()
            self._connected, self._heard_s = True, now
            self.get_logger().info("ready")
        silent = now - self._heard_s > self.PATIENCE * self.settings.node.silence_s
        if self._connected:
            self.poll()
            if silent and self.streaming:
                self.end_stream()
        if now - self._reported_s >= 1:
            self._reported_s = now
            self._report(silent)

    def _next_listens(self) -> bool:
        if self.output is None:
            return True
        if self._next:
            return self._next._connected
        listeners = self.get_subscriptions_info_by_topic(self.output.topic_name)
        matched = self.output.get_subscription_count() >= len(listeners)
        return matched and any(listener.node_name == self.NEXT for listener in listeners)

    def _report(self, silent: bool) -> None:
        if not self._connected:
            self.diagnostics.publish("starting" if self._worker else "inactive", {})
            return
        if silent:
            self.diagnostics.problem(STALE, self.silence_advice())
        else:
            self.diagnostics.solved(self.silence_advice())
        if self._inbox.dropped > self._reported_drops:
            self._reported_drops = self._inbox.dropped
            self.diagnostics.problem(
                WARN, "too slow, so frames are dropped; lower the frame rate or free a core"
            )
        self.diagnostics.publish("running", {"dropped": self._inbox.dropped} | self.status())

    def _work(self) -> None:
        while letter := self._inbox.take():
            try:
                if letter.content is None:
                    self.finish()
                else:
                    self.process(letter.content)
                    self.diagnostics.timed(time.monotonic() - letter.arrived_s)
            except Exception as error:  # a bad frame never kills a node
                self.diagnostics.failed += 1
                expected = isinstance(error, InputError)
                self.diagnostics.problem(
                    ERROR, str(error) if expected else traceback.format_exc(limit=-2)
                )
