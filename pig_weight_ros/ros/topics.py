"""The topics between the nodes, relative to the aisle's namespace, and their quality of service."""

from rclpy.qos import DurabilityPolicy, QoSProfile

FRAMES = "frames"
PIGS = "pigs"
BACKS = "backs"
WEIGHTS = "weights"
PROVISIONAL = "weights/provisional"
TAGS = "tags"
SCALE = "scale"
ALERTS = "alerts"
PROGRESS = "progress"  # each frame's header, once the last stage is through with it
END_OF_STREAM = "end_of_stream"
OVERLAY = "view/overlay"
BACK_CLOUD = "view/back"
MARKERS = "view/markers"
DIAGNOSTICS = "/diagnostics"

# Reliable: best effort loses most images. Each node empties this into its own inbox at once.
STREAM_QOS = QoSProfile(depth=30)
# A restarted recorder catches up from this history; an actuator subscribes volatile and does not.
WEIGHTS_QOS = QoSProfile(depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
