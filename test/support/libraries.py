"""The decoder and pairing that the nodes would choose here, so that the tests run both ways."""

from pig_weight_ros.ros.libraries import choose_libraries


def decoder():
    return choose_libraries()[0]


def pairing():
    return choose_libraries()[1]
