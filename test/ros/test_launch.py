"""`ros2 launch` itself, which a normal ROS install has and the wheels do not."""

import os
import re
import shutil
import signal
import subprocess
import sys

import pytest
from support.readme import ROOT, blocks
from support.scenes import baseline, later, repeated, walk, walk_weights

from pig_weight_ros.ros.localhost import executable

needs_launch = pytest.mark.skipif(
    not shutil.which("ros2"), reason="the ROS wheels have no ros2 launch"
)


def launch(graph, *arguments):
    command = [
        "ros2",
        "launch",
        "pig_weight_ros",
        "pig_weight.launch.py",
        f"namespace:={graph.namespace}",
    ]
    graph.spawn("launch", [*command, *arguments])


@needs_launch
def test_a_bag_through_the_launch_file_gives_the_weights_of_weigh(graph, walk_bag):
    launch(graph, f"bag:={walk_bag}", "rate:=0", "camera:=realsense")
    assert graph.kilograms(2) == pytest.approx(walk_weights(), rel=0.005)
    assert "cv_bridge, sensor_msgs_py and message_filters" in graph.log
    assert graph.interrupt() == [0]
    assert "process has died" not in graph.log


@needs_launch
def test_a_node_that_is_killed_mid_passage_is_respawned_and_only_that_pig_is_at_risk(graph):
    launch(graph, "use_sim_time:=true")
    graph.send(repeated(baseline()[0], 12))
    os.kill(
        int(re.search(r"\[segmenter-\d\]: process started with pid \[(\d+)", graph.log)[1]),
        signal.SIGKILL,
    )
    graph.wait(lambda: graph.log.count("segmenter]: ready") == 2, "the respawn")
    graph.pause(1)
    graph.send(later(walk(), 60), color=True)
    graph.wait(
        lambda: sum(w.header.stamp.sec > 1_700_000_050 for w in graph.weights) == 2, "both pigs"
    )
    assert graph.kilograms(2)[-2:] == pytest.approx(walk_weights(), rel=0.005)
    assert len(graph.weights) <= 3


def test_a_node_outside_the_virtual_environment_names_the_interpreter_and_the_cure():
    result = subprocess.run(
        [sys.executable, "-S", executable("segmenter")], capture_output=True, text=True
    )
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and sys.executable in line and "virtual environment" in line


@needs_launch
def test_the_readmes_commands_show_a_realsenses_weights(graph):
    activate, start, echo = blocks()[1]
    for name, command in (("launch", start), ("echo", f"{echo} --no-daemon")):
        graph.spawn(name, ["bash", "-c", f"cd {ROOT} && {activate} && exec {command}"])
        graph.wait(lambda: "gate]: ready" in graph.log, "the nodes")
    graph.wait(lambda: graph.node.count_subscribers("/weights") == 3, "the recorder and the echo")
    graph.send(walk(), paced=False, prefix="/camera/camera/", depth="depth/image_rect_raw")
    graph.wait(lambda: graph.log.count("status: weighed") == 2, "both pigs")
