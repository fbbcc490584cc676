import os

import pytest

collect_ignore_glob = []
try:
    import pig_weight_ros.msg  # noqa: F401
    import rclpy
except ImportError:
    collect_ignore_glob.append("*")  # without ROS; `make test` always has it


@pytest.fixture(scope="session")
def dds():
    from pig_weight_ros.ros.localhost import isolated_environment

    os.environ.update(isolated_environment(), ROS_PYTHON_CHECK_FIELDS="1")
    rclpy.init()
    yield
    rclpy.try_shutdown()


@pytest.fixture
def graph(dds, tmp_path):
    from support.graph import Graph

    graph = Graph(tmp_path)
    yield graph
    graph.close()
    assert "Traceback" not in graph.log, graph.log
