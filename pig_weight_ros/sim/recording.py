"""A simulated recording: a batch of pigs in one aisle, under one camera, frame by frame."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pig_weight_ros.anatomy import Keypoint
from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.frame import NANOSECONDS, Frame
from pig_weight_ros.camera.intrinsics import Intrinsics
from pig_weight_ros.sim import barn
from pig_weight_ros.sim.build import Build
from pig_weight_ros.sim.color import paint_coat, photograph
from pig_weight_ros.sim.hazards import Hazards
from pig_weight_ros.sim.intruders import INTRUDERS
from pig_weight_ros.sim.mesh import Mesh
from pig_weight_ros.sim.motion import TICK_S, walk
from pig_weight_ros.sim.scene import Mount, Scene, look, look_again
from pig_weight_ros.sim.sensor import LENSES, Principle, Sensor
from pig_weight_ros.sim.stills import draw_slats
from pig_weight_ros.sim.traffic import TRAFFIC, Traffic

START_NS = 1_700_000_000 * NANOSECONDS
_SHUTTER_S = 1 / 60


@dataclass(frozen=True)
class Shoot:
    """How a recording is made."""

    mount: Mount = Mount()  # noqa: RUF009 (frozen)
    camera: Principle = "structured"
    fps: float = 15.0
    color: bool = False
    hazards: frozenset[str] = frozenset()
    lens: Intrinsics | None = None  # in place of the camera's usual one


class Recording:
    def __init__(
        self, seed: int, builds: list[Build], traffic: str | Traffic, shoot: Shoot
    ) -> None:
        """`traffic` names one of `TRAFFIC`, or gives the plans and the aisle's width."""
        rng = np.random.default_rng(seed)
        self.seed, self.shoot, self.lens = seed, shoot, shoot.lens or LENSES[shoot.camera]
        plans, width = TRAFFIC[traffic](rng, builds) if isinstance(traffic, str) else traffic
        corners = (
            self.lens.rays[:: self.lens.height - 1, :: self.lens.width - 1] @ shoot.mount.rotation.T
        )
        sight = np.abs(corners[..., 0] / corners[..., 2]).max() * (shoot.mount.height_m - 0.3)
        self._reach_m = min(sight, 3.2) + max(plan.build.trunk_length_m for plan in plans)
        self.walkers = walk(rng, plans, self._reach_m, width)
        self.duration_s = max(w.first_tick + len(w.path) for w in self.walkers) * TICK_S

        tallest = max(plan.build.height_m for plan in plans)
        edge = np.array([6, width / 2])
        things = [
            barn.ground(),
            *barn.side_walls(rng, -edge, edge, tallest + rng.uniform(0.05, 0.35)),
        ]
        if "rails" in shoot.hazards:
            spots = [
                np.array([x, 0, tallest + rng.uniform(0.15, 0.4)]) for x in rng.normal(0, 0.5, 2)
            ]
            things += [barn.overhead_bar(rng, spot, np.pi / 2) for spot in spots]
        self._barn = look(Scene([], things, draw_slats(rng)), shoot.mount, self.lens)
        self._sensor = Sensor.draw(rng, shoot.camera)
        self._hazards = Hazards(rng, shoot.hazards, self._barn, shoot.mount, self.lens)
        self._followers = [INTRUDERS[name](rng) for name in INTRUDERS if name in shoot.hazards]
        self._follow_after_s = (1.9 + tallest) / abs(plans[-1].speed_m_s)
        self.duration_s += len(self._followers) * self._follow_after_s

        self._coats = [paint_coat(rng, walker.body(0).mesh) for walker in self.walkers]
        self._paints = rng.uniform(70, 150, (32, 1)) + rng.normal(0, 10, (32, 3))
        self._light = 0.03 if "darkness" in shoot.hazards else rng.uniform(0.7, 1.15)

    def __len__(self) -> int:
        return int(self.duration_s * self.shoot.fps)

    def numbers(self) -> list[int]:
        """Of the frames that the camera does not drop."""
        return [n for n in range(len(self)) if not self._hazards.drops(n / self.shoot.fps)]

    def frames(self) -> Iterator[Frame]:
        return map(self.frame, self.numbers())

    def frame(self, number: int) -> Frame:
        """The same number always gives the same frame, and its depth is the same without colour."""
        rng, time_s = np.random.default_rng((self.seed, number)), number / self.shoot.fps
        near = [i for i, w in enumerate(self.walkers) if abs(w.state(time_s)[0]) < self._reach_m]
        meshes = [self.walkers[i].body(time_s).mesh for i in near] + self._followers_at(time_s)
        view, moving = look_again(self._barn, meshes, self.shoot.mount, self.lens)
        depth = self._hazards.spoil(rng, self._sensor.read(view, self.lens, rng), moving, time_s)
        color = None
        if self.shoot.color:
            albedo = self._paints.astype(np.float32)[(view.owner + 16 * moving) % len(self._paints)]
            for owner, walker in enumerate(near):
                pig = moving & (view.owner == owner)
                albedo[pig] = self._coats[walker][view.triangle[pig]]
            color = photograph(rng, view, albedo, self._light, self._smear_px(near, time_s), moving)
        return Frame(START_NS + round(time_s * NANOSECONDS), "simulated", depth, self.lens, color)

    def pig_at(self, stamp_ns: int, keypoints_px: ArrayLike) -> int | None:
        """The index of the pig that a record's keypoints lie on, if any."""
        time_s, back_px = (
            (stamp_ns - START_NS) / NANOSECONDS,
            np.asarray(keypoints_px)[Keypoint.BACK],
        )
        misses = []
        for walker in self.walkers:
            back = self.shoot.mount.to_camera(walker.body(time_s).keypoints_m[[Keypoint.BACK]])
            miss_m = (
                np.linalg.norm(self.lens.project(back) - back_px) * abs(back[0, 2]) / self.lens.fx
            )
            misses.append(miss_m / walker.plan.build.trunk_length_m)
        return int(np.argmin(misses)) if min(misses) < 0.45 else None

    def direction(self, pig: int) -> int:
        """As a record gives it: +1 towards the image's right or bottom."""
        x, y, _ = self.shoot.mount.floor.rotation @ self.shoot.mount.rotation[0]
        return self.walkers[pig].direction * int(np.sign(x if abs(x) >= abs(y) else -y))

    def _followers_at(self, time_s: float) -> list[Mesh]:
        """Whatever is no pig trails the last pig along its path."""
        meshes = []
        for place, mesh in enumerate(self._followers, 1):
            x, y, heading, _, _ = self.walkers[-1].state(
                max(0, time_s - place * self._follow_after_s)
            )
            if abs(x) < self._reach_m:
                meshes.append(mesh.moved((x, 0.3 * y, 0), heading))
        return meshes

    def _smear_px(self, near: list[int], time_s: float) -> Array:
        if not near:
            return np.zeros(2)
        ends = [(*self.walkers[near[0]].state(t)[:2], 0.6) for t in (time_s, time_s + _SHUTTER_S)]
        return np.diff(self.lens.project(self.shoot.mount.to_camera(np.array(ends))), axis=0)[0]
