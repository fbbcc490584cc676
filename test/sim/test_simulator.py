import csv

import numpy as np
import pytest
from support.scenes import build, json_lines, recording

from pig_weight_ros.sim.body import Pose, pose_body
from pig_weight_ros.sim.build import TOP, draw_shape
from pig_weight_ros.sim.mesh import box, ellipsoid, loft
from pig_weight_ros.sim.motion import TICK_S, Plan, walk


def test_closed_meshes_have_their_volume():
    assert box((1, 2, 3), (2, 4, 6)).volume_m3 == pytest.approx(6)
    assert ellipsoid((1, 2, 3), detail=60).volume_m3 == pytest.approx(8 * np.pi, rel=0.005)


@pytest.mark.parametrize("kilograms", [20, 100, 300])
def test_mass_is_volume_times_density_in_any_pose(kilograms):
    pig = build(kilograms)
    bent = pose_body(pig, Pose(bend=0.8, head_lift=-1))
    assert pig.weight_kg == pytest.approx(kilograms)
    assert (
        0.9 < loft(bent.rings).volume_m3 * pig.density_kg_m3 / kilograms < 0.98
    )  # the rest is legs


def test_what_a_camera_cannot_see_moves_mass_by_three_percent():
    scores = np.random.default_rng(0).standard_normal((600, 3))
    pigs = [draw_shape(np.random.default_rng(1), 100, 1, hidden) for hidden in scores]
    assert np.std(np.log([pig.weight_kg for pig in pigs])) == pytest.approx(0.03, abs=0.002)
    upper = np.array([pig.rings[:, : 2 * TOP] for pig in pigs[:20]])
    assert np.ptp(upper, axis=0).max() < 0.01


def test_proportions_and_their_spread_agree_with_tape_measured_pigs(data):
    table = np.genfromtxt(data / "tables/body_measures.csv", delimiter=",", names=True)
    pigs = [build(weight, seed) for seed, weight in enumerate(table["BW240"][:300])]

    def tape(points):
        return np.linalg.norm(np.diff(points, axis=0), axis=1).sum()

    measures = {
        "BL": lambda pig: tape(pig.rings[2 : pig.index(1.1) + 1, TOP]),
        "BH": lambda pig: pig.ring(0.8)[TOP, 2],
        "AC": lambda pig: tape(pig.ring(0.52)[[*range(4 * TOP), 0]]),
        "CDE": lambda pig: np.ptp(pig.ring(0.7)[:, 2]),
        "SW": lambda pig: np.ptp(pig.ring(0.8)[:, 1]),
        "CD": lambda pig: np.ptp(pig.ring(0.66)[:, 1]),
        "WW": lambda pig: np.ptp(pig.ring(0.37)[:, 1]),
        "HD": lambda pig: np.ptp(pig.ring(0.17)[:, 1]),
    }
    for column, measure in measures.items():
        real = table[column] / 100 / np.cbrt(table["BW240"])
        ours = np.array([measure(pig) / np.cbrt(pig.weight_kg) for pig in pigs])
        spreads = [
            np.subtract(*np.quantile(np.log(values), (0.84, 0.16))) for values in (ours, real)
        ]
        assert np.median(ours) == pytest.approx(np.median(real), rel=0.06), column
        assert 0.6 < spreads[0] / spreads[1] < 1.4, column


def test_a_seed_fixes_a_recording_and_colour_does_not_change_its_depth():
    one, again, other = (
        recording(seed=s, color=c).frame(15) for s, c in ((1, True), (1, False), (2, True))
    )
    np.testing.assert_array_equal(one.depth_mm, again.depth_mm)
    assert not np.array_equal(one.depth_mm, other.depth_mm)
    assert one.color_bgr.shape == (480, 640, 3) and again.color_bgr is None


def test_simulate_writes_a_bag_that_weighs_near_its_truth(cli, tmp_path):
    assert cli("simulate", tmp_path / "bag", "--pigs", 2, "--fps", 8, "--turn", 170)[0] == 0
    truth = list(csv.DictReader((tmp_path / "bag/true_weights.csv").read_text().splitlines()))
    records = json_lines(cli("weigh", tmp_path / "bag", "--json")[1])
    for pig, record in zip(truth, records, strict=True):
        assert record["low_kg"] < float(pig["weight_kg"]) < record["high_kg"]
        assert record["stamp"] == pytest.approx(float(pig["time"]), abs=0.5)
        assert record["direction"] == int(pig["direction"]) == -1


def test_simulate_overwrites_nothing_and_names_its_choices(cli, tmp_path):
    (tmp_path / "notes.txt").write_text("keep")
    code, _, (error,) = cli("simulate", tmp_path)
    assert code == 1 and "exists already" in error
    assert "single_file" in cli("simulate", tmp_path / "new", "--traffic", "flying")[2][0]


def test_pigs_that_start_far_away_arrive_in_their_turn():
    plans = [Plan(build(), 1.0, behind_m=behind) for behind in (0, 40, 100)]
    walkers = walk(np.random.default_rng(0), plans, 3.0, 1.0)
    assert [walker.nearest_s for walker in walkers] == pytest.approx([3, 43, 103], abs=0.3)
    assert all(abs(walker.state(walker.nearest_s)[0]) < 0.05 for walker in walkers)
    assert walkers[0].state(103)[0] > 20 and walkers[2].state(0)[0] < -20
    assert max(len(walker.path) for walker in walkers) < 60 / TICK_S
