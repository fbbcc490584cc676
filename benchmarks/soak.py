"""Many frames through the six nodes, with faults: are memory and the records sound?

Six simulated pigs walk lap after lap, as fast as the nodes take the frames and never slower than a
camera. Every other lap has one fault, at a random frame. Nodes are killed only in the first
quarter, so that a restart hides no leak. Where there is no `ros2 launch` to respawn a node, this
script does it after the same delay.
"""

import argparse
import copy
import json
import os
import re
import shutil
import signal
import tempfile
import time
from collections import Counter, defaultdict
from itertools import cycle
from pathlib import Path

from common import print_table

import aisles
import numpy as np
import rig
from std_msgs.msg import Header

from pig_weight_ros.camera.decoding import stamp_ns
from pig_weight_ros.herd.database import database_path, reading
from pig_weight_ros.models.folder import Model
from pig_weight_ros.pipeline import Pipeline
from pig_weight_ros.ros import topics
from pig_weight_ros.ros.main import STAGES
from pig_weight_ros.ros.sensor_messages import from_time, packed
from pig_weight_ros.settings import Settings

NODES = (*STAGES, "herd_recorder", "visualizer")
FRAME_NS = 33_333_333
JUMPS_S = {"clock an hour ahead": 3600, "clock ten minutes back": -600, "clock 0.2 s back": -0.2}
STALLS_S = {"stall of 1 s": 1, "stall of 5 s": 5}
FAULTS = (*JUMPS_S, *STALLS_S, "corrupt frames")
KILLS = tuple(f"{name} killed" for name in NODES)
RESPAWN_S = 2.0


def corrupted(messages, kind, rng):
    info, depth, color = map(copy.deepcopy, messages)
    noise = rng.integers(0, 65536, len(depth.data) // 2, np.uint16)
    changes = [
        (depth, "data", depth.data[:1000]),
        (depth, "data", packed(noise)),
        (depth, "data", packed(noise % 4000)),
        (depth, "data", packed(noise * 0)),
        (depth, "encoding", "jpeg"),
        (depth, "width", 10**9),
        (depth, "is_bigendian", 1),
        (info, "k", np.full(9, np.nan)),
        (color, "data", color.data[:10]),
        (color, "encoding", ""),
    ]
    setattr(*changes[kind])
    return info, depth, color


class Soak:
    def __init__(self, graph, recording, frames):
        self._graph, self._recording, self._frames = graph, recording, frames
        self._messages = [rig.messages_of(frame) for frame in frames]
        self.launched = bool(shutil.which("ros2"))
        if self.launched:
            file = ["pig_weight_ros", "pig_weight.launch.py", f"namespace:={graph.namespace}"]
            graph.spawn("launch", ["ros2", "launch", *file])
        else:
            graph.start(*NODES)
        self._camera = rig.Camera(graph)
        graph.node.create_subscription(Header, topics.PROGRESS, self._progressed, 100)
        self._rng, self._stamp_ns = np.random.default_rng(1), time.time_ns() - 30 * 86400 * 10**9
        self._origins = {}  # by stamp: how many were sent before, the lap, and the frame
        self._done, self._respawn = 0, None
        self.faults, self.memory = [], []

    def lap(self, fault):
        start = self._rng.integers(60, len(self._frames) - 120)
        for number, messages in enumerate(self._messages):
            if number == start:
                self._inject(fault)
            if fault == "corrupt frames" and number in range(start, start + 30, 3):
                messages = corrupted(messages, (number - start) // 3, self._rng)
            self._send(messages, number)
        self._graph.wait(self._recovered, "the node to come back")
        self.faults.append(fault)
        self.memory.append([rig.megabytes(self._pid(name), "RssAnon") for name in NODES])

    def place(self, record):
        """The lap, and the pig if the record shows where it was."""
        _, lap, number = self._origins[stamp_ns(record)]
        keypoints = [(pixel.u, pixel.v) for pixel in record.keypoints_px]
        located = np.isfinite(keypoints).all()
        return lap, self._recording.pig_at(
            self._frames[number].stamp_ns, keypoints
        ) if located else None

    def _inject(self, fault):
        self._stamp_ns += round(1e9 * JUMPS_S.get(fault, STALLS_S.get(fault, 0)))
        self._graph.pause(STALLS_S.get(fault, 0))
        if fault in KILLS:
            name = fault.split()[0]
            os.kill(self._pid(name), signal.SIGKILL)
            self._respawn = (name, time.monotonic() + RESPAWN_S, self._starts(name))

    def _recovered(self):
        if self._respawn:
            name, due_s, starts = self._respawn
            if not self.launched and time.monotonic() > due_s:
                self._graph.start(name)
                self._respawn = (name, float("inf"), starts)
            if self._starts(name) > starts:
                self._respawn = None
        return not self._respawn

    def _send(self, messages, number):
        due_s = time.monotonic() + FRAME_NS / 1e9
        while time.monotonic() < due_s and (
            len(self._origins) - self._done > 4 or not self._recovered()
        ):
            self._graph.pause(0.003)
        self._stamp_ns += FRAME_NS
        self._origins[self._stamp_ns] = (len(self._origins), len(self.faults), number)
        self._camera.send(messages, self._stamp_ns)

    def _progressed(self, header):
        self._done, *_ = self._origins.get(from_time(header.stamp), [self._done])

    def _starts(self, name):
        return self._graph.log.count(f"{name}]: ready")

    def _pid(self, name):
        if not self.launched:
            return self._graph.processes[name].pid
        return int(
            re.findall(rf"\[{name}-\d\]: process started with pid \[(\d+)", self._graph.log)[-1]
        )


def report_records(soak, weights, expected_kg):
    found = defaultdict(lambda: defaultdict(list))
    for record in weights:
        lap, pig = soak.place(record)
        found[lap][pig].append(record.weight_kg)
    totals = defaultdict(Counter)
    for lap, fault in enumerate(soak.faults):
        total = totals[fault or "none"]
        unplaced = found[lap][None]  # an `interrupted` record counts a pig, but does not show it
        for pig, kg in expected_kg.items():
            kilograms = np.array(found[lap][pig] or (unplaced and [unplaced.pop()]))
            total.update(
                missing=int(not len(kilograms)),
                extra=max(0, len(kilograms) - 1),
                refused=int(len(kilograms) > 0 and np.isnan(kilograms).all()),
                off=int((np.abs(kilograms / kg - 1) > 0.05).sum()),
            )
        total.update(laps=1, pigs=len(expected_kg), extra=len(unplaced))
    columns = ("laps", "pigs", "missing", "extra", "refused", "off")
    rows = [(fault, *(total[name] for name in columns)) for fault, total in totals.items()]
    print_table(("Fault", "Laps", "Pigs", "Missing", "Extra", "Refused", "Over 5% off"), rows)


def report_memory(soak):
    """Without the libraries' shared pages, which the kernel may drop at any time."""
    tenth = max(1, len(soak.memory) // 10)
    early, late = (
        np.mean(laps[:tenth], 0) for laps in (soak.memory[3 * tenth :], soak.memory[::-1])
    )
    rows = [
        (name, f"{before:.0f}", f"{after:.0f}", f"{after / before - 1:+.1%}")
        for name, before, after in zip(NODES, early, late, strict=True)
    ]
    print_table(("Node", "MB, fourth tenth", "MB, last tenth", "Change"), rows)


def main(count, folder):
    recording = aisles.aisle(color=True)
    frames = aisles.rendered(recording)
    expected_kg = {
        recording.pig_at(record.stamp_ns, record.keypoints_px): record.weight_kg
        for record, _ in Pipeline(Settings(), Model.load()).run(frames)
    }
    laps, kills, others = -(-count // len(frames)), cycle(KILLS), cycle(FAULTS)
    with rig.graphs(folder) as (graph,):
        soak = Soak(graph, recording, frames)
        for lap in range(laps):
            soak.lap(next(kills if lap < laps / 4 else others) if lap % 2 else "")
        graph.pause(3)
        graph.interrupt()
        with reading(database_path()) as db:
            stored = [json.loads(text) for (text,) in db.execute("SELECT record FROM estimates")]
    print(f"{laps * len(frames)} simulated frames; ros2 launch: {soak.launched}")
    report_records(soak, graph.weights, expected_kg)
    report_memory(soak)
    published, kept = {w.passage_id for w in graph.weights}, {r["passage_id"] for r in stored}
    print(
        f"{len(graph.weights)} records published, with {len(published)} ids; {len(stored)} stored; "
        f"{len(published - kept)} not stored; {graph.log.count('Traceback')} tracebacks"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=100_000)
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args().frames, Path(scratch))
