"""The names of a pig's parts, keypoints and measures, shared by the simulator, the networks and the
stages."""

from enum import IntEnum


class Part(IntEnum):
    NONE = 0
    TRUNK = 1
    HEAD = 2
    TAIL = 3
    LEG = 4


class Keypoint(IntEnum):
    """The fusion paper's five landmarks, all on the top line."""

    HEAD = 0  # the forehead: the snout is out of sight when the head is down
    NECK = 1  # just behind the ears, where the trunk ends
    BACK = 2  # mid-trunk
    BUTTOCKS = 3
    TAIL = 4  # its root


# The point-cloud paper's six measures of a back, then ours.
PAPER_FEATURES = (
    "envelope_volume_m3",
    "envelope_area_m2",
    "projection_area_m2",
    "shoulder_width_m",
    "belly_width_m",
    "hip_width_m",
)
FEATURES = (*PAPER_FEATURES, "length_m", "height_m", "volume_m3")
NETWORK_RATIO = "network_ratio"  # beside them in a record: the weight network's factor on the prior
