"""What five keypoints (5, 3) say about how a pig holds itself."""

import numpy as np

from pig_weight_ros.anatomy import Keypoint
from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.crop import trunk_length_m

# Standing pigs measure 0.55-0.85; a pig on its belly, about 0.4.
_MIN_HEIGHT_PER_LENGTH = 0.48
_MAX_HEIGHT_PER_LENGTH = 0.9
_MAX_RISE_PER_LENGTH = 0.2  # from the buttocks up to the neck


def joint_angles_deg(keypoints_m: Array) -> Array:
    """The turn at the neck, the back and the buttocks, seen from above. 0 is straight."""
    links = np.diff(keypoints_m[:, :2], axis=0)
    turns = np.diff(np.arctan2(links[:, 1], links[:, 0]))
    return np.degrees(np.abs((turns + np.pi) % (2 * np.pi) - np.pi))


def posture_score(keypoints_m: Array) -> float:
    """The fusion paper's equation 10: 100 is straight, and 66 allows about 30 degrees a joint."""
    angles = joint_angles_deg(keypoints_m)
    return float(np.mean(100 * (1 - np.minimum(angles, 180 - angles) / 90)))


def head_pitch_rad(keypoints_m: Array) -> float:
    """How steeply the line from the neck to the forehead points down."""
    x, y, z = keypoints_m[Keypoint.HEAD] - keypoints_m[Keypoint.NECK]
    return float(np.arctan2(-z, np.hypot(x, y)))


def is_bent(keypoints_m: Array, min_score: float) -> bool:
    """The score folds each angle to an acute one, so a hairpin would pass as straight."""
    return posture_score(keypoints_m) < min_score or bool(joint_angles_deg(keypoints_m).max() > 90)


def is_standing(keypoints_m: Array, ground_m: float = 0.0) -> bool:
    neck, back, buttocks = keypoints_m[Keypoint.NECK : Keypoint.TAIL, 2] - ground_m
    length = trunk_length_m(keypoints_m)
    return bool(
        min(back, buttocks) > _MIN_HEIGHT_PER_LENGTH * length
        and neck - buttocks < _MAX_RISE_PER_LENGTH * length
        and buttocks - back < 0.6 * _MAX_RISE_PER_LENGTH * length
    )


def is_leggy(keypoints_m: Array, ground_m: float = 0.0) -> bool:
    """A level back as high as it is long belongs to a dog or a calf."""
    neck, back, buttocks = keypoints_m[Keypoint.NECK : Keypoint.TAIL, 2] - ground_m
    return bool(
        min(back, buttocks) > _MAX_HEIGHT_PER_LENGTH * trunk_length_m(keypoints_m)
        and neck - buttocks < 0.3 * back
    )
