import math
from dataclasses import replace

import numpy as np
import pytest
from support.herds import herd
from support.scenes import model

from pig_weight_ros.errors import InputError
from pig_weight_ros.learning import baselines
from pig_weight_ros.learning.animals import Weighing, folds_of
from pig_weight_ros.learning.calibration import fit_calibration, screen
from pig_weight_ros.learning.metrics import score


def prior():
    return model().manifest.prior


def scores_on_new_animals(train, **kind):
    test = herd(60, seed=len(train) + 7919 * int(train[0].scale_kg * 10), **kind)
    return score(np.array([a.scale_kg for a in test]), baselines.calibrated(prior())(train, test))


def test_one_weight_moves_the_constant_most_of_the_way_and_nothing_else():
    calibration = fit_calibration(herd(1, scatter=0), prior())
    constant, *others = calibration.coefficients
    assert 0.85 * math.log(1.12) < constant < math.log(1.12)
    assert np.abs(others).max() < 1e-9
    assert calibration.log_sd * math.sqrt(1 + calibration.covariance[0][0]) > 0.06


def test_the_slope_is_freed_only_as_the_data_allow():
    few, many = (fit_calibration(herd(n, slope=0.1), prior()).coefficients[1] for n in (4, 400))
    assert few < 0.06 and many == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize(
    ("count", "scatter", "low", "high"),
    [(3, 0.035, 0.88, 0.99), (20, 0.035, 0.86, 0.94), (40, 0.07, 0.86, 0.94)],
)
def test_intervals_cover_as_they_claim_over_repeated_draws(count, scatter, low, high):
    draws = [
        scores_on_new_animals(herd(count, seed=seed, scatter=scatter), scatter=scatter)
        for seed in range(60)
    ]
    assert low < np.mean([draw.coverage for draw in draws]) < high
    assert abs(np.mean([draw.bias_kg for draw in draws])) < 1.5


def test_conformal_intervals_start_at_nineteen_animals_however_often_one_is_weighed():
    assert fit_calibration(herd(19), prior()).interval == "conformal"
    repeated = fit_calibration(5 * herd(18), prior())
    assert (repeated.interval, repeated.animals) == ("Student's t", 18)
    assert repeated.coefficients == pytest.approx(fit_calibration(herd(18), prior()).coefficients)


def test_a_truck_total_calibrates_the_herd():
    animals = herd(40)
    truck = Weighing(
        "truck", np.mean([a.scale_kg for a in animals]), tuple(a.records[0] for a in animals), 40
    )
    assert abs(scores_on_new_animals([truck]).bias_kg) < 1.5


@pytest.mark.parametrize(
    ("factor", "cause"), [(10, "decimal point"), (2.2, "pounds"), (0.7, "typing error")]
)
def test_a_typing_error_is_named_and_left_out(factor, cause):
    animals = herd(12)
    animals[4] = replace(animals[4], scale_kg=animals[4].scale_kg * factor, label="line 6")
    kept, (suspect,) = screen(animals, prior())
    assert len(kept) == 11 and str(suspect).startswith("line 6") and cause in str(suspect)


def test_a_whole_table_in_the_wrong_unit_is_refused():
    with pytest.raises(InputError, match=r"--unit.*pounds"):
        screen([replace(a, scale_kg=2.2 * a.scale_kg) for a in herd(5, offset=1)], prior())


def test_folds_keep_each_animal_on_one_side():
    animals = 3 * herd(20)
    folds = folds_of(animals, 4)
    assert set(folds) == {0, 1, 2, 3} and (folds.reshape(3, 20) == folds[:20]).all()


def test_scores_of_known_errors():
    estimates = np.array([(110, 105, 115), (190, 170, 210), (np.nan,) * 3])
    found = score(np.array([100.0, 200, 50]), estimates)
    assert (found.mae_kg, found.rmse_kg, found.bias_kg, found.coverage) == (10, 10, 0, 0.5)
    assert (found.mape, found.r2, found.share_weighed) == pytest.approx((0.075, 0.96, 2 / 3))
    assert found.agreement_high_kg == pytest.approx(1.96 * math.sqrt(200))


@pytest.mark.parametrize("method", [baselines.linear, baselines.quadratic, baselines.rbf])
def test_each_baseline_beats_guessing_the_mean(method):
    animals = herd(200)
    truth, folds = np.array([a.scale_kg for a in animals]), folds_of(animals)
    ours, guess = (
        score(truth, baselines.held_out(m, animals, folds))
        for m in (method, baselines.guess_the_mean)
    )
    assert ours.mae_kg < 0.5 * guess.mae_kg
