"""The trunk as a solid: a top line, and a domed cross-section that touches the lines of sight.

Depth is unreliable at a pig's edge, and an off-centre camera cannot see the far flank at all. So
widths come from the silhouette, which gives two tangents to each cross-section, and heights and
the dome's shape come from the points well inside it.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import polynomial

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.crop import Window
from pig_weight_ros.stages.silhouette import Slices

_KNOTS = 12
_INNER = 0.85  # of the half-width; farther out the flank is too steep to trust
_STATIONS = 200
_ROUNDED = 0.6  # pigs' domes measure 0.7-1.3, and a flat top 0
_BELLY_DEPTH = 2.0  # below the widest level, over the height above it


@dataclass(frozen=True)
class Trunk:
    """Profiles at even steps along the spine, from rump to neck. Heights are over the ground."""

    length_m: float
    half_widths_m: Array
    tops_m: Array
    dome: float  # a cross-section's height above its widest level, over its half-width
    points_m: Array  # (n, 3) straightened: along the spine from the rump, across it, and up
    spine_m: Array  # (steps, 2) in the floor frame


def fit_trunk(
    slices: Slices, points_m: Array, window: Window, ground_m: float, head_pitch_rad: float
) -> Trunk:
    """`points_m` are the cleaned trunk's, in the floor frame."""
    camera_m, heights = window.camera_height_m, points_m[:, 2]

    def sight(cells: Array) -> Array:
        """The slope of the line of sight through cells, along and across the crop."""
        return (cells - window.nadir) * window.cell_m / window.drop_m

    sights, spread = sight(slices.centres), slices.widths * window.cell_m / window.drop_m
    points = sight(window.to_cells(points_m)) * (camera_m - heights[:, None])
    aside = (sights * slices.normals).sum(axis=1)
    flanks, neck_top = np.full(len(spread), window.plane_height_m), np.median(heights)
    roundness = 1.0
    for _ in range(3):
        # An ellipse's shadow on the level of its centre is wider than it is, by these factors.
        # Where the camera sees under the flank, it is the deeper belly that casts the shadow.
        left, right = (
            np.hypot(1, roundness * np.where(outward > 0, outward, _BELLY_DEPTH * outward))
            for outward in (spread / 2 + aside, spread / 2 - aside)
        )
        half_widths = spread * (camera_m - flanks) / (left + right)
        centres = sights * (camera_m - flanks[:, None])
        centres += slices.normals * (half_widths * (right - left) / 2)[:, None]

        spine = _Spine(centres, half_widths)
        stations, offsets = spine.locate(centres)
        rump_sight = sight(slices.rump)
        rump = spine.locate(rump_sight[None] * (camera_m - flanks[0]))[0][0]
        rump += _rump_overshoot(half_widths, roundness, rump_sight[0])
        neck = spine.locate(sight(slices.neck)[None] * (camera_m - neck_top))[0][0]
        length = max(float(neck - rump), 0.1)

        along, across = spine.locate(points)
        across -= np.interp(along, stations, offsets)
        knots, dome = _fit_top(
            (along - rump) / length, across, heights, np.interp(along, stations, half_widths)
        )
        # Any rounded back counts as a circle here. The fitted dome grows with an error in the
        # width, and feeding it back would double that error.
        roundness = min(1.0, dome / _ROUNDED)
        tops = np.interp((stations - rump) / length, np.linspace(0, 1, _KNOTS), knots)
        body = (stations > rump + 0.1 * length) & (stations < neck)
        line = polynomial.polyfit(stations, tops - roundness * half_widths, 1, w=body + 1e-6)
        flanks, neck_top = polynomial.polyval(stations, line), knots[-1]

    reach, length = (
        length,
        length * (1 - _neck_stretch((knots[2] - knots[-1]) / length, head_pitch_rad)),
    )
    steps = (np.arange(_STATIONS) + 0.5) / _STATIONS
    # The rump's overshoot stretches the last slices; press them back onto the true end.
    stations += (rump - stations[0]) * np.clip(1 - (stations - stations[0]) / (0.15 * length), 0, 1)
    straight = np.c_[along - rump, across, heights - ground_m]
    x, y = (np.interp(rump + steps * length, stations, axis) for axis in centres.T)
    cos, sin = np.cos(window.heading_rad), np.sin(window.heading_rad)
    return Trunk(
        length,
        np.interp(rump + steps * length, stations, half_widths),
        np.interp(steps * length, np.linspace(0, reach, _KNOTS), knots) - ground_m,
        dome,
        straight[(along > rump) & (along < rump + length)],
        np.c_[cos * x - sin * y, sin * x + cos * y],
    )


class _Spine:
    """A parabola through the slices' centres."""

    def __init__(self, centres: Array, half_widths: Array) -> None:
        self._curve = polynomial.polyfit(centres[:, 0], centres[:, 1], 2, w=half_widths)
        self._x = np.linspace(centres[0, 0] - 0.3, centres[-1, 0] + 0.3, 64)
        steps = np.hypot(np.diff(self._x), np.diff(polynomial.polyval(self._x, self._curve)))
        self._arc = np.r_[0, np.cumsum(steps)]

    def locate(self, points: Array) -> tuple[Array, Array]:
        """Each point's distance along the curve and from it."""
        x, y = points.T
        c0, c1, c2 = self._curve
        slope, rise = c1 + 2 * c2 * x, y - c0 - x * (c1 + c2 * x)
        foot = x + rise * slope / (1 + slope**2)
        return np.interp(foot, self._x, self._arc), rise / np.hypot(1, slope)


def _neck_stretch(drop: float, head_pitch_rad: float) -> float:
    """The share of the top line's length that is only the outside of the neck's downward curve.

    It grows as the head goes down, and levels off as the neck turns vertical. The neck's drop below
    the hips (in lengths) and the forehead's pitch each estimate it; both curves are fitted to
    simulated pigs, each in several poses.
    """
    drop, pitch = np.clip((drop, head_pitch_rad), 0, (0.245, 1.39))
    return float(0.79 * drop - 1.6 * drop**2 + 0.122 * pitch - 0.044 * pitch**2) / 2


def _rump_overshoot(half_widths: Array, roundness: float, sight_slope: float) -> float:
    """How far a round rump's shadow reaches past the rump."""
    radius = float(half_widths[: len(half_widths) // 3].max())
    return radius * (float(np.hypot(1, roundness * sight_slope)) - 1)


def _fit_top(
    along: Array, across: Array, heights: Array, half_widths: Array
) -> tuple[Array, float]:
    """Fit height = top(along) - dome x sag(across) + roll x across.

    Returns top's knots and dome.
    """
    out = across / np.maximum(half_widths, 1e-3)
    inner = (np.abs(out) < _INNER) & (along > 0.05) & (along < 1)
    along, out, heights, half_widths = (v[inner] for v in (along, out, heights, half_widths))
    hats = np.maximum(0, 1 - np.abs(along[:, None] * (_KNOTS - 1) - np.arange(_KNOTS)))
    design = np.c_[hats, -half_widths * (1 - np.sqrt(1 - out**2)), half_widths * out]
    # Stiffness carries the top line across holes and rail shadows.
    stiffness = np.diff(np.eye(_KNOTS, _KNOTS + 2), 2, axis=0)
    penalty = stiffness.T @ stiffness + 1e-9 * np.eye(_KNOTS + 2)
    weights = np.ones(len(heights))
    for _ in range(3):
        weighted = design.T * weights
        fit = np.linalg.solve(weighted @ design + penalty, weighted @ heights)
        weights = 1 / (1 + ((heights - design @ fit) / 0.015) ** 2)
    return fit[:_KNOTS], float(np.clip(fit[_KNOTS], 0, 2))
