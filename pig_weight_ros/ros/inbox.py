"""The bounded queue between a node's subscriptions and its worker thread."""

import threading
import time
from collections import deque
from dataclasses import dataclass, field
from typing import Any


@dataclass(eq=False)
class Letter:
    """`content` is None for the end of a stream. The least valued letter is dropped first."""

    content: Any
    value: int
    arrived_s: float = field(default_factory=time.monotonic)


class Inbox:
    def __init__(self, capacity: int) -> None:
        self.dropped = 0
        self._capacity = capacity
        self._letters: deque[Letter] = deque()
        self._changed = threading.Condition()
        self._closed = False

    def put(self, letter: Letter) -> None:
        with self._changed:
            self._letters.append(letter)
            if len(self._letters) > self._capacity:
                self._letters.remove(min(self._letters, key=lambda waiting: waiting.value))
                self.dropped += 1
            self._changed.notify()

    def take(self) -> Letter | None:
        """Wait for the oldest letter. None once the inbox is closed and empty."""
        with self._changed:
            self._changed.wait_for(lambda: self._letters or self._closed)
            return self._letters.popleft() if self._letters else None

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
