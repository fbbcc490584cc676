"""An executor that spends its time on messages."""

import time
from contextlib import suppress
from typing import Any

from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.subscription import Subscription

_ROUND_S = 0.1


class StreamExecutor(SingleThreadedExecutor):
    """Waits on subscriptions alone, and turns to timers and services ten times a second.

    rclpy rebuilds its wait set in Python for each message, and a lifecycle node has a dozen
    services: waiting on them all costs more than weighing does.
    """

    _everything = True

    def can_execute(self, entity: Any) -> bool:
        wanted = self._everything or isinstance(entity, Subscription)
        return wanted and bool(super().can_execute(entity))

    def spin_round(self) -> None:
        self._everything, until_s = True, time.monotonic() + _ROUND_S
        with suppress(TimeoutException):
            while True:
                task, _, _ = self.wait_for_ready_callbacks(timeout_sec=0)
                task()
                task.result()  # raises what the callback raised
        self._everything = False
        while time.monotonic() < until_s:
            self.spin_once(_ROUND_S)
