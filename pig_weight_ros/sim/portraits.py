"""A few frames of one pig as it passes under the camera, in a barn of its own."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pig_weight_ros.camera.frame import Frame
from pig_weight_ros.sim import barn
from pig_weight_ros.sim.body import draw_pose, pose_body
from pig_weight_ros.sim.build import Build
from pig_weight_ros.sim.color import paint_coat, photograph
from pig_weight_ros.sim.scene import Mount, Scene, look, look_again
from pig_weight_ros.sim.sensor import LENSES, PRINCIPLES, Sensor
from pig_weight_ros.sim.stills import draw_slats

_STEP_M, _STEP_NS = 0.13, 130_000_000


def portraits(rng: np.random.Generator, build: Build, count: int, color: bool) -> Iterator[Frame]:
    mount = Mount(
        max(rng.uniform(1.8, 3.0), 2.8 * build.height_m),
        turn_rad=rng.normal(0, 0.2),
        tilt_rad=rng.uniform(0, 0.15),
        tilt_towards_rad=rng.uniform(0, 2 * np.pi),
    )
    camera = PRINCIPLES[rng.integers(len(PRINCIPLES))]
    lens, sensor, pose = LENSES[camera], Sensor.draw(rng, camera), draw_pose(rng, restless=0.6)
    start, lane = rng.normal(0, (0.12, 0.15)) - (_STEP_M * (count - 1) / 2, 0)
    edge = np.array([3, abs(lane) + build.trunk_length_m * rng.uniform(0.3, 0.8)])
    walls = barn.side_walls(rng, -edge, edge, build.height_m + rng.uniform(0.05, 0.35))
    empty = look(Scene([], [barn.ground(), *walls], draw_slats(rng)), mount, lens)
    coat, light = paint_coat(rng, pose_body(build, pose).mesh), rng.uniform(0.3, 1.15)
    for number in range(count):
        stride = replace(
            pose,
            gait_phase=pose.gait_phase + number,
            crouch=rng.normal(0, 0.015),
            head_lift=pose.head_lift + rng.normal(0, 0.05),
        )
        mesh = pose_body(build, stride).placed(start + number * _STEP_M, lane).mesh
        view, moving = look_again(empty, [mesh], mount, lens)
        depth, picture = sensor.read(view, lens, rng), None
        if color:
            albedo = np.full((*moving.shape, 3), 100, np.float32)
            albedo[moving] = coat[view.triangle[moving]]
            picture = photograph(rng, view, albedo, light, np.array([rng.uniform(0, 6), 0]), moving)
        yield Frame(number * _STEP_NS, "simulated", depth, lens, picture)
