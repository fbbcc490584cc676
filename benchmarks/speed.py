"""Frames a second on one core, on simulated frames, beside the point-cloud paper's filters."""

import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from pig_weight_ros.threads import use_one_thread

use_one_thread()
os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

from dataclasses import replace

import numpy as np
import open3d as o3d
from common import print_table

from pig_weight_ros.models.folder import Model
from pig_weight_ros.pipeline import Pipeline
from pig_weight_ros.recordings.bag_writer import write_bag
from pig_weight_ros.settings import Settings
from pig_weight_ros.sim.build import draw_build
from pig_weight_ros.sim.recording import Recording, Shoot

# name: traffic, pigs, camera, colour
CASES = {
    "single file": ("single_file", 6, "structured", False),
    "single file, with colour": ("single_file", 6, "structured", True),
    "single file, wide lens": ("single_file", 6, "stereo", False),
    "crowd, wide lens": ("side_by_side", 12, "stereo", False),
}


def recording_of(traffic, pigs, camera, color):
    rng = np.random.default_rng(5)
    builds = [draw_build(rng, weight) for weight in rng.uniform(70, 130, pigs)]
    return Recording(5, builds, traffic, Shoot(camera=camera, fps=30, color=color))


def with_pigs(recording):
    """Only the frames that have a pig near the middle of the view."""
    return [
        recording.frame(number)
        for number in range(len(recording))
        if any(abs(walker.state(number / 30)[0]) < 1.5 for walker in recording.walkers)
    ]


def in_memory(frames):
    pipeline, started = Pipeline(Settings(), Model.load()), time.perf_counter()
    list(pipeline.run(frames))
    return len(frames) / (time.perf_counter() - started)


def command_line(frames):
    """Frames a second and peak megabytes of `pig-weight weigh`, start-up included."""
    with tempfile.TemporaryDirectory() as folder:
        write_bag(Path(folder, "bag"), frames)
        command = ["pig-weight", "weigh", Path(folder, "bag"), "--json"]
        # Through a small parent, because a child's peak memory starts at its parent's.
        probe = (
            "import "
            "os,sys;print(os.wait4(os.spawnvp(os.P_NOWAIT,sys.argv[1],sys.argv[1:]),0)[2].ru_maxrss)"
        )
        started = time.perf_counter()
        result = subprocess.run(
            [sys.executable, "-c", probe, *command], capture_output=True, check=True
        )
        return len(frames) / (time.perf_counter() - started), int(result.stdout.split()[-1]) / 1024


def papers_filters(frames):
    """The statistical filter (k 30, sigma 2) and DBSCAN (0.02 m, 10 points) on the whole frame."""
    started = time.perf_counter()
    for frame in frames:
        points = (frame.intrinsics.rays * frame.depth_mm[..., None] / 1000)[frame.depth_mm > 0]
        cloud = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(points.astype(float)))
        cloud.remove_statistical_outlier(30, 2.0)[0].cluster_dbscan(0.02, 10)
    return len(frames) / (time.perf_counter() - started)


def main():
    rows = []
    for name, case in CASES.items():
        frames = with_pigs(recording_of(*case))
        ours, (whole, megabytes), theirs = (
            in_memory(frames),
            command_line(frames),
            papers_filters(frames[40:43]),
        )
        rows.append(
            (
                name,
                len(frames),
                f"{ours:.0f}",
                f"{whole:.0f}",
                f"{megabytes:.0f}",
                f"{theirs:.2f}",
                f"{ours / theirs:.0f}",
            )
        )
    aisle = recording_of("single_file", 1, "structured", False)
    views = cycle([aisle.frame(number) for number in range(8)])
    empty = [replace(frame, stamp_ns=n * 33_333_333) for n, frame in enumerate(islice(views, 1500))]
    whole, megabytes = command_line(empty)
    rows.append(
        (
            "empty aisle",
            len(empty),
            f"{in_memory(empty):.0f}",
            f"{whole:.0f}",
            f"{megabytes:.0f}",
            "",
            "",
        )
    )
    columns = (
        "Frames",
        "Pipeline fps",
        "weigh fps",
        "weigh MB",
        "Paper's filters fps",
        "Times faster",
    )
    print_table(("Simulated, 640x480 at 30 Hz", *columns), rows)


if __name__ == "__main__":
    main()
