"""Moves pigs along the aisle: each follows its plan, and those that meet push each other aside."""

from dataclasses import dataclass, field, replace

import numpy as np

from pig_weight_ros.arrays import Array
from pig_weight_ros.sim.body import Body, Pose, Stance, draw_pose, pose_body
from pig_weight_ros.sim.build import Build

TICK_S = 1 / 30
_SQUEEZE_M = 0.01  # flanks that touch give a little
_STAGE_M = 25.0  # a pig farther from the view is not moved, so time grows only with the herd
_TURN_RAD_S = 1.3


@dataclass(frozen=True)
class Plan:
    """What one pig means to do. A negative speed walks towards -x."""

    build: Build
    speed_m_s: float
    lane_m: float = 0.0
    behind_m: float = 0.0  # how far outside the view it starts
    stop_at_m: float = 0.0
    stop_s: float = 0.0
    stop_stance: Stance = "standing"
    turns_back: bool = False
    mounts: int | None = None  # the pig whose back it rides until the middle of the view
    restless: float = 0.6


@dataclass
class Walker:
    """A pig's path, one row a tick: x, y, heading, bend and the distance walked."""

    plan: Plan
    rest: Pose
    rhythm: Array  # (3, 2): the angular speed and phase of its sway, head turn and head lift
    path: list[Array] = field(default_factory=list)
    stances: list[Stance] = field(default_factory=list)
    first_tick: int = 0
    stopped_s: float = 0.0
    turned_rad: float = 0.0

    @property
    def direction(self) -> int:
        return 0 if self.plan.turns_back else int(np.sign(self.plan.speed_m_s))

    @property
    def nearest_s(self) -> float:
        """When it is nearest to the middle of the aisle's length."""
        return float((self.first_tick + np.abs(np.array(self.path)[:, 0]).argmin()) * TICK_S)

    def state(self, time_s: float) -> Array:
        tick, part = divmod(self._tick(time_s), 1)
        return (1 - part) * self.path[int(tick)] + part * self.path[int(tick) + 1]

    def waves(self, time_s: float) -> Array:
        return np.sin(self.rhythm[:, 0] * time_s + self.rhythm[:, 1])

    def body(self, time_s: float) -> Body:
        x, y, heading, bend, walked = self.state(time_s)
        _, turn, lift = self.waves(time_s)
        phase = 2 * np.pi * walked / (0.8 * self.plan.build.trunk_length_m)
        pose = replace(
            self.rest,
            stance=self.stances[int(self._tick(time_s))],
            bend=bend,
            head_turn=0.6 * bend + 0.3 * self.plan.restless * turn,
            head_lift=float(np.clip(self.rest.head_lift + 0.3 * lift, -1.15, 0.25)),
            gait_phase=phase,
            crouch=0.012 * np.sin(2 * phase),
            stride=0.15,
        )
        return pose_body(self.plan.build, pose).placed(x, y, heading)

    def _tick(self, time_s: float) -> float:
        return min(max(0, time_s / TICK_S - self.first_tick), len(self.path) - 1.001)


def walk(
    rng: np.random.Generator, plans: list[Plan], reach_m: float, width_m: float
) -> list[Walker]:
    """Run the plans until every pig is more than `reach_m` past the middle."""
    walkers = [
        Walker(plan, draw_pose(rng), rng.uniform((1, 0), (3, 2 * np.pi), (3, 2))) for plan in plans
    ]
    discs = [pose_body(plan.build, Pose(head_lift=-0.1)).discs for plan in plans]
    states = np.zeros((len(plans), 5))
    for walker, state in zip(walkers, states, strict=True):
        plan, pace_m = walker.plan, abs(walker.plan.speed_m_s) * TICK_S
        walker.first_tick = int(max(0, plan.behind_m - _STAGE_M) / pace_m)
        away_m = reach_m + plan.behind_m - walker.first_tick * pace_m
        state[:3] = -np.sign(plan.speed_m_s) * away_m, plan.lane_m, np.pi * (plan.speed_m_s < 0)
    first_ticks = np.array([walker.first_tick for walker in walkers])
    longest_s = max(p.stop_s + 3 * (2 * reach_m + p.behind_m) / abs(p.speed_m_s) for p in plans)
    for tick in range(int((longest_s + 10) / TICK_S)):
        past_m = states[:, 0] * np.cos(states[:, 2]) - reach_m
        if tick and (past_m > 0).all():
            break
        moving = np.flatnonzero((first_ticks <= tick) & (past_m < _STAGE_M)).tolist()
        for i in moving:
            _step(walkers[i], states[i], tick * TICK_S, states)
        _push_apart(
            [i for i in moving if walkers[i].stances[-1] != "mounting"], discs, states, width_m
        )
        for i in moving:
            walkers[i].path.append(states[i].copy())
    return walkers


def _step(walker: Walker, state: Array, time_s: float, states: Array) -> None:
    plan = walker.plan
    sign, speed = np.sign(plan.speed_m_s), abs(plan.speed_m_s)
    stance: Stance = "standing"
    bend = 0.3 * plan.restless * walker.waves(time_s)[0]
    arrived = sign * (state[0] - plan.stop_at_m) >= 0 or walker.turned_rad > 0
    if arrived and walker.stopped_s < plan.stop_s:
        walker.stopped_s += TICK_S
        speed, stance = 0, plan.stop_stance
    elif arrived and plan.turns_back and walker.turned_rad < np.pi:
        walker.turned_rad = min(np.pi, walker.turned_rad + _TURN_RAD_S * TICK_S)
        speed, bend = (
            0.1,
            1.3 * np.sin(walker.turned_rad) ** 0.5 if walker.turned_rad < np.pi else 0,
        )
    if plan.mounts is not None and sign * state[0] < plan.stop_at_m:
        stance = "mounting"
        state[:2] = states[plan.mounts, :2] - (sign * 0.8 * plan.build.trunk_length_m, 0)

    onward = np.pi * (sign < 0) + walker.turned_rad
    steer = np.clip(0.6 * (plan.lane_m - state[1]), -0.15, 0.15) * np.cos(onward)
    state[2] = onward + steer + 0.2 * bend * (walker.turned_rad in (0, np.pi))
    state[:2] += speed * TICK_S * np.array([np.cos(state[2]), np.sin(state[2])])
    state[3] += 0.3 * (bend - state[3])
    state[4] += speed * TICK_S
    walker.stances.append(stance)


def _push_apart(upright: list[int], discs: list[Array], states: Array, width_m: float) -> None:
    def placed(i: int) -> Array:
        return states[i, :2] + np.outer(
            discs[i][:, 0], (np.cos(states[i, 2]), np.sin(states[i, 2]))
        )

    near = [
        (i, j) for i in upright for j in upright if i < j and abs(states[i, 0] - states[j, 0]) < 2.2
    ]
    for _ in range(3 if near else 1):
        for i, j in near:
            apart = placed(i)[:, None] - placed(j)
            distance = np.linalg.norm(apart, axis=-1)
            overlap = discs[i][:, 2:] + discs[j][:, 2] - _SQUEEZE_M - distance
            worst = np.unravel_index(overlap.argmax(), overlap.shape)
            push = min(max(overlap[worst], 0), 0.03) / 2 * apart[worst] / (distance[worst] + 1e-9)
            states[i, :2] += push
            states[j, :2] -= push
        for i in upright:
            y, radii = placed(i)[:, 1], discs[i][:, 2]
            states[i, 1] -= max(0, (y + radii).max() - width_m / 2) + min(
                0, (y - radii).min() + width_m / 2
            )
