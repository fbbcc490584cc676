from pathlib import Path

import numpy as np
import pytest
import yaml
from sensor_msgs.msg import Image, PointCloud2
from support.graph import values
from support.scenes import MOUNT, baseline, repeated, walk
from visualization_msgs.msg import Marker, MarkerArray

from pig_weight_ros.camera.decoding import Decoder
from pig_weight_ros.ros import topics

RVIZ = yaml.safe_load((Path(__file__).parents[2] / "config/pig_weight.rviz").read_text())
KINDS = {"Image": Image, "PointCloud2": PointCloud2, "MarkerArray": MarkerArray}


def test_each_display_in_the_rviz_configuration_receives_the_pig(graph):
    displays = [d for d in RVIZ["Visualization Manager"]["Displays"] if "Topic" in d]
    overlays, clouds, arrays = (
        graph.collect(KINDS[display["Class"].partition("/")[2]], display["Topic"]["Value"])
        for display in displays
    )
    graph.start("run", "visualizer")
    graph.wait(
        lambda: graph.node.count_subscribers(f"{graph.namespace}/{topics.FRAMES}") == 1,
        "the visualizer",
    )
    for frame in repeated(baseline()[0], 20, fps=5):
        graph.send([frame])
    (weight,) = graph.kilograms(1)
    graph.wait(
        lambda: any(marker.lifetime.sec for array in arrays for marker in array.markers),
        "the final label",
    )

    blue, green, red = np.median(Decoder().color(overlays[-1])[240:265, 280:360], axis=(0, 1))
    assert green > max(blue, red) + 30
    floor = RVIZ["Visualization Manager"]["Global Options"]["Fixed Frame"]
    assert clouds[-1].header.frame_id == f"{graph.namespace[1:]}/{floor}"
    assert 0.6 < np.median(Decoder().points(clouds[-1])[:, 2]) < 0.75
    markers = [marker for array in arrays for marker in array.markers]
    assert all(marker.lifetime.sec or marker.lifetime.nanosec for marker in markers)
    assert markers[-1].text.startswith(f"{weight:.1f} kg")
    one, other = [m for m in markers if m.type == Marker.LINE_LIST][-1].points[-2:]
    hip = next(f.value for f in graph.weights[0].features if f.name == "hip_width_m")
    assert np.hypot(one.x - other.x, one.y - other.y) == pytest.approx(hip, rel=0.01)


def test_nothing_is_drawn_or_even_received_without_a_listener(graph):
    graph.start("run", "visualizer").send(walk())
    graph.kilograms(2)
    assert graph.node.count_subscribers(f"{graph.namespace}/{topics.FRAMES}") == 0
    assert values(graph.status("visualizer"))["received"] == "0"


def test_the_floor_is_in_tf(graph):
    tf = pytest.importorskip("tf2_msgs.msg", reason="the ROS wheels have no tf2")
    messages = graph.collect(tf.TFMessage, "/tf_static", topics.WEIGHTS_QOS)
    graph.start("run", "visualizer").status(
        "visualizer", lambda status: status.message == "running"
    )
    graph.send(repeated(baseline()[0], 5))
    graph.wait(lambda: messages, "the transform")
    (link,) = messages[-1].transforms
    shift = link.transform.translation
    assert (link.header.frame_id, link.child_frame_id) == ("camera", f"{graph.namespace[1:]}/floor")
    assert (shift.x, shift.y, shift.z) == pytest.approx(MOUNT.to_camera(np.zeros(3)), abs=0.01)
