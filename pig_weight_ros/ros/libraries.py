"""Chooses who decodes and pairs: ROS's own libraries where they are installed, or else rosbags'."""

from typing import Any

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.decoding import Decoder, stamp_ns
from pig_weight_ros.camera.frame import NANOSECONDS
from pig_weight_ros.camera.pairing import QUEUE, SLOP_NS, Pairing


def choose_libraries() -> tuple[Decoder, Pairing, str]:
    """Also returns the choice in words, for the start-up log."""
    try:
        import message_filters
        from cv_bridge import CvBridge
        from sensor_msgs.msg import PointCloud2
        from sensor_msgs_py import point_cloud2

        bridge = CvBridge()
    except (ImportError, AttributeError, KeyError) as error:
        # cv_bridge raises the last two beside a NumPy or OpenCV newer than it was built for.
        return Decoder(), Pairing(), f"rosbags-image and the built-in pairing ({error!r})"

    def read_image(image: Any, encoding: str | None) -> Array:
        return bridge.imgmsg_to_cv2(image, encoding or "passthrough")

    def read_cloud(cloud: Any) -> Array:
        fields = {name: value for name, value in vars(cloud).items() if name != "data"}
        message = PointCloud2(**fields)
        message.data.frombytes(cloud.data)
        return point_cloud2.read_points(message, field_names=["x", "y", "z"])

    pairing = Pairing(lambda: _Synchronizer(message_filters))
    return Decoder(read_image, read_cloud), pairing, "cv_bridge, sensor_msgs_py and message_filters"


class _Synchronizer:
    """message_filters finds the pairs; `Pairing` still lets depth through when there is none."""

    def __init__(self, message_filters: Any) -> None:
        self._inputs = [message_filters.SimpleFilter(), message_filters.SimpleFilter()]
        self._colors: dict[int, Any] = {}
        self._filter = message_filters.ApproximateTimeSynchronizer(
            self._inputs, QUEUE, SLOP_NS / NANOSECONDS
        )
        self._filter.registerCallback(self._matched)

    def add(self, image: Any, is_color: bool) -> None:
        if stamp_ns(image) >= 0:  # it raises on a negative time
            self._inputs[is_color].signalMessage(image)

    def color_for(self, depth: Any) -> Any | None:
        return self._colors.pop(stamp_ns(depth), None)

    def _matched(self, depth: Any, color: Any) -> None:
        self._colors[stamp_ns(depth)] = color
        if len(self._colors) > QUEUE:
            del self._colors[next(iter(self._colors))]
