"""The recorder and the serial readers as real processes, over DDS and pseudo-terminals."""

import json
import os
import pty
import time
from dataclasses import replace
from functools import reduce
from operator import xor

import pytest
from pig_weight_ros.msg import Alert, ScaleReading, TagRead, WeightEstimate
from support.graph import values
from support.herd import DAY, column, passage
from support.scenes import baseline, repeated

from pig_weight_ros.herd import paired_weights
from pig_weight_ros.herd.database import database_path
from pig_weight_ros.ros import topics
from pig_weight_ros.ros.conversion import record_to_message


def recorded(graph, count):
    graph.status("herd_recorder", lambda status: values(status).get("recorded") == str(count))


def test_weights_published_while_the_recorder_is_dead_are_recorded(graph):
    weights = graph.node.create_publisher(WeightEstimate, topics.WEIGHTS, topics.WEIGHTS_QOS)
    alerts = graph.collect(Alert, topics.ALERTS, topics.WEIGHTS_QOS)
    passages = [passage(DAY * n / 30, None if n % 9 == 0 else 90 - n / 15) for n in range(300)]
    graph.start("herd_recorder")
    for number, each in enumerate(passages):
        if number == 20:
            recorded(graph, 20)
            graph.processes["herd_recorder"].kill()
        weights.publish(record_to_message(each))
    graph.start("herd_recorder")
    recorded(graph, 280)
    stored = column(database_path(), "record", "estimates ORDER BY id")
    assert list(map(json.loads, stored)) == [each.as_dict() for each in passages]
    graph.wait(lambda: Alert.WEIGHT_LOSS in [alert.kind for alert in alerts], "the alert")
    assert alerts[0].pen == graph.namespace[1:]


def test_ctrl_c_records_the_pig_in_view(graph):
    frames = repeated(baseline()[0], 5)
    graph.start("run", node__silence_s=100).send(frames)
    graph.wait(lambda: graph.reached(frames[-1].stamp_ns), "the last frame")
    assert graph.interrupt() == [0]
    assert len(column(database_path(), "id")) == 1


@pytest.fixture
def plug(tmp_path):
    """Puts a new pseudo-terminal behind a fixed name, as udev does for a USB adapter."""
    ends = {}

    def connect(name):
        for end in ends.pop(name, ()):
            os.close(end)
        ends[name] = pty.openpty()
        (tmp_path / name).unlink(missing_ok=True)
        (tmp_path / name).symlink_to(os.ttyname(ends[name][1]))
        return ends[name][0]

    yield connect
    for end in sum(ends.values(), ()):
        os.close(end)


def test_a_tag_and_a_scale_weight_reach_their_passage(graph, plug, tmp_path):
    tags, readings = graph.collect(TagRead, topics.TAGS), graph.collect(ScaleReading, topics.SCALE)
    plug("tag")
    scale = plug("scale")
    graph.start("tag_reader", serial__port=tmp_path / "tag").start("herd_recorder")
    graph.start("scale_reader", serial__port=tmp_path / "scale", serial__steady_s=0.3)
    weights = graph.publisher(WeightEstimate, topics.WEIGHTS)  # one that keeps no history
    recorded(graph, 0)
    graph.wait(lambda: graph.log.count("]: reading") == 2, "both ports")
    reader = plug("tag")
    graph.wait(lambda: graph.log.count("]: reading") == 3, "the replugged reader")

    for piece in (b"\xff\x00noise\r\nLA 040 0000", b"01088420\r\nLA 040 000001088420\r\n"):
        os.write(reader, piece)
    weights.publish(record_to_message(replace(passage(0), stamp_ns=time.time_ns())))
    for kg in [0, 40, *[84.5] * 15, 0]:
        body = b"WG%07.2fkg" % kg
        os.write(scale, b"%s%02X\r\n" % (body, reduce(xor, body)))
        graph.pause(0.05)
    graph.wait(lambda: paired_weights(database_path()), "the pair")
    (pair,) = paired_weights(database_path())
    assert (pair["animal_id"], pair["scale_kg"], pair["weight_kg"]) == ("040000001088420", 84.5, 80)
    assert (len(tags), len(readings)) == (1, 1)
    assert set(graph.interrupt()) == {0}
