"""The nodes over real DDS: the same weights as `weigh`, through faults and restarts."""

import math
import signal
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from pig_weight_ros.msg import WeightEstimate
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter
from std_msgs.msg import Bool
from support.graph import values
from support.scenes import (
    baseline,
    later,
    model,
    pig,
    repeated,
    still,
    walk,
    walk_weights,
    weigh,
    weights,
)

from pig_weight_ros.ros import topics
from pig_weight_ros.ros.main import STAGES
from pig_weight_ros.sim.scene import Mount
from pig_weight_ros.stages.refusals import Refusal


def transition(graph, node, name):
    step = Transition(id=getattr(Transition, f"TRANSITION_{name.upper()}"))
    assert graph.call(ChangeState, f"{node}/change_state", transition=step).success


@pytest.mark.parametrize("color", [False, True], ids=["depth", "colour"])
@pytest.mark.parametrize("names", [STAGES, ("run",)], ids=["four processes", "one process"])
def test_live_weights_equal_offline_weights(names, color, graph):
    early = graph.collect(WeightEstimate, topics.PROVISIONAL)
    frames = walk() if color else [replace(frame, color_bgr=None) for frame in walk()]
    graph.start(*names).send(frames, color)
    expected = weigh(frames, passage__aisle=graph.namespace[1:])
    assert graph.kilograms(2) == pytest.approx([record.weight_kg for record in expected], rel=0.005)
    for final, provisional, record in zip(graph.weights, early, expected, strict=True):
        assert final.passage_id == provisional.passage_id == record.passage.passage_id
        assert (final.status, final.direction, final.source) == (final.WEIGHED, 1, "camera")
        assert {f.name: f.value for f in final.features} == pytest.approx(record.features, rel=0.01)
        assert provisional.weight_kg == pytest.approx(final.weight_kg, rel=0.05)
    assert set(graph.interrupt()) == {0}


def test_the_bag_player_loses_nothing_at_full_speed_and_a_late_listener_catches_up(graph, walk_bag):
    graph.start(*STAGES, "bag_player", bag=walk_bag, rate=0, node__queue_frames=10)
    graph.wait(lambda: graph.processes["bag_player"].poll() == 0, "the player to finish")
    assert graph.kilograms(2) == pytest.approx(walk_weights(), rel=0.005)
    assert values(graph.status("segmenter"))["received"] == str(len(walk()))
    late = graph.collect(WeightEstimate, topics.WEIGHTS, topics.WEIGHTS_QOS)
    graph.wait(lambda: len(late) == 2, "the history")


def test_a_refusal_carries_nan_and_every_reason_has_its_constant(graph):
    graph.start("run", node__silence_s=0.5).send(repeated(still([pig(stance="lying")]), 4))
    assert math.isnan(*graph.kilograms(1))
    (record,) = graph.weights
    assert (record.status, record.reason) == (record.REFUSED, record.REASON_NOT_STANDING)
    assert values(graph.status("weight_estimator"))["refused_not_standing"] == "1"
    assert all(getattr(record, f"REASON_{reason.name}") == reason.code for reason in Refusal)


@pytest.mark.parametrize("names", [STAGES, ("run",)], ids=["four processes", "one process"])
def test_ctrl_c_publishes_the_pig_in_view_and_exits_cleanly(names, graph):
    frames = repeated(baseline()[0], 5)
    graph.start(*names, node__silence_s=100).send(frames)
    graph.wait(lambda: graph.reached(frames[-1].stamp_ns), "the last frame")
    assert set(graph.interrupt()) == {0}
    assert graph.kilograms(1) == [baseline()[1]]


def test_a_paused_camera_closes_the_visit_goes_stale_and_recovers(graph):
    graph.start("run").send(repeated(baseline()[0], 5))
    assert graph.kilograms(1) == [baseline()[1]]
    assert "no depth arrives" in graph.status("quality_gate", lambda s: s.level == s.STALE).message
    graph.send(later(walk(), 10))
    assert graph.kilograms(3) == pytest.approx([baseline()[1], *walk_weights()], rel=0.005)


def test_killing_any_one_node_loses_no_later_pig(graph):
    graph.start().send(walk())
    for lap, name in enumerate(STAGES, 1):
        graph.kilograms(2 * lap)
        graph.processes[name].kill()
        graph.start(name)
        graph.wait(lambda name=name: graph.log.count(f"{name}]: ready") == 2, f"{name} to restart")
        graph.pause(1)
        graph.send(later(walk(), 60 * lap))
    assert graph.kilograms(10) == pytest.approx(5 * walk_weights(), rel=0.005)


def test_the_watchdog_closes_a_passage_when_the_segmenter_dies(graph):
    early = graph.collect(WeightEstimate, topics.PROVISIONAL)
    graph.start(node__silence_s=1.5).send(repeated(baseline()[0], 20))
    graph.wait(lambda: early, "a provisional weight")
    graph.processes["segmenter"].kill()
    assert graph.kilograms(1) == [baseline()[1]]


def test_a_slow_stage_drops_frames_and_counts_them(graph):
    graph.start(node__queue_frames=1, node__silence_s=30).send(walk()[:3])
    graph.processes["segmenter"].send_signal(signal.SIGSTOP)
    graph.send(walk()[3:25], paced=False)
    graph.processes["segmenter"].send_signal(signal.SIGCONT)
    status = graph.status("segmenter", lambda s: int(values(s).get("dropped", 0)) > 0)
    assert "too slow" in status.message


def test_a_managed_node_waits_publishes_open_passages_on_deactivation_and_starts_again(graph):
    frames = repeated(baseline()[0], 5)
    graph.start("segmenter", node__autostart="false", node__silence_s=100)
    graph.start("quality_gate", "dorsal_features", "weight_estimator", node__silence_s=100)
    assert graph.status("segmenter").message == "inactive"
    transition(graph, "segmenter", "configure")
    transition(graph, "segmenter", "activate")
    graph.status("segmenter", lambda s: s.message == "running")
    graph.send(frames)
    graph.wait(lambda: graph.reached(frames[-1].stamp_ns), "the last frame")

    def set_frames(count):
        change = [Parameter("passage.frames", value=count).to_parameter_msg()]
        return graph.call(SetParameters, "segmenter/set_parameters", parameters=change).results[0]

    assert "deactivate" in set_frames(1).reason
    transition(graph, "segmenter", "deactivate")
    assert graph.kilograms(1) == [baseline()[1]]
    transition(graph, "segmenter", "cleanup")
    assert not set_frames(99).successful and set_frames(1).successful
    transition(graph, "segmenter", "configure")
    transition(graph, "segmenter", "activate")
    graph.status("segmenter", lambda s: s.message == "running")
    graph.send(later(walk(), 60))
    assert graph.kilograms(3)[1:] == pytest.approx(weights(walk(), passage__frames=1), rel=0.005)

    names = ["passage.min_posture_score"]
    (described,) = graph.call(
        DescribeParameters, "segmenter/describe_parameters", names=names
    ).descriptors
    assert "posture" in described.description and described.floating_point_range[0].to_value == 100


@pytest.mark.parametrize(
    ("name", "parameters", "words"),
    [
        ("segmenter", {"passage__frames": 99}, "passage.frames"),
        ("weight_estimator", {"model": "/nowhere"}, "model folder"),
        ("quality_gate", {"camera__preset": "polaroid"}, "realsense"),
        ("bag_player", {}, "bag:=PATH"),
    ],
)
def test_a_bad_parameter_stops_the_node_with_its_name(name, parameters, words, graph):
    graph.start(name, **parameters)
    graph.wait(lambda: graph.processes[name].poll() == 1, "the node to stop")
    assert words in graph.log


def test_a_frozen_camera_and_a_moved_mount_are_diagnosed(graph):
    graph.start("run", node__silence_s=30).send(repeated(still([]), 5, fps=1))
    assert "frozen" in graph.status("quality_gate", lambda s: s.level == s.ERROR).message
    graph.send(later(repeated(still([], mount=Mount(2.3, tilt_rad=0.2)), 5, fps=1), 6))
    status = graph.status("segmenter", lambda s: "mount has moved" in s.message)
    assert float(values(status)["camera_height_m"]) == pytest.approx(2.3, abs=0.01)


def test_the_example_gate_sorts_the_heavy_pig(graph):
    example = Path(__file__).parents[2] / "examples/sorting_gate.py"
    options = ["-r", f"__ns:={graph.namespace}", "-p", "min_kg:=85.0", "-p", "hold_s:=99.0"]
    graph.spawn("gate", [sys.executable, example, "--ros-args", *options])
    left = graph.collect(Bool, "gate/left")
    graph.start("run").send(walk())
    graph.wait(lambda: len(left) == 2, "the gate")
    assert [message.data for message in left] == [False, True]


def test_a_running_node_takes_a_new_model_and_keeps_it_when_offered_a_bad_one(graph, tmp_path):
    prior = model().manifest.prior
    heavier = model().derive(
        tmp_path / "m", prior=prior.model_copy(update={"intercept": prior.intercept + 0.1})
    )
    graph.start("run", node__silence_s=2).status(
        "weight_estimator", lambda s: s.message == "running"
    )

    def offer(folder):
        change = [Parameter("model", value=str(folder)).to_parameter_msg()]
        return graph.call(
            SetParameters, "weight_estimator/set_parameters", parameters=change
        ).results[0]

    assert offer(heavier.folder).successful
    assert "model folder" in offer(tmp_path / "nothing").reason
    graph.send(repeated(baseline()[0], 4))
    assert graph.kilograms(1) == pytest.approx([baseline()[1] * math.exp(0.1)], rel=0.001)
    assert graph.weights[0].model_id == heavier.model_id
