"""Write a simulated aisle recording as a rosbag2, with its true weights."""

import argparse
import csv
import math
from pathlib import Path

from pig_weight_ros.cli.terminal import between, progress_bar
from pig_weight_ros.errors import InputError

TRUTH_FILE = "true_weights.csv"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("out", type=Path, metavar="OUT", help=f"a new folder for the bag and {TRUTH_FILE}")
    add("--pigs", type=between(1, 500), default=4)
    add("--seed", type=between(0, 2**32), default=0)
    add(
        "--weights",
        type=between(20.0, 300.0),
        nargs=2,
        default=(60, 140),
        metavar=("MIN", "MAX"),
        help="kg",
    )
    add("--traffic", default="single_file", help="how the pigs come; see docs/simulator.md")
    add("--hazards", nargs="+", default=(), metavar="NAME", help="see docs/simulator.md")
    add("--camera", choices=("structured", "stereo", "tof"), default="structured")
    add("--height", type=between(1.5, 3.0), default=2.4, help="of the mount, in metres")
    add("--tilt", type=between(-30.0, 30.0), default=0.0, help="along the aisle, in degrees")
    add("--turn", type=between(-360.0, 360.0), default=0.0, help="about the vertical, in degrees")
    add("--fps", type=between(1.0, 90.0), default=15.0)
    add("--no-color", action="store_true", help="record depth alone")


def run(args: argparse.Namespace) -> int:
    import numpy as np

    from pig_weight_ros.camera.frame import NANOSECONDS
    from pig_weight_ros.cores import on_every_core
    from pig_weight_ros.recordings.bag_writer import write_bag
    from pig_weight_ros.sim.build import draw_build
    from pig_weight_ros.sim.hazards import HAZARDS
    from pig_weight_ros.sim.recording import START_NS, Recording, Shoot
    from pig_weight_ros.sim.scene import Mount
    from pig_weight_ros.sim.traffic import TRAFFIC

    for names, known in (([args.traffic], TRAFFIC), (args.hazards, HAZARDS)):
        if unknown := set(names) - set(known):
            raise InputError(f"'{unknown.pop()}' is unknown; choose from {', '.join(known)}")
    if args.out.exists():
        if not args.out.is_dir() or any(args.out.iterdir()):
            raise InputError(f"{args.out} exists already; name a new folder")
        args.out.rmdir()

    rng = np.random.default_rng((args.seed, 2))
    builds = [
        draw_build(rng, weight)
        for weight in rng.uniform(min(args.weights), max(args.weights), args.pigs)
    ]
    mount = Mount(args.height, turn_rad=math.radians(args.turn), tilt_rad=math.radians(args.tilt))
    shoot = Shoot(mount, args.camera, args.fps, not args.no_color, frozenset(args.hazards))
    recording = Recording(args.seed, builds, args.traffic, shoot)
    numbers = recording.numbers()
    with on_every_core(recording.frame, numbers) as frames, progress_bar() as progress:
        write_bag(args.out, progress.track(frames, len(numbers), description="frames"))

    with (args.out / TRUTH_FILE).open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["animal_id", "time", "weight_kg", "direction"])
        for pig, walker in enumerate(recording.walkers):
            time_s, weight = START_NS / NANOSECONDS + walker.nearest_s, walker.plan.build.weight_kg
            table.writerow(
                [
                    f"sim-{args.seed}-{pig}",
                    f"{time_s:.2f}",
                    f"{weight:.2f}",
                    recording.direction(pig),
                ]
            )
    print(
        f"wrote {args.pigs} simulated pigs in {recording.duration_s:.0f} s of frames to {args.out}"
    )
    return 0
