"""Random single frames for training: every kind of barn, crowd, pose and camera, mixed freely."""

from dataclasses import dataclass

import numpy as np

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.frame import Frame
from pig_weight_ros.camera.intrinsics import Intrinsics
from pig_weight_ros.sim import barn
from pig_weight_ros.sim.body import Body, Stance, draw_pose, pose_body
from pig_weight_ros.sim.build import WEIGHT_RANGE_KG, draw_build
from pig_weight_ros.sim.intruders import INTRUDERS, cow, dog, worker
from pig_weight_ros.sim.mesh import Mesh, box, turn
from pig_weight_ros.sim.scene import Mount, Scene, Slats, View, look
from pig_weight_ros.sim.sensor import PRINCIPLES, Sensor, soil

_STANCES: tuple[Stance, ...] = ("standing", "sitting", "mounting", "lying", "on_side")
_STANCE_ODDS = (0.87, 0.03, 0.02, 0.05, 0.03)


@dataclass(frozen=True)
class Still:
    scene: Scene
    mount: Mount
    view: View
    frame: Frame
    decoys_m: list[Array]  # (2, 3) each: the rear and front of what might be taken for a pig


def draw_still(rng: np.random.Generator, empty: bool = False) -> Still:
    """One scene in ten has no pig in it; with `empty`, all."""
    layout = rng.choice(["crate", "aisle", "pen"], p=[0.28, 0.56, 0.16])
    count = 1 if layout == "crate" else int(rng.choice([1, 1, 2, 3, 4, 6]))
    pigs = _herd(rng, count, heading_sd={"crate": 0.06, "aisle": 0.2, "pen": 2.0}[layout])
    empty |= rng.random() < 0.1
    things, decoys = _surround(rng, pigs, layout, empty)
    tallest = max(pig.keypoints_m[:, 2].max() for pig in pigs)
    scene = Scene([] if empty else pigs, things, draw_slats(rng))

    height = rng.uniform(max(1.5, tallest + 0.75), 3.1)
    stray = (0.1 if layout == "crate" else 0.2) * height
    mount = Mount(
        height,
        x_m=rng.normal(0, stray),
        y_m=rng.normal(0, 0.45 * stray),
        turn_rad=rng.integers(4) * np.pi / 2 + rng.normal(0, rng.choice([0.05, 1.0])),
        tilt_rad=abs(rng.normal(0, 0.13)),
        tilt_towards_rad=rng.uniform(0, 2 * np.pi),
    )
    width, rows = (480, 368) if rng.random() < 0.8 else (320, 240)
    focal = width * rng.uniform(0.47, 0.95 if height > 2 else 0.7)
    lens = Intrinsics(width, rows, focal, focal, width / 2, rows / 2)
    view = look(scene, mount, lens)
    wear = float(rng.choice([0, 0.5, 1, 2], p=[0.07, 0.3, 0.43, 0.2]))
    depth = Sensor.draw(rng, PRINCIPLES[rng.integers(3)], wear).read(view, lens, rng)
    while rng.random() < 0.3:
        depth = soil(depth, rng)
    return Still(scene, mount, view, Frame(0, "simulated", depth, lens), decoys)


def draw_slats(rng: np.random.Generator) -> Slats | None:
    if rng.random() < 0.5:
        return None
    pit = rng.choice([0, rng.uniform(0.02, 0.1), rng.uniform(0.1, 0.6)])
    return Slats(rng.uniform(0.08, 0.14), rng.uniform(0.014, 0.024), pit, rng.random() < 0.5)


def draw_weight_kg(rng: np.random.Generator) -> float:
    return float(np.exp(rng.uniform(*np.log(WEIGHT_RANGE_KG))))


def clearance_m(discs: Array, others: Array) -> float:
    """The narrowest gap between two sets of discs (x, y, radius); negative where they overlap."""
    apart = np.linalg.norm(discs[:, None, :2] - others[:, :2], axis=-1)
    return float((apart - discs[:, 2:] - others[:, 2]).min())


def _herd(rng: np.random.Generator, count: int, heading_sd: float) -> list[Body]:
    """Each newcomer is pushed out from the group until it just touches, or a little farther."""
    typical_kg = draw_weight_kg(rng) if rng.random() < 0.6 else rng.uniform(60, 140)
    pigs: list[Body] = []
    for _ in range(count):
        weight = float(np.clip(typical_kg * np.exp(rng.normal(0, 0.25)), 15, 330))
        build = draw_build(rng, weight, variety=rng.choice([1, 1.6, 2.4]))
        stance = _STANCES[rng.choice(len(_STANCES), p=_STANCE_ODDS)]
        restless = rng.choice([0.5, 1, 2.5]) if heading_sd > 0.1 else rng.choice([0.4, 1])
        heading = rng.normal(0, heading_sd) + np.pi * (rng.random() < 0.2)
        pig = pose_body(build, draw_pose(rng, stance, restless)).placed(0, 0, heading)
        if pigs:
            others = np.concatenate([other.discs for other in pigs])
            bearing = rng.choice(
                [rng.uniform(0, 2 * np.pi), rng.normal(np.pi / 2 * rng.integers(4), 0.3)]
            )
            step = 0.015 * np.array([np.cos(bearing), np.sin(bearing), 0])
            gap = -0.15 if stance == "mounting" else rng.choice([-0.03, -0.01, rng.uniform(0, 0.4)])
            discs, steps = pig.discs, 10
            while (room := clearance_m(discs + steps * step, others)) < gap:
                steps += max(1, int((gap - room) / 0.015))
            pig = pig.placed(*(steps * step[:2]))
        pigs.append(pig)
    return pigs


def _surround(
    rng: np.random.Generator, pigs: list[Body], layout: str, empty: bool
) -> tuple[list[Mesh], list[Array]]:
    discs = np.concatenate([pig.discs for pig in pigs])
    skin = np.concatenate([pig.rings.reshape(-1, 3) for pig in pigs])
    low, high, back = skin.min(axis=0)[:2], skin.max(axis=0)[:2], skin[:, 2].max()
    room = {"crate": (0.5, 0.22), "aisle": (1.0, 0.6), "pen": (1.2, 1.2)}[layout]
    low, high = (
        edge + side * (rng.uniform(0, room) * (rng.random(2) < 0.65) - 0.012)
        for edge, side in ((low, -1), (high, 1))
    )
    wall = max(rng.uniform(0.55, 1.25), back * rng.uniform(0.85, 1.3))
    things = [barn.ground()]
    if layout != "aisle" or rng.random() < 0.15:
        things += barn.gates(rng, low, high, wall)
    if layout == "aisle":
        low[0], high[0] = -4, 4
    if layout == "crate" and rng.random() < 0.5:
        things[0] = barn.ground(-rng.uniform(0.02, 0.15))
        things.append(box((*low, -0.2), (*high, 0)))
    if rng.random() < 0.93:
        things += barn.side_walls(rng, low, high, wall)
    for _ in range(rng.choice([0, 0, 0, 1, 2, 4])):
        centre = np.array([*rng.normal(0, (0.7, 0.3)), back + rng.uniform(0.04, 0.7)])
        yaw = np.pi / 2 * (rng.random() < 0.7) + rng.normal(0, 0.1)
        things.append(barn.overhead_bar(rng, centre, yaw, rng.uniform(0.6, 3)))

    decoys = []
    makers = [barn.clutter] * 6 + [worker, worker, dog, cow, *INTRUDERS.values()]
    for _ in range(rng.integers(0, 8)):
        spot = np.array([*rng.normal(0, (1.0, 0.6)), 0])
        yaw = rng.choice([rng.uniform(0, 2 * np.pi), rng.normal(np.pi * rng.integers(2), 0.2)])
        thing = makers[rng.integers(len(makers))](rng)
        half = np.clip(0.28 * np.ptp(thing.vertices[:, 0]), 0.25, 0.8) * turn(yaw)[:, 0]
        thing = thing.moved(spot, yaw)
        points = np.vstack([thing.vertices[:: 1 + len(thing.vertices) // 60], spot]) * (1, 1, 0)
        if empty or clearance_m(points, discs) > 0.02:
            things.append(thing)
            decoys.append(np.array([spot - half, spot + half]))
    return things, decoys
