"""Joins each depth image to the colour image of the same moment, if there is one."""

from collections import deque
from collections.abc import Callable
from typing import Any, Protocol

from pig_weight_ros.camera.decoding import stamp_ns
from pig_weight_ros.camera.frame import NANOSECONDS

SLOP_NS = 16_000_000  # under half a frame at 30 Hz
QUEUE = 8
_WAITING = 3  # depth images held back for their colour
Pair = tuple[Any, Any | None]


class Matcher(Protocol):
    def add(self, image: Any, is_color: bool) -> None: ...

    def color_for(self, depth: Any) -> Any | None: ...


class NearestStamp:
    def __init__(self) -> None:
        self._colors: deque[Any] = deque(maxlen=QUEUE)

    def add(self, image: Any, is_color: bool) -> None:
        if is_color:
            self._colors.append(image)

    def color_for(self, depth: Any) -> Any | None:
        gaps = [abs(stamp_ns(color) - stamp_ns(depth)) for color in self._colors]
        return self._colors[gaps.index(min(gaps))] if gaps and min(gaps) < SLOP_NS else None


class Pairing:
    """Depth always comes out, in order: with colour when it has some, and alone otherwise."""

    def __init__(self, make_matcher: Callable[[], Matcher] = NearestStamp) -> None:
        self._make_matcher, self._matcher = make_matcher, make_matcher()
        self._depths: deque[Any] = deque()
        self._latest_ns: dict[bool, int] = {}
        self.unpaired = 0  # depth images in a row that found no colour

    @property
    def color_lag_ns(self) -> int | None:
        """How far the newest colour stamp is behind the newest depth stamp."""
        return self._latest_ns[False] - self._latest_ns[True] if len(self._latest_ns) == 2 else None

    def add(self, image: Any, is_color: bool) -> list[Pair]:
        pairs = []
        if stamp_ns(image) < self._latest_ns.get(is_color, 0):
            # A looping bag: last lap's images must not crowd out this lap's.
            pairs, self._matcher = self.flush(), self._make_matcher()
            self._latest_ns = {}
        self._latest_ns[is_color] = stamp_ns(image)
        self._matcher.add(image, is_color)
        if not is_color:
            self._depths.append(image)
        return pairs + self._release(_WAITING)

    def flush(self) -> list[Pair]:
        return self._release(0)

    def _release(self, may_wait: int) -> list[Pair]:
        pairs = []
        while self._depths:
            color = self._matcher.color_for(self._depths[0])
            lag = stamp_ns(self._depths[0]) - self._latest_ns.get(True, -NANOSECONDS)
            if color is None and 0 < lag < NANOSECONDS and len(self._depths) <= may_wait:
                break
            self.unpaired = self.unpaired + 1 if color is None else 0
            pairs.append((self._depths.popleft(), color))
        return pairs
