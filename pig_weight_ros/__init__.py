"""Weigh pigs as they walk under one overhead RGB-D camera."""

from pkgutil import extend_path

# The generated `msg` subpackage lives in the colcon install tree, not beside this file.
__path__ = extend_path(__path__, __name__)
