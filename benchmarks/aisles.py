"""The simulated recordings that the speed benchmarks replay."""

from dataclasses import replace
from itertools import chain

import numpy as np
from support import messages

from pig_weight_ros.camera.intrinsics import Intrinsics
from pig_weight_ros.cores import on_every_core
from pig_weight_ros.sim.build import draw_build
from pig_weight_ros.sim.motion import Plan
from pig_weight_ros.sim.recording import START_NS, Recording, Shoot
from pig_weight_ros.sim.scene import Mount

SEED = 5


def builds(count):
    rng = np.random.default_rng(SEED)
    return [draw_build(rng, weight) for weight in rng.uniform(70, 130, count)]


def aisle(traffic="single_file", pigs=6, camera="structured", height_m=2.4, **shoot):
    shoot = Shoot(Mount(height_m, turn_rad=0.05, tilt_rad=0.05), camera, **{"fps": 30} | shoot)
    return Recording(SEED, builds(pigs), traffic, shoot)


def together(count):
    """Pigs that cross the view at once, in ranks of three."""
    plans = [
        Plan(build, 1.0, lane_m=0.5 * (i % 3 - 1), behind_m=1.6 * (i // 3))
        for i, build in enumerate(builds(count))
    ]
    return aisle((plans, 1.7), count, "stereo", 2.8)


def wide_lens(width, height):
    """A D435's field of view."""
    return Intrinsics(width, height, width / 2, width / 2, (width - 1) / 2, (height - 1) / 2)


def rendered(recording, numbers=None):
    with on_every_core(recording.frame, numbers or recording.numbers()) as frames:
        return list(frames)


def with_pigs(recording):
    """Only the frames that have a pig near the middle of the view."""
    numbers = [
        number
        for number in recording.numbers()
        if any(abs(w.state(number / recording.shoot.fps)[0]) < 1.5 for w in recording.walkers)
    ]
    return rendered(recording, numbers)


def empty(count, **options):
    """Its pig is too far away to come into view."""
    recording = aisle(([Plan(builds(1)[0], 1.0, behind_m=5.0)], 1.0), 1, **options)
    views = rendered(recording, range(47))
    return [replace(views[n % 47], stamp_ns=START_NS + n * 33_333_333) for n in range(count)]


def write_compressed_bag(path, frames, coding):
    """As image_transport records a camera: `compressedDepth`, and JPEG colour."""

    def encode(frame):
        depth = messages.compressed_depth(frame.depth_mm, coding, stamp_ns=frame.stamp_ns)
        return bytes(depth.data), depth.format, messages.encoded(frame.color_bgr, ".jpg")

    def recorded(encoded):
        for frame, (depth, name, color) in zip(frames, encoded, strict=True):
            yield "/depth/camera_info", messages.info(frame.intrinsics)
            yield "/color/image/compressed", messages.compressed("jpeg", color, frame.stamp_ns)
            yield "/depth/image/compressedDepth", messages.compressed(name, depth, frame.stamp_ns)

    with on_every_core(encode, frames) as encoded:
        messages.write_bag(path, recorded(encoded))


def write_cloud_bag(path, frames):
    clouds = (messages.cloud(messages.points_of(frame), frame.stamp_ns) for frame in frames)
    info = ("/depth/camera_info", messages.info(frames[0].intrinsics))
    messages.write_bag(path, chain([info], (("/depth/points", cloud) for cloud in clouds)))
