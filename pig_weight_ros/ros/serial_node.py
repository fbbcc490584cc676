"""What the readers of serial devices share: a port that may come and go, cut into frames."""

import math
import re
import termios
import threading
from typing import Any, ClassVar

import serial

from pig_weight_ros.errors import InputError
from pig_weight_ros.ros.diagnostics import ERROR, WARN
from pig_weight_ros.ros.stage_node import StageNode
from pig_weight_ros.settings import Settings

_LONGEST_FRAME = 256
_RETRY_S = 0.5


class SerialNode(StageNode):
    GROUPS = ("serial",)
    PATIENCE = math.inf
    SEPARATORS: ClassVar[bytes] = rb"[\r\n\x02\x03]"

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._reader: threading.Thread | None = None
        self._stopping = threading.Event()
        self._fault = ""

    def on_frame(self, stamp_ns: int, frame: bytes) -> bool:
        """Returns whether the frame was understood."""
        raise NotImplementedError

    def build(self, settings: Settings) -> None:
        if not settings.serial.port:
            raise InputError("no device is named; give one, as in -p serial.port:=/dev/ttyUSB0")

    def connect(self) -> None:
        self._stopping.clear()
        self._reader = threading.Thread(target=self._keep_reading, daemon=True)
        self._reader.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._reader:
            self._reader.join()
        super().stop()

    def status(self) -> dict[str, Any]:
        if self._fault:
            self.diagnostics.problem(ERROR, self._fault)
        return {}

    def _keep_reading(self) -> None:
        line = self.settings.serial
        bits, parity = int(line.framing[0]), line.framing[1]
        while not self._stopping.is_set():
            try:
                with serial.Serial(line.port, line.baud, bits, parity, timeout=0.2) as port:
                    self._fault = ""
                    self.get_logger().info(f"reading {line.port}")
                    self._read(port)
            except (OSError, termios.error) as error:
                self._fault = f"{line.port}: {error}; check the cable, and the group dialout"
                self._stopping.wait(_RETRY_S)

    def _read(self, port: serial.Serial) -> None:
        rest = b""
        while not self._stopping.is_set():
            *frames, rest = re.split(self.SEPARATORS, rest + port.read(port.in_waiting or 1))
            if len(rest) > _LONGEST_FRAME:
                frames, rest = [*frames, b"?"], b""
            for frame in filter(None, frames):
                self.diagnostics.received += 1
                if not self.on_frame(self.get_clock().now().nanoseconds, frame):
                    self.diagnostics.failed += 1
                    self.diagnostics.problem(
                        WARN, "a frame was not understood; check serial.baud and serial.framing"
                    )
