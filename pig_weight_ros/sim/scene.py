"""One instant in a barn, and what a perfect camera would see of it."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import open3d as o3d

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.floor import Floor
from pig_weight_ros.camera.intrinsics import Intrinsics
from pig_weight_ros.sim.body import Body
from pig_weight_ros.sim.mesh import Mesh, turn


@dataclass(frozen=True)
class Mount:
    """Where the camera hangs. With no turn and no tilt, the image's rows run along the aisle."""

    height_m: float = 2.4
    x_m: float = 0.0
    y_m: float = 0.0
    turn_rad: float = 0.0
    tilt_rad: float = 0.0
    tilt_towards_rad: float = 0.0

    @property
    def position(self) -> Array:
        return np.array([self.x_m, self.y_m, self.height_m])

    @cached_property
    def rotation(self) -> Array:
        """Turns camera-frame directions into the barn's."""
        tilt = turn(self.tilt_towards_rad, self.tilt_rad) @ turn(-self.tilt_towards_rad)
        return tilt @ turn(self.turn_rad, roll=np.pi)

    @property
    def floor(self) -> Floor:
        return Floor.from_normal(self.rotation[2], self.height_m)

    def to_camera(self, barn_points: Array) -> Array:
        return (barn_points - self.position) @ self.rotation


@dataclass(frozen=True)
class Slats:
    pitch_m: float
    gap_m: float
    pit_m: float  # how far down a gap reads; 0 for no reading
    across: bool


@dataclass(frozen=True)
class Scene:
    """The surface that the pigs stand on is z = 0."""

    pigs: list[Body] = field(default_factory=list)
    things: list[Mesh] = field(default_factory=list)
    slats: Slats | None = None


@dataclass(frozen=True)
class View:
    """For each ray: its depth (0 if it hits nothing) and what it hit."""

    depth_m: Array
    owner: Array  # index into pigs, then things; -1 for nothing
    triangle: Array
    facing: Array  # cosine between the ray and the surface's normal


def cast(meshes: list[Mesh], mount: Mount, rays: Array) -> View:
    """Cast camera-frame rays (..., 3) whose z is 1, so that the distance along each is depth."""
    caster = o3d.t.geometry.RaycastingScene(nthreads=1)
    for mesh in meshes:
        caster.add_triangles(
            o3d.core.Tensor(mesh.vertices.astype(np.float32)),
            o3d.core.Tensor(mesh.triangles.astype(np.uint32)),
        )
    rays = rays @ mount.rotation.T.astype(np.float32)
    origins_and_rays = np.empty((*rays.shape[:-1], 6), np.float32)
    origins_and_rays[..., :3], origins_and_rays[..., 3:] = mount.position, rays
    hits = caster.cast_rays(o3d.core.Tensor.from_numpy(origins_and_rays), nthreads=1)
    depth = hits["t_hit"].numpy()
    facing = np.einsum("...k,...k", hits["primitive_normals"].numpy(), rays)
    return View(
        np.where(np.isfinite(depth), depth, np.float32(0)),
        hits["geometry_ids"].numpy().astype(np.int32),
        hits["primitive_ids"].numpy().astype(np.int32),
        np.abs(facing) / np.sqrt(np.einsum("...k,...k", rays, rays)),
    )


def look(scene: Scene, mount: Mount, lens: Intrinsics) -> View:
    view = cast([pig.mesh for pig in scene.pigs] + scene.things, mount, lens.rays)
    if scene.slats:
        _cut_slats(view, scene.slats, mount, lens)
    return view


def look_again(
    barn: View, meshes: list[Mesh], mount: Mount, lens: Intrinsics
) -> tuple[View, Array]:
    """Add moving things to a view of the empty barn, casting only the rays that may hit them.

    Also returns the pixels that show them; there, `owner` is an index into `meshes`.
    """
    view = View(*(layer.copy() for layer in vars(barn).values()))
    moving = np.zeros(barn.depth_m.shape, bool)
    for owner, mesh in enumerate(meshes):
        points = mount.to_camera(mesh.vertices)
        pixels = points[:, :2] / np.maximum(points[:, 2:], 0.05) * (lens.fx, lens.fy) + (
            lens.cx,
            lens.cy,
        )
        corners = np.clip(
            [pixels.min(axis=0), pixels.max(axis=0) + 2], 0, (lens.width, lens.height)
        )
        (left, top), (right, bottom) = corners.astype(int)
        if left < right and top < bottom:
            box = np.s_[top:bottom, left:right]
            part = cast([mesh], mount, lens.rays[box])
            front = (part.depth_m > 0) & (
                (part.depth_m < view.depth_m[box]) | (view.depth_m[box] == 0)
            )
            part.owner[:] = owner
            for layer, patch in zip(vars(view).values(), vars(part).values(), strict=True):
                layer[box][front] = patch[front]
            moving[box] |= front
    return view, moving


def _cut_slats(view: View, slats: Slats, mount: Mount, lens: Intrinsics) -> None:
    x, y, z = (
        (lens.rays @ axis.astype(np.float32)) * view.depth_m + np.float32(offset)
        for axis, offset in zip(mount.rotation, mount.position, strict=True)
    )
    across, along = (x, y) if slats.across else (y, x)
    phase, run = across / slats.pitch_m, along / 0.55
    gap = (phase - np.floor(phase) < slats.gap_m / slats.pitch_m) & (run - np.floor(run) < 0.85)
    gap &= np.abs(z) < 0.002
    view.depth_m[gap] = view.depth_m[gap] + slats.pit_m if slats.pit_m else 0
    view.facing[gap] *= 0.4
