"""Replays a simulated aisle through the real nodes over DDS, and compares with the truth."""

import csv
import os
import shutil
import signal
import subprocess
import sys
import time
from datetime import date
from pathlib import Path

import rclpy
from pig_weight_ros.msg import WeightEstimate
from sensor_msgs.msg import Image

from pig_weight_ros.camera.decoding import Decoder, stamp_ns
from pig_weight_ros.cli.simulate import TRUTH_FILE
from pig_weight_ros.herd.database import writing
from pig_weight_ros.herd.importing import store_weights
from pig_weight_ros.herd.simulated import simulated_batch
from pig_weight_ros.herd.summaries import refresh
from pig_weight_ros.recordings.images import write_picture
from pig_weight_ros.ros import topics
from pig_weight_ros.ros.localhost import executable, isolated_environment
from pig_weight_ros.ros.main import STAGES
from pig_weight_ros.settings import HerdSettings

LONGEST_S = 240


def replay(bag: Path, log: Path, moment_s: float) -> tuple[list[WeightEstimate], Image | None]:
    """The published weights, and the overlay nearest to `moment_s`."""
    os.environ.update(isolated_environment())
    rclpy.init()
    node = rclpy.create_node("demo")
    weights: list[WeightEstimate] = []
    overlays: list[Image] = []

    def keep_nearest(image: Image) -> None:
        overlays[:] = [min([*overlays, image], key=lambda i: abs(stamp_ns(i) / 1e9 - moment_s))]

    node.create_subscription(
        WeightEstimate, topics.WEIGHTS, lambda m: weights.append(m), topics.WEIGHTS_QOS
    )
    node.create_subscription(Image, topics.OVERLAY, keep_nearest, 2)
    commands = [[executable(name)] for name in (*STAGES, "visualizer")]
    commands.append([executable("bag_player"), "--ros-args", "-p", f"bag:={bag}"])
    with log.open("w") as file:
        processes = [subprocess.Popen(command, stdout=file, stderr=file) for command in commands]
    try:
        deadline = time.monotonic() + LONGEST_S
        while time.monotonic() < deadline:
            rclpy.spin_once(node, timeout_sec=0.1)
            if any(process.poll() is not None for process in processes):
                deadline = min(deadline, time.monotonic() + 0.5)
    finally:
        for process in processes:
            process.send_signal(signal.SIGINT)
        for process in processes:
            process.wait()
        rclpy.try_shutdown()
    return weights, next(iter(overlays), None)


def fill_herd(path: Path) -> None:
    for old in path.parent.glob(f"{path.name}*"):
        old.unlink()
    with writing(path) as db:
        store_weights(db, list(simulated_batch(date.today())))
        refresh(db, HerdSettings())


def main(folder: Path) -> int:
    bag, log, picture = folder / "aisle", folder / "nodes.log", folder / "weighed.png"
    shutil.rmtree(bag, ignore_errors=True)
    subprocess.run(
        ["pig-weight", "simulate", bag, "--pigs", "5", "--tilt", "4", "--turn", "6"], check=True
    )
    truth = list(csv.DictReader((bag / TRUTH_FILE).read_text().splitlines()))
    print("replaying it through quality_gate, segmenter, dorsal_features and weight_estimator")
    weights, overlay = replay(bag, log, float(truth[1]["time"]) + 0.15)

    print("\nSimulated pig   True kg   Weighed kg   90% interval   Error")
    for weight in weights:
        pig = min(truth, key=lambda row: abs(float(row["time"]) - stamp_ns(weight) / 1e9))
        true_kg = float(pig["weight_kg"])
        interval = f"{weight.low_kg:.0f}-{weight.high_kg:.0f}"
        result = f"{weight.weight_kg:13.1f}{interval:>15}{weight.weight_kg / true_kg - 1:+8.1%}"
        print(
            f"{pig['animal_id']:13}{true_kg:10.1f}"
            + (f"   {weight.detail}" if weight.reason else result)
        )
    if overlay is None or len(weights) != len(truth):
        print(f"\n{len(weights)} records for {len(truth)} pigs; see {log}", file=sys.stderr)
        return 1
    write_picture(picture, Decoder().color(overlay))
    print(f"\nSimulated pigs say nothing about accuracy in a barn. The picture is {picture}")
    herd = folder / "simulated_herd.db"
    fill_herd(herd)
    print("For the manager's page, with a simulated batch of 90 days, run:")
    print(f"  source scripts/activate && pig-weight herd serve --db {herd}")
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
