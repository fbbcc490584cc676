"""The names of a pig's parts and keypoints, shared by the simulator, the networks and the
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
