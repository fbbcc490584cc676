"""Triangle meshes, and the few solids that everything simulated is made of."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from pig_weight_ros.anatomy import Part
from pig_weight_ros.arrays import Array


@dataclass(frozen=True)
class Mesh:
    """`parts` labels each triangle; only pigs use anything but `Part.NONE`."""

    vertices: Array
    triangles: Array
    parts: Array

    def moved(self, offset: ArrayLike, yaw: float = 0, pitch: float = 0, roll: float = 0) -> Mesh:
        return replace(self, vertices=self.vertices @ turn(yaw, pitch, roll).T + np.asarray(offset))

    @property
    def volume_m3(self) -> float:
        """Of a closed mesh."""
        return abs(float(np.linalg.det(self.vertices[self.triangles]).sum())) / 6


def turn(yaw: float = 0, pitch: float = 0, roll: float = 0) -> Array:
    """The rotation that rolls about x, raises x by `pitch`, then turns about z."""
    return Rotation.from_euler("xyz", [roll, -pitch, yaw]).as_matrix()


def merge(meshes: Iterable[Mesh]) -> Mesh:
    meshes = list(meshes)
    starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes[:-1]])
    return Mesh(
        np.concatenate([mesh.vertices for mesh in meshes]),
        np.concatenate([m.triangles + start for m, start in zip(meshes, starts, strict=True)]),
        np.concatenate([mesh.parts for mesh in meshes]),
    )


def loft(rings: Array, parts: ArrayLike = Part.NONE) -> Mesh:
    """A closed skin over rings (count, points, 3). `parts` is one label, or one for each ring."""
    count, points, _ = rings.shape
    triangles = _loft_triangles(count, points)
    labels = np.broadcast_to(np.asarray(parts, np.uint8), count)
    return Mesh(rings.reshape(-1, 3), triangles, labels[triangles.min(axis=1) // points])


def tube(path: ArrayLike, radii: ArrayLike, part: Part = Part.NONE, sides: int = 8) -> Mesh:
    """A round pipe through the points of `path`."""
    centres = np.asarray(path, float)
    along = np.gradient(centres, axis=0)
    along /= np.linalg.norm(along, axis=1, keepdims=True) + 1e-12
    side = np.cross(along, np.eye(3)[np.abs(along).max(axis=0).argmin()])
    side /= np.linalg.norm(side, axis=1, keepdims=True) + 1e-12
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)[:, None]
    circles = np.cos(angles) * side[:, None] + np.sin(angles) * np.cross(along, side)[:, None]
    return loft(centres[:, None] + circles * np.reshape(radii, (-1, 1, 1)), part)


def box(low: ArrayLike, high: ArrayLike) -> Mesh:
    corners = np.array([[[x, 0, 0], [x, 1, 0], [x, 1, 1], [x, 0, 1]] for x in (0, 1)], bool)
    return loft(np.where(corners, np.asarray(high, float), np.asarray(low, float)))


def ellipsoid(radii: ArrayLike, part: Part = Part.NONE, detail: int = 12) -> Mesh:
    polar = np.linspace(0, np.pi, detail)[:, None]
    around = np.linspace(0, 2 * np.pi, 2 * detail, endpoint=False)
    x, y, z = np.broadcast_arrays(
        -np.cos(polar), np.sin(polar) * np.cos(around), np.sin(polar) * np.sin(around)
    )
    return loft(np.stack([x, y, z], axis=-1) * np.asarray(radii), part)


def repeated(mesh: Mesh, offsets: Array) -> Mesh:
    """One copy at each offset (n, 3)."""
    return merge(replace(mesh, vertices=mesh.vertices + offset) for offset in offsets)


@lru_cache(maxsize=64)
def _loft_triangles(count: int, points: int) -> Array:
    index = np.arange(count * points).reshape(count, points)
    following = np.roll(index, -1, axis=1)
    first, last = index[0], index[-1]
    faces = [
        (index[:-1], following[:-1], following[1:]),
        (index[:-1], following[1:], index[1:]),
        (np.full(points - 2, first[0]), first[2:], first[1:-1]),
        (np.full(points - 2, last[0]), last[1:-1], last[2:]),
    ]
    return np.concatenate([np.stack(face, axis=-1).reshape(-1, 3) for face in faces])
