"""Simulated scenes: 640x480 at 2.4 m unless a test says otherwise."""

import json
from dataclasses import replace
from functools import cache

import numpy as np

from pig_weight_ros.camera.calibration import to_file
from pig_weight_ros.camera.frame import Frame
from pig_weight_ros.models.folder import Model
from pig_weight_ros.pipeline import Pipeline
from pig_weight_ros.settings import Settings
from pig_weight_ros.sim import barn
from pig_weight_ros.sim.body import Pose, pose_body
from pig_weight_ros.sim.build import draw_build
from pig_weight_ros.sim.recording import START_NS, Recording, Shoot
from pig_weight_ros.sim.scene import Mount, Scene, look
from pig_weight_ros.sim.sensor import LENSES, Sensor

LENS = LENSES["structured"]
MOUNT = Mount(2.4, tilt_rad=0.05)
model = cache(Model.load)


def build(weight_kg=100, seed=0):
    return draw_build(np.random.default_rng(seed), weight_kg)


def pig(weight_kg=100, x=0.0, y=0.0, heading=0.0, z=0.0, seed=0, **pose):
    return pose_body(build(weight_kg, seed), Pose(**pose)).placed(x, y, heading, z)


def view_of(pigs, things=(), mount=MOUNT, lens=LENS, slats=None, ground=0.0):
    return look(Scene(list(pigs), [barn.ground(ground), *things], slats), mount, lens)


def still(pigs, things=(), mount=MOUNT, lens=LENS, wear=0.5, **scene):
    rng = np.random.default_rng(1)
    view = view_of(pigs, things, mount, lens, **scene)
    return Frame(START_NS, "test", Sensor.draw(rng, "structured", wear).read(view, lens, rng), lens)


def weigh(frames, **settings):
    values = {name.replace("__", "."): value for name, value in settings.items()}
    return [record for record, _ in Pipeline(Settings.from_values(values), model()).run(frames)]


def weights(frames, **settings):
    return [record.weight_kg for record in weigh(frames, **settings)]


@cache
def baseline():
    """One finishing pig under the camera, and its weight."""
    frame = still([pig()])
    return frame, weights([frame])[0]


def recording(traffic="single_file", kilograms=(70, 110), seed=3, hazards=(), **shoot):
    builds = [build(weight, seed + i) for i, weight in enumerate(kilograms)]
    return Recording(
        seed, builds, traffic, Shoot(**{"fps": 10, "hazards": frozenset(hazards)} | shoot)
    )


@cache
def walk():
    """Two pigs in single file, with colour."""
    return tuple(recording(color=True).frames())


@cache
def walk_weights():
    return weights(walk())


def later(frames, seconds):
    return [replace(frame, stamp_ns=frame.stamp_ns + int(seconds * 1e9)) for frame in frames]


def repeated(frame, count, fps=15):
    return [later([frame], number / fps)[0] for number in range(count)]


def write_calibration(path, lens=LENS):
    to_file(path, lens)
    return path


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]
