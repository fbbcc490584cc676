"""Puts a build into a pose: a mesh with labelled parts, and its five keypoints."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.spatial.transform import Rotation

from pig_weight_ros.anatomy import Part
from pig_weight_ros.arrays import Array
from pig_weight_ros.sim.build import TOP, Build
from pig_weight_ros.sim.mesh import Mesh, ellipsoid, loft, merge, tube, turn

Stance = Literal["standing", "sitting", "mounting", "lying", "on_side"]
_KEYPOINT_STATIONS = (1.21, 1.0, 0.5, 0.17, 0.008)
_SIDES = (1, -1)


@dataclass(frozen=True)
class Pose:
    """Angles are radians; positive is to the animal's left, or up."""

    stance: Stance = "standing"
    bend: float = 0.0  # over the whole trunk
    head_turn: float = 0.0
    head_lift: float = -0.35
    arch: float = 0.0  # of the back, over the whole trunk
    crouch: float = 0.0  # how far the hind legs lower the rump, in trunk lengths
    roll: float = 0.0
    ear_flick: tuple[float, float] = (0.0, 0.0)
    tail_angles: tuple[float, float] = (0.0, 0.0)
    gait_phase: float = 0.0
    stride: float = 0.0  # how far a foot swings, in trunk lengths


@dataclass(frozen=True)
class Body:
    """A posed animal in the barn's frame."""

    mesh: Mesh
    keypoints_m: Array  # (5, 3)
    rings: Array  # the posed cross-sections

    def placed(self, x: float, y: float, heading: float = 0.0, z: float = 0.0) -> Body:
        rotation, offset = turn(heading).T, np.array([x, y, z])
        return Body(
            replace(self.mesh, vertices=self.mesh.vertices @ rotation + offset),
            self.keypoints_m @ rotation + offset,
            self.rings @ rotation + offset,
        )

    @property
    def discs(self) -> Array:
        """(n, 3): the x, y and radius of discs that cover the body from above."""
        left, right = self.rings[6::2, 0], self.rings[6::2, 2 * TOP]
        return np.c_[(left + right)[:, :2] / 2, np.linalg.norm(left - right, axis=1) / 2]


def draw_pose(rng: np.random.Generator, stance: Stance = "standing", restless: float = 1) -> Pose:
    bend = restless * rng.normal(0, 0.22)
    return Pose(
        stance,
        bend=float(np.clip(bend, -1.5, 1.5)),
        head_turn=float(np.clip(0.6 * bend + restless * rng.normal(0, 0.25), -1.1, 1.1)),
        head_lift=rng.uniform(-1.15, 0.25),
        arch=rng.normal(0, 0.06),
        crouch=rng.normal(0, 0.015),
        roll=rng.normal(0, 0.04),
        ear_flick=(rng.normal(0, 0.3), rng.normal(0, 0.3)),
        tail_angles=(rng.normal(0, 0.6), rng.uniform(-1.3, 0.9)),
        gait_phase=rng.uniform(0, 2 * np.pi),
        stride=rng.uniform(0, 0.2),
    )


def pose_body(build: Build, pose: Pose) -> Body:
    """The animal with mid-trunk over the origin, heading along +x."""
    rings, frames = _bend(build, pose)
    trunk = build.stations <= 1
    rings[..., :2] -= rings[build.index(0.5)].mean(axis=0)[:2]
    rings[..., 2] -= (
        pose.crouch * build.trunk_length_m * np.maximum(0, 1 - build.stations[:, None] / 0.8)
    )
    if pose.stance == "mounting":
        rings[..., 2] += build.ring(0.17)[:, 2].mean() - rings[build.index(0.17), :, 2].mean()
    elif pose.stance != "standing":
        rings[..., 2] -= rings[trunk, :, 2].min() + 0.03 * build.trunk_length_m
    rings[..., 2] = np.maximum(rings[..., 2], 0)
    skin = loft(rings, np.where(build.stations < 1 - 1e-6, Part.TRUNK, Part.HEAD))
    limbs = [*_ears(build, pose, rings, frames), *_legs(build, pose, rings, frames)]
    mesh = merge([skin, *limbs, _tail(build, pose, rings, frames)])
    return Body(mesh, rings[[build.index(s) for s in _KEYPOINT_STATIONS], TOP], rings)


def _bend(build: Build, pose: Pose) -> tuple[Array, Array]:
    """Carry each ring along a bent axis. Returns the rings and each one's rotation."""
    stations = build.stations
    in_neck = np.clip((stations - 0.82) / 0.33, 0, 1)
    in_neck = in_neck**2 * (3 - 2 * in_neck)
    yaw = pose.bend * (np.clip(stations, 0.1, 0.95) - 0.5) / 0.85 + pose.head_turn * in_neck
    rearing = {"sitting": 0.5, "mounting": 0.45}.get(pose.stance, 0.0)
    resting = pose.stance in ("lying", "on_side")
    lift = max(pose.head_lift, -0.15) if resting else pose.head_lift - 0.6 * rearing
    # A pig that lowers its head also sinks between its shoulders.
    stoop = 0.17 * min(lift, 0) * np.clip((stations - 0.25) / 0.4, 0, 1)
    arch = pose.arch * np.where((stations > 0.15) & (stations < 0.85), (0.5 - stations) / 0.7, 0)
    pitch = rearing + arch + stoop + 0.85 * lift * in_neck
    roll = pose.roll + (np.copysign(1.4, pose.roll) if pose.stance == "on_side" else 0)
    angles = np.c_[np.full_like(yaw, roll), -pitch, yaw]
    frames = Rotation.from_euler("xyz", angles).as_matrix()

    x = build.rings[:, 0, 0]
    axis_height = build.ring(0.9)[:, 2].mean()
    axis = np.cumsum(frames[:, :, 0] * np.diff(x, prepend=0)[:, None], axis=0)
    axis[:, 2] += axis_height
    offsets = (build.rings - (0, 0, axis_height)) * (0, 1.14 if pose.stance == "lying" else 1, 1)
    return axis[:, None] + np.einsum("rij,rpj->rpi", frames, offsets), frames


def _ears(build: Build, pose: Pose, rings: Array, frames: Array) -> list[Mesh]:
    index = build.index(1.09)
    length, width = build.ear_size
    leaf = ellipsoid((length / 2, width / 2, 0.05 * length), Part.HEAD, detail=8).vertices
    along = leaf[:, 0] / length + 0.5
    leaf[:, 1] *= 1.25 - 0.6 * along
    leaf[:, 2] -= 3 * leaf[:, 1] ** 2 + 0.2 * length * along**2 * np.cos(build.ear_angles[1]) ** 2
    leaf[:, 0] += 0.4 * length
    ears = []
    for side, flick in zip(_SIDES, pose.ear_flick, strict=True):
        outward, raised = build.ear_angles + np.array([flick, 0.5 * flick - 0.35 * pose.head_lift])
        rotation = frames[index] @ turn(side * outward, raised, side * 0.4 * pose.head_lift)
        vertices = leaf @ rotation.T + rings[index, TOP - 5 * side]
        ears.append(replace(ellipsoid((1, 1, 1), Part.HEAD, detail=8), vertices=vertices))
    return ears


def _legs(build: Build, pose: Pose, rings: Array, frames: Array) -> list[Mesh]:
    legs = []
    length = build.ring(0.8)[:, 2].mean()
    for station, lag in ((0.13, 0.0), (0.8, np.pi)):
        index = build.index(station)
        ring, (forward, _, up) = rings[index], frames[index].T
        for side in _SIDES:
            joint = 0.5 * (ring.mean(axis=0) + ring[TOP - TOP * side]) - 0.1 * length * up
            swing = pose.stride * build.trunk_length_m * side * np.sin(pose.gait_phase + lag)
            if pose.stance == "on_side":
                foot = joint - length * up + swing * forward
            else:
                folded = joint[2] < 0.6 * length
                foot = joint + forward * (0.6 * length if folded else swing)
                foot[2] = max(0, joint[2] - 1.3 * length)
            knee = (joint + foot) / 2 - (0 if lag else 0.1 * length) * forward
            legs.append(
                tube([joint, knee, foot], build.leg_radius * np.array([1.4, 0.9, 0.6]), Part.LEG)
            )
    return legs


def _tail(build: Build, pose: Pose, rings: Array, frames: Array) -> Mesh:
    length, radius = build.tail_size
    sweep, lift = pose.tail_angles
    steps = [frames[0] @ turn(np.pi + sweep * t, lift * t)[:, 0] for t in np.linspace(0.2, 2, 6)]
    root = rings[2, TOP] - (0, 0, radius)
    path = root + np.cumsum([np.zeros(3), *steps], axis=0) * (length + 0.02) / 6
    return tube(path, radius * np.linspace(1.3, 0.55, 7), Part.TAIL)
