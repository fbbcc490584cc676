"""The ways in which a batch of pigs comes through an aisle."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pig_weight_ros.sim.body import Stance
from pig_weight_ros.sim.build import Build
from pig_weight_ros.sim.motion import Plan

Rng = np.random.Generator
Traffic = tuple[list[Plan], float]  # the plans, and the aisle's width in metres


def single_file(rng: Rng, builds: list[Build]) -> Traffic:
    return _file(rng, builds, rng.uniform(0.7, 1.3), gap_m=(0.5, 2.0))


def nose_to_tail(rng: Rng, builds: list[Build]) -> Traffic:
    return _file(rng, builds, rng.uniform(0.6, 1.1), gap_m=(-0.03, 0.05), wander=False)


def running(rng: Rng, builds: list[Build]) -> Traffic:
    return _file(rng, builds, 3.0, gap_m=(0.5, 3.0))


def restless(rng: Rng, builds: list[Build]) -> Traffic:
    """Bending from side to side, with swinging heads."""
    plans, width = single_file(rng, builds)
    return [replace(plan, restless=2.5) for plan in plans], width + 0.3


def side_by_side(rng: Rng, builds: list[Build]) -> Traffic:
    """A jostling group, two or three abreast."""
    abreast, speed = int(rng.integers(2, 4)), rng.uniform(0.6, 1.2)
    widest, longest = _widest_m(builds), max(map(_length_m, builds))
    plans = [
        Plan(
            build,
            speed * rng.uniform(0.92, 1.08),
            lane_m=(i % abreast - (abreast - 1) / 2) * 0.8 * widest,
            behind_m=(i // abreast + rng.uniform(0, 0.3)) * 1.15 * longest,
        )
        for i, build in enumerate(builds)
    ]
    return plans, abreast * widest + rng.uniform(0.05, 0.3)


def opposite(rng: Rng, builds: list[Build]) -> Traffic:
    """Two files that brush past each other."""
    lane = _widest_m(builds) * rng.uniform(0.5, 0.7)
    files = [single_file(rng, builds[start::2] or builds)[0] for start in (0, 1)]
    signs = [(-1) ** i for i in range(len(builds))]
    plans = [files[i % 2][i // 2] for i in range(len(builds))]
    return [
        replace(plan, speed_m_s=sign * plan.speed_m_s, lane_m=sign * lane)
        for plan, sign in zip(plans, signs, strict=True)
    ], 4 * lane + 0.2


def mounting(rng: Rng, builds: list[Build]) -> Traffic:
    """Every second pig rides the one ahead, for part of the view or all of it."""
    plans, width = _file(rng, builds, rng.uniform(0.5, 0.9), gap_m=(1.0, 1.5), wander=False)
    for i in range(1, len(plans), 2):
        plans[i] = replace(plans[i], mounts=i - 1, stop_at_m=rng.uniform(-1.5, 1.5))
    return plans, width


def stopping(rng: Rng, builds: list[Build]) -> Traffic:
    return _one_at_a_time(rng, builds, ("standing",))


def resting(rng: Rng, builds: list[Build]) -> Traffic:
    """Each pig sits or lies down in view, then walks on."""
    return _one_at_a_time(rng, builds, ("sitting", "lying", "on_side"))


def turning_back(rng: Rng, builds: list[Build]) -> Traffic:
    plans, _ = _one_at_a_time(rng, builds, ("standing",), longest_stop_s=1.2)
    return [replace(plan, turns_back=True) for plan in plans], 1.1 * max(map(_length_m, builds))


def _file(
    rng: Rng, builds: list[Build], speed: float, gap_m: tuple[float, float], wander: bool = True
) -> Traffic:
    slack = rng.uniform(0.2, 0.7) if wander else 0.15
    plans: list[Plan] = []
    behind = 0.0
    for build in builds:
        behind += 0.63 * _length_m(build) * bool(plans)
        plans.append(Plan(build, speed, rng.uniform(-0.4, 0.4) * slack, behind))
        behind += 0.37 * _length_m(build) + rng.uniform(*gap_m)
    return plans, _widest_m(builds) + slack


def _one_at_a_time(
    rng: Rng, builds: list[Build], stances: tuple[Stance, ...], longest_stop_s: float = 5
) -> Traffic:
    plans, width = _file(rng, builds, 1.0, gap_m=(8.0, 8.5))
    return [
        replace(
            plan,
            stop_at_m=rng.uniform(-0.5, 0.5),
            stop_s=rng.uniform(0.4, 1) * longest_stop_s,
            stop_stance=stances[rng.integers(len(stances))],
        )
        for plan in plans
    ], width


def _length_m(build: Build) -> float:
    return float(build.rings[-1, 0, 0])


def _widest_m(builds: list[Build]) -> float:
    return max(float(np.ptp(build.rings[..., 1])) for build in builds)


TRAFFIC: dict[str, Callable[[Rng, list[Build]], Traffic]] = {
    kind.__name__: kind
    for kind in (
        single_file,
        nose_to_tail,
        running,
        restless,
        side_by_side,
        opposite,
        mounting,
        stopping,
        resting,
        turning_back,
    )
}
