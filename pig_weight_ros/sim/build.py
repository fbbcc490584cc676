"""A pig's build: its proportions at rest, and the mass that follows from them.

Typical sizes and their spread come from 601 tape-measured pigs (xiehb-evolution/hybrid-effects)
and from overhead depth images of pigs in a crate (Zhang et al. 2023). Sizes below are those of a
100 kg pig; `station` runs along the body from 0 at the rump to 1 at the neck.
"""

from __future__ import annotations

import copy
from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import PchipInterpolator

from pig_weight_ros.arrays import Array
from pig_weight_ros.sim.mesh import loft

WEIGHT_RANGE_KG = (20.0, 300.0)
DENSITY_KG_M3 = 1030.0
# What no overhead camera sees. Belly depth moves mass by 2%, so together they make 3%.
BELLY_DEPTH_SD = 0.0235
DENSITY_SD = 0.015
GUT_FILL_SD = 0.0166

# station, width, top line, bottom line; the head's stations are stretched by its own length
_PROFILE = np.array([
    [0.00, 0.298, 0.670, 0.365],
    [0.17, 0.301, 0.696, 0.325],  # hip
    [0.37, 0.268, 0.708, 0.325],  # waist
    [0.52, 0.290, 0.702, 0.288],  # belly
    [0.66, 0.287, 0.688, 0.298],  # chest
    [0.80, 0.308, 0.672, 0.297],  # shoulder
    [0.92, 0.260, 0.650, 0.312],
    [1.01, 0.200, 0.627, 0.325],  # neck
    [1.10, 0.190, 0.603, 0.332],  # poll
    [1.21, 0.140, 0.540, 0.352],
    [1.31, 0.090, 0.470, 0.366],
    [1.38, 0.082, 0.450, 0.373],  # snout
])  # fmt: skip
_TRUNK_M = 0.985
_BARREL = np.array([-1.2, -0.7, 0.9, 1.1, 0.5, -0.5, -0.5, 0, 0, 0, 0, 0])
_SIZE_SD = np.array([0.052, 0.050, 0.050])  # length, height and width, at a given weight
_SIZE_CORRELATION = np.array([[1, 0.29, -0.6], [0.29, 1, -0.42], [-0.6, -0.42, 1]])
STATIONS = np.concatenate(
    [0.17 * (1 - np.cos(np.linspace(0.12, np.pi / 2, 10))), np.linspace(0.2, 1, 25)]
)
_HEAD_STATIONS = np.linspace(1.03, 1.38, 13)
_AROUND = np.linspace(0, 2 * np.pi, 40, endpoint=False)
TOP = 10  # the index of each ring's highest point


@dataclass(frozen=True)
class Build:
    """A standing animal along +x with its rump at x = 0. Lengths are metres."""

    rings: Array  # (ring, point, 3): cross-sections from rump to snout
    stations: Array
    ear_size: Array  # length and width
    ear_angles: Array  # out from straight ahead, and up from level
    tail_size: Array  # length and radius
    leg_radius: float
    density_kg_m3: float  # gut fill included
    hidden_ratio: float = 1.0  # its mass over that of a twin with average belly, density and gut

    @property
    def trunk_length_m(self) -> float:
        return float(self.ring(1)[0, 0])

    @property
    def height_m(self) -> float:
        return float(self.rings[..., 2].max())

    @property
    def weight_kg(self) -> float:
        leg_length = self.ring(0.8)[:, 2].min()
        legs = 4 * np.pi * (0.75 * self.leg_radius) ** 2 * leg_length
        return float((loft(self.rings).volume_m3 + legs) * self.density_kg_m3)

    def ring(self, station: float) -> Array:
        return self.rings[self.index(station)]

    def index(self, station: float) -> int:
        return int(np.abs(self.stations - station).argmin())

    def scaled(self, factor: float) -> Build:
        return replace(
            self,
            rings=self.rings * factor,
            ear_size=self.ear_size * factor,
            tail_size=self.tail_size * factor,
            leg_radius=self.leg_radius * factor,
        )


def draw_build(rng: np.random.Generator, weight_kg: float, variety: float = 1.0) -> Build:
    """A random pig of this weight. `variety` above 1 goes beyond the measured spread."""
    hidden = rng.standard_normal(3)
    twin = draw_shape(copy.deepcopy(rng), weight_kg, variety, np.zeros(3))
    build = draw_shape(rng, weight_kg, variety, hidden)
    build = replace(build, hidden_ratio=build.weight_kg / twin.weight_kg)
    return build.scaled((weight_kg / build.weight_kg) ** (1 / 3))


def draw_shape(rng: np.random.Generator, class_kg: float, variety: float, hidden: Array) -> Build:
    """The proportions of a pig in this weight class, at the size of a 100 kg one.

    `hidden` holds standard scores for belly depth, density and gut fill.
    """

    def vary(sd: float, count: int | None = None) -> Array:
        return np.exp(variety * sd * np.clip(rng.standard_normal(count), -2.5, 2.5))

    age = np.log(class_kg / 100)
    scores = np.linalg.cholesky(_SIZE_CORRELATION) @ np.clip(rng.standard_normal(3), -2.5, 2.5)
    # Older pigs are a little lower for their size, and rounder in the belly.
    length, height, width = np.exp(
        min(variety, 1.7) * _SIZE_SD * scores + age * np.array([0.01, -0.03, 0.01])
    )
    knots, widths, tops, bottoms = _PROFILE.T.copy()
    barrel = variety * 0.045 * rng.standard_normal() + 0.03 * abs(age) + 0.02 * (variety - 1)
    # Head and legs are mostly bone: they follow the frame, not the fat that makes a pig wide.
    frame = np.sqrt(length * height)
    widths *= np.interp(knots, (0.8, 1.2), (width, frame))
    widths *= np.exp(barrel * _BARREL) * vary(0.022, len(knots))
    widths[7:] *= vary(0.06)
    knots[1:7] += min(variety, 2) * rng.uniform(-0.02, 0.02, 6)

    arch = np.interp(knots, [0, 0.2, 0.45, 0.8, 1], [-1, -0.2, 1, -0.2, -0.8]) * np.log(vary(0.012))
    depths = (tops - bottoms) * height**0.52 * width**0.48
    tops = tops * height + arch
    depths[8:] *= vary(0.06)
    bottoms = tops - depths * np.exp(BELLY_DEPTH_SD * hidden[0])

    stations = np.concatenate([STATIONS, _HEAD_STATIONS])
    half_width, top, bottom = PchipInterpolator(knots, np.c_[widths / 2, tops, bottoms])(stations).T
    dome = np.minimum(half_width * 1.12 * vary(0.07), 0.55 * (top - bottom))
    flank = top - dome
    bluntness = 2.2 * vary(0.06)
    tapered = variety > 2 and rng.random() < 0.25
    rump_length = rng.uniform(0.2, 0.45) if tapered else 0.165 * vary(0.08)
    rump = (1 - (1 - np.minimum(stations / rump_length, 1)) ** bluntness) ** (1 / bluntness)
    squareness = 2 / (2.2 * vary(0.06))
    across = np.sign(np.cos(_AROUND)) * np.abs(np.cos(_AROUND)) ** squareness
    upward = np.sign(np.sin(_AROUND)) * np.abs(np.sin(_AROUND)) ** squareness
    # The tail sits high, so the rump closes more from below than from above.
    above = np.outer(dome * rump**0.8, np.maximum(upward, 0))
    below = np.outer((flank - bottom) * rump, np.minimum(upward, 0))
    x = np.where(stations > 1, 1 + (stations - 1) * vary(0.09), stations) * length * _TRUNK_M
    rings = np.stack(
        np.broadcast_arrays(
            x[:, None], np.outer(half_width * rump, across), flank[:, None] + above + below
        ),
        axis=-1,
    )
    density = DENSITY_KG_M3 * (width / frame) ** -0.15  # fat is lighter than muscle
    earless = variety > 2 and rng.random() < 0.2
    return Build(
        rings,
        stations,
        ear_size=np.array([0.19, 0.125]) * vary(0.13) * vary(0.08, 2) * (0.3 if earless else 1),
        ear_angles=np.array([rng.uniform(0.3, 1.6), rng.uniform(-0.6, 1.0)]),
        tail_size=np.array([rng.uniform(0.02, 0.24), rng.uniform(0.011, 0.024)]),
        leg_radius=0.046 * frame,
        density_kg_m3=density * np.exp(DENSITY_SD * hidden[1] + GUT_FILL_SD * hidden[2]),
    )
