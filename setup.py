"""pip installs everything but the ROS messages, as pyproject.toml describes; colcon builds
those."""

from setuptools import setup

setup()
