"""Counts and weighs simulated passages, by scene and by weight band. Every figure is simulated.

Seeds, barns and pigs are new to the networks, which are trained on stills alone.
"""

import argparse
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import partial

from common import print_table

import numpy as np

from pig_weight_ros.cores import on_every_core
from pig_weight_ros.models.folder import Model
from pig_weight_ros.pipeline import Pipeline
from pig_weight_ros.settings import Settings
from pig_weight_ros.sim.build import draw_build
from pig_weight_ros.sim.recording import Recording, Shoot
from pig_weight_ros.sim.scene import Mount
from pig_weight_ros.sim.sensor import LENSES, PRINCIPLES
from pig_weight_ros.sim.traffic import TRAFFIC

HERD = 100
# name: traffic, hazards, pigs in a recording
SCENES = {
    "single file": ("single_file", (), 5),
    "running": ("running", (), 5),
    "restless": ("restless", (), 4),
    "stopping": ("stopping", (), 1),
    "sitting, lying": ("resting", (), 1),
    "turning back": ("turning_back", (), 1),
    "worker, cart, bucket": ("single_file", ("worker", "cart", "bucket"), 3),
    "dog, cow": ("single_file", ("dog", "cow"), 2),
    "rails": ("single_file", ("rails",), 4),
    "dark band": ("single_file", ("dark_band",), 4),
    "several dark bands": ("single_file", ("bands",), 4),
    "flies, false patches": ("single_file", ("flies", "false_patches"), 4),
    "wet floor, darkness": ("single_file", ("wet_floor", "darkness"), 4),
    "dropped frames": ("single_file", ("dropped_frames",), 4),
    "nose to tail": ("nose_to_tail", (), 6),
    "side by side": ("side_by_side", ("worker",), 8),
    "opposite": ("opposite", (), 6),
    "mounting": ("mounting", (), 2),
}
CROWDS = ("nose to tail", "side by side", "opposite", "mounting")
CLEAN = ("solo", "single file", "running", "restless", "stopping")
BANDS = ((20, 50), (50, 100), (100, 160), (160, 301))


@dataclass(frozen=True)
class Job:
    scene: str
    seed: int
    pigs: tuple[int, ...]
    herd_seed: int


@dataclass(frozen=True)
class Outcome:
    """What became of one pig, or, with `pig` None, a record that belongs to no pig."""

    job: Job
    pig: int | None
    true_kg: float
    records: list[dict]
    direction: int = 0

    @property
    def weight_kg(self) -> float | None:
        return next((r["weight_kg"] for r in self.records if r["weight_kg"]), None)


def herd_build(herd_seed: int, pig: int):
    weight = 20 * 15 ** ((pig + 0.5) / HERD)
    return draw_build(np.random.default_rng((herd_seed, pig, 7)), weight, variety=1.3)


def record_of(job: Job) -> Recording:
    rng = np.random.default_rng((job.seed, 11))
    builds = [herd_build(job.herd_seed, pig) for pig in job.pigs]
    traffic, hazards, _ = SCENES.get(job.scene, ("single_file", (), 1))
    camera = PRINCIPLES[job.seed % 3]
    mount = Mount(
        rng.uniform(2.0, 3.0),
        turn_rad=rng.uniform(0, 2 * np.pi),
        tilt_rad=np.radians(rng.uniform(0, 15)),
        tilt_towards_rad=rng.uniform(0, 2 * np.pi),
    )
    # Hang the camera as the mounting guide says: high enough for the largest pig to fit the view.
    lens, largest = LENSES[camera], max(builds, key=lambda build: build.height_m)
    needed = largest.height_m + 1.7 * largest.trunk_length_m * lens.fy / lens.height
    if needed > 3.0:
        mount = replace(mount, turn_rad=np.pi * rng.integers(2) + rng.normal(0, 0.1))
    mount = replace(mount, height_m=float(np.clip(needed, mount.height_m, 3.0)))
    shoot = Shoot(mount, camera, 10, color="darkness" in hazards, hazards=frozenset(hazards))
    return Recording(job.seed, builds, TRAFFIC[traffic](rng, builds), shoot)


def run(job: Job, model: Model) -> list[Outcome]:
    recording = record_of(job)
    found = defaultdict(list)
    for record, _ in Pipeline(Settings(), model).run(recording.frames()):
        found[recording.pig_at(record.stamp_ns, record.keypoints_px)].append(record.as_dict())
    return [
        Outcome(job, pig, walker.plan.build.weight_kg, found[i], recording.direction(i))
        for i, (pig, walker) in enumerate(zip(job.pigs, recording.walkers, strict=True))
    ] + [Outcome(job, None, 0, [record]) for record in found[None]]


def plan(rounds: int, seed: int) -> list[Job]:
    rng = np.random.default_rng(seed)
    groups = []
    for _ in range(rounds):
        for scene, (_, _, count) in SCENES.items():
            # Pen mates: a spread of about 2 to 1 in weight.
            lightest = rng.integers(HERD - 24)
            groups.append((scene, tuple((lightest + rng.permutation(25)[:count]).tolist())))
    groups += [("solo", (pig,)) for pig in sorted({pig for _, pigs in groups for pig in pigs})]
    return [Job(scene, 10_000 * seed + i, pigs, seed) for i, (scene, pigs) in enumerate(groups)]


def row(outcomes: list[Outcome], solo: dict[int, float]) -> list[str]:
    pigs = [o for o in outcomes if o.pig is not None]
    weighed = [o for o in pigs if o.weight_kg]
    off = np.abs([o.weight_kg / solo[o.pig] - 1 for o in weighed if o.pig in solo])
    selection = np.mean([o.true_kg for o in weighed]) / np.mean([o.true_kg for o in pigs]) - 1
    counts = [
        len(pigs),
        sum(not o.records for o in pigs),
        sum(max(0, len(o.records) - 1) for o in pigs),
        len(outcomes) - len(pigs),
        sum(o.records[0]["direction"] != o.direction for o in pigs if o.records),
    ]
    return [
        *map(str, counts),
        f"{len(weighed) / len(pigs):.1%}",
        f"{selection:+.1%}",
        str((off > 0.05).sum()),
        f"{np.mean([abs(o.weight_kg / o.true_kg - 1) for o in weighed]):.1%}",
    ]


def report(outcomes: list[Outcome]) -> None:
    solo = {o.pig: o.weight_kg for o in outcomes if o.job.scene == "solo" and o.weight_kg}
    tests = [o for o in outcomes if o.job.scene != "solo"]
    groups = {scene: [o for o in tests if o.job.scene == scene] for scene in SCENES}
    groups |= {f"{a}-{min(b, 300)} kg": [o for o in tests if a <= o.true_kg < b] for a, b in BANDS}
    groups["all in single file"] = [o for o in tests if o.job.scene not in CROWDS]
    groups["all in crowds"] = [o for o in tests if o.job.scene in CROWDS]
    groups["all"] = tests
    columns = (
        "Pigs",
        "Missed",
        "Twice",
        "False",
        "Wrong way",
        "Weighed",
        "Mean shift",
        "Over 5% off",
        "MAPE",
    )
    rows = [(name, *row(group, solo)) for name, group in groups.items() if group]
    print_table(("Simulated", *columns), rows)

    wrong = {
        o.job
        for o in tests
        if o.pig is not None and o.records and o.records[0]["direction"] != o.direction
    }
    turns = [round(np.degrees(record_of(job).shoot.mount.turn_rad) % 90) for job in wrong]
    print("Camera turns, in degrees, of the recordings with a wrong direction:", turns)
    for name, scenes in (("clean scenes", CLEAN), ("all scenes", ("solo", *SCENES))):
        logs = defaultdict(list)
        for o in outcomes:
            if o.pig is not None and o.weight_kg and o.job.scene in scenes:
                logs[o.pig].append(np.log(o.weight_kg))
        squares = sum(np.var(values) * len(values) for values in logs.values())
        freedom = sum(len(values) - 1 for values in logs.values())
        print(f"Variation of one pig between passages, {name}: {np.sqrt(squares / freedom):.2%}")
    records = [(o.true_kg, r) for o in tests for r in o.records if o.pig is not None]
    inside = [r["low_kg"] <= kg <= r["high_kg"] for kg, r in records if r["weight_kg"]]
    print(f"True weight inside the 90% interval: {np.mean(inside):.1%}")
    print("Refusals:", dict(Counter(r["reason"] for _, r in records if r["reason"])))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=8, help="68 passages each")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--model", default="")
    args = parser.parse_args()
    jobs = plan(args.rounds, args.seed)
    with on_every_core(partial(run, model=Model.load(args.model)), jobs) as results:
        report([outcome for outcomes in results for outcome in outcomes])
