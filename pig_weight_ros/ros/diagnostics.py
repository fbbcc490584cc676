"""One node's entry on /diagnostics: its rates, and each problem with its cure."""

import time
from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from pig_weight_ros.ros import topics

WARN, ERROR, STALE = DiagnosticStatus.WARN, DiagnosticStatus.ERROR, DiagnosticStatus.STALE
_SHOWN_S = 5.0  # how long a passing fault stays on show
_LOG_AGAIN_S = 60.0
_MAX_PROBLEMS = 8


@dataclass
class _Problem:
    level: bytes
    logged_s: float
    seen_s: float


class Diagnostics:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, topics.DIAGNOSTICS, 10)
        self._problems: dict[str, _Problem] = {}
        self._latencies_s: deque[float] = deque(maxlen=300)
        self._published_s, self._published_count = time.monotonic(), 0
        self.received = self.failed = 0

    def timed(self, latency_s: float) -> None:
        self._latencies_s.append(latency_s)

    def problem(self, level: bytes, text: str) -> None:
        """Show a fault for a few seconds. It is logged when it starts, and then once a minute."""
        now = time.monotonic()
        known = self._problems.get(text)
        if known and now - known.logged_s < _LOG_AGAIN_S:
            known.seen_s = now
        elif known or len(self._problems) < _MAX_PROBLEMS:
            self._problems[text] = _Problem(level, now, now)
            if level == ERROR:
                self._node.get_logger().error(text)
            else:
                self._node.get_logger().warning(text)

    def solved(self, text: str) -> None:
        self._problems.pop(text, None)

    def publish(self, state: str, values: dict[str, Any]) -> None:
        now = time.monotonic()
        self._problems = {
            t: p for t, p in list(self._problems.items()) if now - p.seen_s < _SHOWN_S
        }
        latencies = list(self._latencies_s) or [0.0]
        rate_hz = (self.received - self._published_count) / (now - self._published_s)
        values = {
            "received_hz": f"{rate_hz:.1f}",
            "received": self.received,
            "failed": self.failed,
            "latency_p95_ms": f"{1000 * np.quantile(latencies, 0.95):.1f}",
        } | values
        self._published_s, self._published_count = now, self.received
        problems = dict(self._problems)
        status = DiagnosticStatus(
            level=max(
                (problem.level for problem in problems.values()), default=DiagnosticStatus.OK
            ),
            name=self._node.get_fully_qualified_name(),
            hardware_id=self._node.get_namespace(),
            message=" | ".join(problems) or state,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
