import numpy as np
import pytest

from pig_weight_ros.herd.devices import Plateau, parse_scale, parse_tag


@pytest.mark.parametrize(
    ("line", "tag"),
    [
        (b"LA 982 000001088420", "982000001088420"),
        (b"LA 00000 0 982 000001088420", "982000001088420"),
        (b"040000001088420", "040000001088420"),
        (b"LA 982 00000108842", None),
        (b"9820000010884201", None),
        (b"982 999999999999", None),
        (b"\xff\xfe", None),
    ],
)
def test_tags(line, tag):
    assert parse_tag(line) == tag


@pytest.mark.parametrize(
    ("frame", "kg"),
    [
        (b"WG004.139kg3D", 4.139),
        (b"53.6210", 126.35),
        (b"WG094.139kg3D", None),
        (b"         OL23", None),
        (b"53.6", None),
        (b"53..210", None),
    ],
)
def test_scale_frames(frame, kg):
    assert parse_scale(frame) == kg


def test_each_pig_that_stands_still_gives_one_weight():
    rng = np.random.default_rng(0)

    def visit(kg, sway):
        return [0, 0, 20, 55, *(kg + rng.uniform(-sway, sway, 40)), 30]

    plateau = Plateau(steady_s=1, min_kg=5)
    stream = visit(84, 0.5) + visit(84, 0.5) + visit(110, 15) + visit(61, 0.3) + [0] * 30
    steady = [plateau.add(step / 10, kg) for step, kg in enumerate(stream)]
    assert [kg for _, kg in filter(None, steady)] == pytest.approx([84, 84, 61], abs=0.4)
