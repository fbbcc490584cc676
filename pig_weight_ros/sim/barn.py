"""What is built around the pigs: walls, gates, rails, bars and clutter. The aisle runs along x."""

import numpy as np

from pig_weight_ros.arrays import Array
from pig_weight_ros.sim.mesh import Mesh, box, ellipsoid, merge, repeated, tube


def ground(level_m: float = 0.0) -> Mesh:
    return box((-9, -9, level_m - 0.05), (9, 9, level_m))


def fence(rng: np.random.Generator, length: float, height: float, lean: float = 0.0) -> Mesh:
    """A panel, bars or rails along x, centred, with its inner face at y = 0 and its body at +y.

    `lean` is how far it leans outward for each metre of height; it pivots at flank height.
    """
    half, style = length / 2, rng.choice(["panel", "bars", "rails"], p=[0.45, 0.35, 0.2])
    radius, thickness = rng.uniform(0.006, 0.024), rng.uniform(0.02, 0.12)
    solid = height if style == "panel" else rng.choice([0.03, rng.uniform(0.1, 0.6) * height])
    pieces = [box((-half, 0, -0.2), (half, thickness, solid))]
    if style == "rails":
        levels = np.arange(solid + 0.1, height, rng.uniform(0.1, 0.3))
        pieces += [tube([(-half, radius, z), (half, radius, z)], radius) for z in levels]
    spacing = rng.uniform(0.06, 0.15) if style == "bars" else rng.uniform(0.5, 1.5)
    post = tube([(0, radius, 0), (0, radius, height)], radius, sides=6)
    pieces.append(repeated(post, np.outer(np.arange(-half, half, spacing), (1, 0, 0))))
    cap = rng.uniform(0.1, 0.25) if rng.random() < 0.3 else rng.uniform(0.03, 0.07)
    inward = rng.uniform(0, 0.4) * cap
    pieces.append(box((-half, -inward, height - 0.04), (half, cap - inward, height)))
    mesh = merge(pieces)
    mesh.vertices[:, 1] += lean * (mesh.vertices[:, 2] - 0.45)
    return mesh


def side_walls(rng: np.random.Generator, low: Array, high: Array, height: float) -> list[Mesh]:
    """Two fences along the sides of the rectangle from `low` to `high`."""
    length, middle = high[0] - low[0], (low[0] + high[0]) / 2
    lean = rng.choice([0, 0, rng.uniform(-0.05, 0.3)])
    return [
        fence(rng, length, height, lean).moved((middle, high[1], 0)),
        fence(rng, length, height, lean).moved((middle, low[1], 0), np.pi),
    ]


def gates(rng: np.random.Generator, low: Array, high: Array, height: float) -> list[Mesh]:
    """Close both ends of the rectangle, with gates that may lean, stand ajar or hold a trough."""
    width, middle = high[1] - low[1], (low[1] + high[1]) / 2
    meshes = []
    for x, yaw in ((high[0], -np.pi / 2), (low[0], np.pi / 2)):
        lean = rng.choice([0, rng.uniform(-0.15, 0.6)])
        gate = [fence(rng, width + 0.1, height * rng.uniform(0.7, 1.1), lean)]
        if rng.random() < 0.25:
            gate.append(box((-0.4 * width, -0.2, 0), (0.4 * width, 0, rng.uniform(0.1, 0.3))))
        meshes.append(merge(gate).moved((x, middle, 0), yaw + rng.choice([0, rng.normal(0, 0.25)])))
    return meshes


def overhead_bar(rng: np.random.Generator, centre: Array, yaw: float, length: float = 3) -> Mesh:
    half, size = length / 2, rng.uniform(0.008, 0.03)
    if rng.random() < 0.6:
        return tube([(-half, 0, 0), (half, 0, 0)], size).moved(centre, yaw)
    return box((-half, -size, 0), (half, size, 2 * size)).moved(centre, yaw)


def clutter(rng: np.random.Generator) -> Mesh:
    """One thing that stands about in a barn: a feeder, drum, heap, sack, hose, duct or lamp."""
    kind = rng.integers(7)
    size = rng.uniform((0.1, 0.08, 0.1), (0.7, 0.3, 1.0))
    if kind == 0:
        return box(size * (-1, -1, 0), size)
    if kind == 1:
        return tube([(0, 0, 0), (0, 0, size[2])], size[1] * np.array([0.8, 1]), sides=16)
    if kind == 2:
        return ellipsoid(size * (1, 1.6, 0.3))
    if kind == 3:
        return tube(np.cumsum(rng.normal(0, 0.2, (7, 3)), axis=0) + (0, 0, size[2]), 0.015)
    if kind == 4:
        return ellipsoid(np.full(3, 0.6 * size[1])).moved((0, 0, 0.4 + size[2]))
    if kind == 5:
        return tube(
            [(-2 * size[0], 0, size[2]), (2 * size[0], 0, size[2])], 0.6 * size[1], sides=16
        )
    return box(size * (-1, -1, 0), size * (1, 1, 0.1)).moved(
        (0, 0, size[2]), roll=rng.normal(0, 0.7)
    )
