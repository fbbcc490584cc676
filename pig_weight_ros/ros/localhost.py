"""Keeps demos, tests and benchmarks off the network and away from a running barn."""

import os
from pathlib import Path

from ament_index_python import get_package_prefix


def isolated_environment() -> dict[str, str]:
    """Variables that confine DDS to this machine, in a domain of this process's own."""
    humble = os.environ.get("ROS_DISTRO") == "humble"
    scope = (
        {"ROS_LOCALHOST_ONLY": "1"} if humble else {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    )
    return scope | {"ROS_DOMAIN_ID": str(30 + os.getpid() % 70), "ROS_STATIC_PEERS": ""}


def executable(name: str) -> str:
    return str(Path(get_package_prefix("pig_weight_ros"), "lib", "pig_weight_ros", name))
