"""The gate against publishers as drivers really set them up."""

import json
import shutil

import numpy as np
import pytest
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2
from support import messages as m
from support.graph import values
from support.scenes import LENS, baseline, repeated, walk, walk_weights

from pig_weight_ros.presets import PRESETS, info_topic
from pig_weight_ros.ros.sensor_messages import packed, to_camera_info, to_cloud, to_header, to_image


def test_a_best_effort_publisher_that_starts_later_is_matched(graph):
    graph.start("run")
    assert "nothing publishes" in graph.status("quality_gate", lambda s: s.level == s.STALE).message
    graph.send(walk(), color=True, qos=qos_profile_sensor_data)
    assert graph.kilograms(2) == pytest.approx(walk_weights(), rel=0.01)
    shown = values(graph.status("quality_gate"))
    assert "fastdds.xml" in shown["reliability"] and "received_hz" in shown


def test_bad_messages_are_diagnosed_and_the_next_good_frame_is_weighed(graph):
    depths = graph.start("run").publisher(Image, "depth/image")
    header = to_header(1, "camera")
    depths.publish(to_image(header, baseline()[0].depth_mm))
    graph.status(
        "quality_gate",
        lambda s: f"no intrinsics on {graph.namespace}/depth/camera_info" in s.message,
    )
    for bad in (
        Image(),
        Image(height=10**9, width=10**9, encoding="16UC1"),
        to_image(header, walk()[0].color_bgr),
    ):
        depths.publish(bad)
    status = graph.status("quality_gate", lambda s: values(s)["failed"] == "4")
    assert status.level in (status.ERROR, status.STALE) and "colour-mapped" in status.message
    graph.send(repeated(baseline()[0], 4))
    assert graph.kilograms(1) == [baseline()[1]]
    assert values(graph.status("quality_gate"))["reliability"] == "reliable"


@pytest.mark.parametrize("form", [*PRESETS, "compressed", "cloud"])
def test_each_preset_and_message_type_gives_the_same_weight(form, graph):
    frame, weight = baseline()
    topic = PRESETS[form].depth if form in PRESETS else f"{graph.namespace}/sensor/data"
    choice = {"camera__preset": form} if form in PRESETS else {"camera__depth_topic": topic}
    graph.start("run", node__silence_s=0.5, **choice)
    header = to_header(frame.stamp_ns, "camera")
    if form == "compressed":
        data = packed(m.compressed_depth(frame.depth_mm, "rvl").data)
        message = CompressedImage(header=header, format="16UC1; compressedDepth rvl", data=data)
    elif form == "cloud":
        message = to_cloud(header, m.points_of(frame).reshape(-1, 3))
    else:
        message = to_image(header, frame.depth_mm)
    depths = graph.publisher(
        {"compressed": CompressedImage, "cloud": PointCloud2}.get(form, Image), topic
    )
    graph.publisher(CameraInfo, info_topic(topic)).publish(to_camera_info(header, LENS))
    graph.pause(0.2)
    depths.publish(message)
    assert graph.kilograms(1) == pytest.approx([weight], rel=0.005)


def test_colour_that_is_out_of_step_is_reported(graph):
    graph.start("run", node__silence_s=30)
    colors = graph.publisher(Image, "color/image")
    frames = repeated(baseline()[0], 40, fps=20)
    colors.publish(
        to_image(
            to_header(frames[-1].stamp_ns - 700_500_000 + 25 * 10**6, "camera"),
            np.zeros((4, 4, 3), np.uint8),
        )
    )
    graph.send(frames)
    status = graph.status(
        "quality_gate", lambda s: "out of step" in s.message and values(s)["color_lag_ms"] == "675"
    )
    assert status.level == status.WARN


def test_check_works_on_live_topics_and_says_what_is_missing(graph, tmp_path):
    def check(name, seconds):
        options = ["--json", "--wait", str(seconds), "--picture", tmp_path / "check.png"]
        graph.spawn(
            name,
            [
                shutil.which("pig-weight"),
                "check",
                *options,
                "--ros-args",
                "-r",
                f"__ns:={graph.namespace}",
            ],
        )
        return graph.processes[name]

    silent = check("silent", 1)
    graph.wait(lambda: silent.poll() == 1, "check to give up")
    assert f"nothing publishes {graph.namespace}/depth/image" in graph.log
    live = check("live", 30)
    graph.send(walk(), paced=False)
    graph.wait(lambda: live.poll() == 0, "check to finish")
    assert json.loads(graph.log.splitlines()[-1])["passed"]
