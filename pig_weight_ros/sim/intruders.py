"""What walks or rolls through an aisle and is no pig. Each stands at the origin, facing +x."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pig_weight_ros.sim.body import draw_pose, pose_body
from pig_weight_ros.sim.build import draw_build
from pig_weight_ros.sim.mesh import Mesh, box, ellipsoid, merge, tube, turn


def worker(rng: np.random.Generator) -> Mesh:
    """Upright or stooped, with a sorting board half of the time."""
    size, girth = rng.uniform(0.88, 1.1), rng.uniform(0.9, 1.3)
    stoop = rng.choice([rng.uniform(0, 0.35), rng.uniform(0.35, 1.5)], p=[0.6, 0.4])
    hip = np.array([0, 0, size * rng.choice([0.92, rng.uniform(0.45, 0.9)], p=[0.75, 0.25])])
    spine = turn(pitch=np.pi / 2 - stoop)[:, 0] * size
    torso = ellipsoid((0.38 * size, 0.19 * girth, 0.13 * girth))
    pieces = [
        torso.moved(hip + 0.25 * spine, pitch=np.pi / 2 - stoop),
        ellipsoid((0.1, 0.085, 0.11)).moved(hip + 0.72 * spine),
    ]
    step = rng.uniform(-0.3, 0.3)
    for side in (1, -1):
        shoulder = hip + 0.5 * spine + (0, 0.2 * side * girth, 0)
        hand = shoulder + (rng.uniform(0, 0.45), rng.normal(0, 0.08), -0.5)
        pieces.append(tube([shoulder, hand], [0.06, 0.04]))
        pieces.append(tube([hip + (0, 0.09 * side, 0), (side * step, 0.12 * side, 0)], [0.1, 0.06]))
    if rng.random() < 0.5:
        board = box((0, -0.38, 0.03), (0.025, 0.38, rng.uniform(0.75, 0.95)))
        pieces.append(board.moved((0.5, 0, 0), rng.normal(0, 0.3), rng.uniform(0, 0.25)))
    return merge(pieces)


def cart(rng: np.random.Generator) -> Mesh:
    """A bin on wheels, open or heaped with feed."""
    x, y, z = rng.uniform((0.35, 0.18, 0.45), (0.65, 0.32, 0.85))
    pieces = [
        box((-x, -y, 0.12), (x, y, z * rng.uniform(0.4, 1))),
        *(box((-x, side - 0.015, 0.12), (x, side + 0.015, z)) for side in (-y, y)),
        *(box((end - 0.015, -y, 0.12), (end + 0.015, y, z)) for end in (-x, x)),
        tube([(-x, -y, z), (-x - 0.25, -y, 0.95), (-x - 0.25, y, 0.95), (-x, y, z)], 0.015),
    ]
    if rng.random() < 0.5:
        pieces.append(ellipsoid((x, y, 0.2)).moved((0, 0, z - 0.08)))
    return merge(pieces)


def bucket(rng: np.random.Generator) -> Mesh:
    radius, height = rng.uniform(0.12, 0.28), rng.uniform(0.25, 0.9)
    path = [
        (0, 0, 0),
        (0, 0, height),
        (0, 0, height - 0.01),
        (0, 0, height * rng.uniform(0.1, 0.9)),
    ]
    return tube(path, radius * np.array([0.8, 1, 0.93, 0.85]), sides=16)


def dog(rng: np.random.Generator) -> Mesh:
    return _leggy_animal(rng, rng.uniform(0.5, 0.75), rng.uniform(0.65, 0.85), head_lift=0.7)


def cow(rng: np.random.Generator) -> Mesh:
    return _leggy_animal(rng, rng.uniform(0.95, 1.7), rng.uniform(0.9, 1.25), head_lift=0.1)


def _leggy_animal(rng: np.random.Generator, length: float, width: float, head_lift: float) -> Mesh:
    """A pig's body, raised on long legs and given a long, thin neck."""
    build = draw_build(rng, 100)
    build = build.scaled(length / build.trunk_length_m)
    rings = build.rings.copy()
    neck = np.clip((build.stations[:, None] - 0.85) / 0.2, 0, 1)
    rings[..., 0] += neck * length * rng.uniform(0.1, 0.25)
    rings[..., 1] *= width * (1 - 0.3 * neck)
    rings[..., 2] += length * rng.uniform(0.92, 1.05) - build.height_m
    build = replace(
        build, rings=rings, ear_size=0.55 * build.ear_size, tail_size=np.array([0.4 * length, 0.02])
    )
    pose = replace(draw_pose(rng), head_lift=head_lift + rng.normal(0, 0.3))
    return pose_body(build, pose).mesh


INTRUDERS: dict[str, Callable[[np.random.Generator], Mesh]] = {
    make.__name__: make for make in (worker, cart, bucket, dog, cow)
}
