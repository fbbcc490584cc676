"""The nodes over DDS in real time, on simulated colour and depth. The camera shares their cores."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import print_table

import aisles
import numpy as np
import rig
from pig_weight_ros.msg import BackArray, WeightEstimate

from pig_weight_ros.anatomy import Keypoint
from pig_weight_ros.camera.decoding import stamp_ns
from pig_weight_ros.ros import topics
from pig_weight_ros.ros.main import STAGES
from pig_weight_ros.sim.recording import START_NS

CROWD = {"traffic": "side_by_side", "camera": "stereo"}
# name: executables, aisles, scene
CASES = {
    "four processes, single file": (STAGES, 1, {"pigs": 16}),
    "four processes, three abreast": (STAGES, 1, {"pigs": 24} | CROWD),
    "`run`, four aisles, single file": (("run",), 4, {"pigs": 16, "fps": 15}),
    "`run`, four aisles, three abreast": (("run",), 4, {"pigs": 24, "fps": 15} | CROWD),
}


def leaving_s(recording, pig):
    """The last moment at which this pig's tail is in view."""
    for number in reversed(recording.numbers()):
        walker, time_s = recording.walkers[pig], number / recording.shoot.fps
        if abs(walker.state(time_s)[0]) < 4:
            tail = walker.body(time_s).keypoints_m[[Keypoint.TAIL]]
            if recording.lens.contains(
                recording.lens.project(recording.shoot.mount.to_camera(tail))
            ):
                return time_s
    raise ValueError("the pig never came into view")


class Aisle:
    def __init__(self, graph, frames):
        self.graph, self._camera = graph, rig.Camera(graph)
        self._messages = [rig.messages_of(frame) for frame in frames]
        self.latencies_s, self.weights = {}, []
        graph.node.create_subscription(BackArray, topics.BACKS, self._measured, 100)
        graph.node.create_subscription(WeightEstimate, topics.WEIGHTS, self._weighed, 100)
        graph.pause(1)

    def play(self, fps):
        self.start_ns = time.time_ns()
        for number, messages in enumerate(self._messages):
            captured_ns = self.start_ns + round(number * 1e9 / fps)
            self.graph.pause((captured_ns - time.time_ns()) / 1e9)
            self._camera.send(messages, captured_ns)
        self.graph.pause(1)

    def delays_s(self, recording):
        for arrived_ns, weight in self.weights:
            keypoints = [(pixel.u, pixel.v) for pixel in weight.keypoints_px]
            pig = recording.pig_at(stamp_ns(weight) - self.start_ns + START_NS, keypoints)
            yield (arrived_ns - self.start_ns) / 1e9 - leaving_s(recording, pig)

    def _measured(self, message):
        captured_ns = stamp_ns(message.report)
        self.latencies_s.setdefault(captured_ns, (time.time_ns() - captured_ns) / 1e9)

    def _weighed(self, message):
        self.weights.append((time.time_ns(), message))


def measure(folder, names, count, scene):
    recording = aisles.aisle(color=True, **scene)
    frames, fps = aisles.rendered(recording), recording.shoot.fps
    with rig.graphs(folder, count) as graphs:
        started = time.monotonic()
        for graph in graphs:
            graph.start(*names)
        graphs[0].wait(lambda: graphs[0].log.count("gate]: ready") == count, "the nodes")
        ready_s = time.monotonic() - started
        played = [Aisle(graph, frames) for graph in graphs]
        pids = [process.pid for graph in graphs for process in graph.processes.values()]
        before = sum(map(rig.cpu_seconds, pids))
        with ThreadPoolExecutor(count) as pool:
            list(pool.map(lambda aisle: aisle.play(fps), played))
        cores = (sum(map(rig.cpu_seconds, pids)) - before) / (len(frames) / fps)
        megabytes = sum(rig.megabytes(pid, "VmHWM") for pid in pids) / count
    latencies = [1000 * s for aisle in played for s in aisle.latencies_s.values()]
    delays = [delay for aisle in played for delay in aisle.delays_s(recording)]
    return (
        fps,
        f"{count * len(frames) - len(latencies)} of {count * len(frames)}",
        f"{len(delays)} of {count * len(recording.walkers)}",
        f"{cores:.2f}",
        "{:.0f} / {:.0f}".format(*np.quantile(latencies, (0.5, 0.95))),
        f"{np.median(delays):.2f} / {max(delays):.2f}",
        f"{megabytes:.0f}",
        f"{ready_s:.1f}",
    )


if __name__ == "__main__":
    rows = []
    for name, case in CASES.items():
        with tempfile.TemporaryDirectory() as scratch:
            rows.append((name, *measure(Path(scratch), *case)))
    columns = ("Hz", "Frames lost", "Records", "Cores", "To features, ms, median / p95")
    print_table(("Simulated", *columns, "Weight, s, median / worst", "MB", "Ready, s"), rows)
