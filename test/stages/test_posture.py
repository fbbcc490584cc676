import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pig_weight_ros.stages.posture import is_bent, posture_score


def skeleton(turns_deg, heading_deg=0):
    angles = np.radians(heading_deg + np.cumsum([0, *turns_deg]))
    points = np.cumsum(np.c_[np.cos(angles), np.sin(angles), np.zeros(4)], axis=0)
    return np.vstack([np.zeros(3), points]) * 0.3


@given(st.lists(st.floats(-89, 89), min_size=3, max_size=3), st.floats(0, 360))
def test_the_score_is_the_papers_equation_at_any_heading(turns, heading):
    expected = sum(100 / 3 * (1 - abs(turn) / 90) for turn in turns)
    assert posture_score(skeleton(turns, heading)) == pytest.approx(expected, abs=1e-6)


def test_the_threshold_of_66_allows_30_degrees_a_joint():
    assert not is_bent(skeleton([30, 30, 30]), 66)
    assert is_bent(skeleton([32, 31, 31]), 66)


def test_a_hairpin_scores_well_but_is_refused():
    assert posture_score(skeleton([0, 175, 0])) > 95
    assert is_bent(skeleton([0, 175, 0]), 66)
