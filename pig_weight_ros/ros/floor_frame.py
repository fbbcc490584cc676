"""Puts the floor into TF, as a child of the camera's optical frame."""

import numpy as np
from geometry_msgs.msg import Quaternion, TransformStamped, Vector3
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from scipy.spatial.transform import Rotation

from pig_weight_ros.camera.floor import Floor


class FloorFrame:
    def __init__(self, node: Node) -> None:
        self.name = f"{node.get_namespace()}/floor".strip("/")
        self._sent: tuple[str, Floor] | None = None
        try:
            from tf2_msgs.msg import TFMessage
        except ImportError:
            node.get_logger().info("tf2_msgs is not installed, so the floor is not published in TF")
            self._publisher = None
        else:
            latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            self._publisher = node.create_publisher(TFMessage, "/tf_static", latched)

    def update(self, camera_frame: str, floor: Floor) -> None:
        if self._publisher is None or not camera_frame or self._sent == (camera_frame, floor):
            return
        self._sent = (camera_frame, floor)
        link = TransformStamped(child_frame_id=self.name)
        link.header.frame_id = camera_frame
        x, y, z = floor.to_camera(np.zeros(3)).tolist()
        link.transform.translation = Vector3(x=x, y=y, z=z)
        x, y, z, w = Rotation.from_matrix(floor.rotation.T).as_quat().tolist()
        link.transform.rotation = Quaternion(x=x, y=y, z=z, w=w)
        self._publisher.publish(self._publisher.msg_type(transforms=[link]))
