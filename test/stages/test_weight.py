import math

import numpy as np
import pytest
from support.scenes import baseline, model, weigh

from pig_weight_ros.stages.passages import WeightEstimator
from pig_weight_ros.stages.refusals import Refusal
from pig_weight_ros.stages.reports import Back, Passage, Report, Sighting
from pig_weight_ros.stages.weight import weigh_passage

LIVE, CLOSED = Passage("p", 0, 1, False), Passage("p", 0, 1, True)


def back(scale=1.0, score=98.0, unseen=0.0, slope=0.05):
    """The baseline pig's back, with its weight multiplied by about `scale`."""
    (record,) = weigh([baseline()[0]])
    powers = {"m": 1, "m2": 2, "m3": 3}
    features = {
        k: v * scale ** (powers[k.rpartition("_")[2]] / 3) for k, v in record.features.items()
    }
    return Back(
        Sighting("p", 5, np.zeros((5, 2)), np.ones(5, bool), score, unseen, slope, None), features
    )


def record_of(*backs):
    return weigh_passage(CLOSED, list(backs), "test", model())


def width(*backs):
    record = record_of(*backs)
    return math.log(record.high_kg / record.low_kg)


def test_one_wild_frame_is_left_out():
    record = record_of(back(1.3), back(), back(1.005), back(0.995))
    assert record.weight_kg == pytest.approx(baseline()[1], rel=0.002)
    assert record.frames_used == 3


def test_frames_that_disagree_are_refused():
    assert record_of(back(0.85), back(1.15)).refusal is Refusal.INCONSISTENT


def test_more_frames_hardly_narrow_an_uncalibrated_interval():
    many = width(*[back()] * 5)
    assert 0.95 * width(back()) < many < width(back())
    assert 0.2 < many < 0.24


@pytest.mark.parametrize("poor", [{"score": 68}, {"unseen": 0.14}, {"slope": 0.7}, {"scale": 3.5}])
def test_the_interval_widens_with_poor_evidence(poor):
    assert width(back(**poor)) > 1.02 * width(back())
    assert record_of(back(**poor)).confidence < record_of(back()).confidence


def test_a_size_far_outside_the_models_range_is_refused():
    assert record_of(back(6)).refusal is Refusal.OUT_OF_RANGE


def report(passages, backs=()):
    return Report(0, "test", passages, list(backs))


def test_a_passage_gets_a_provisional_record_and_then_exactly_one_final():
    estimator = WeightEstimator(model())
    (early,) = estimator.process(report([LIVE], [back()]))
    assert estimator.process(report([LIVE])) == []
    (final,) = estimator.process(report([CLOSED], [back(1.02)] * 2))
    assert estimator.process(report([CLOSED])) == []
    assert (early.passage.closed, final.passage.closed, final.frames_used) == (False, True, 2)


def test_a_closing_survives_the_loss_of_its_crops():
    estimator = WeightEstimator(model())
    estimator.process(report([LIVE]))
    (record,) = estimator.process(report([CLOSED]))
    assert record.refusal is Refusal.INTERRUPTED


def test_a_dead_upstream_closes_the_passage_once_with_its_provisional_weight():
    estimator = WeightEstimator(model())
    (early,) = estimator.process(report([LIVE], [back()]))
    (final,) = estimator.finish()
    assert final.passage.closed and final.weight_kg == early.weight_kg
    assert estimator.process(report([CLOSED], [back()])) == []


def test_a_restarted_estimator_does_not_repeat_recent_closings():
    assert WeightEstimator(model()).process(report([CLOSED])) == []
