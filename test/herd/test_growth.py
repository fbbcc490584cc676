import csv
import json
from collections import defaultdict
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import theilslopes
from support.herd import DAY, on_day, record, store

from pig_weight_ros.herd.database import reading
from pig_weight_ros.herd.growth import fit_growth
from pig_weight_ros.herd.page import render_page
from pig_weight_ros.herd.report import Report
from pig_weight_ros.herd.series import Series
from pig_weight_ros.settings import HerdSettings


def walks(curves, model=lambda day: ("m1", 1.0), tagged=True, days=42, seed=0):
    """Three noisy passages a day. A curve gives the true weight, or None to stay away."""
    rng, events = np.random.default_rng(seed), []
    for day in range(days):
        name, bias = model(day)
        for pig, curve in enumerate(curves):
            for visit in range(3 if curve(day) else 0):
                at = day * DAY + 3600 * visit + 30 * pig
                events.append(record(at, curve(day) * bias * rng.normal(1, 0.012), name))
                events += [(at, f"{pig:03d}")] if tagged else []
    return events


def steady(start_kg, gain=0.9):
    return lambda day: start_kg + gain * day


def open_alerts(herd):
    return {(alert["kind"], alert["animal_id"]) for alert in herd("alerts")}


def test_weight_and_gain_stand_up_to_outliers(db, herd):
    wild = [record(day * DAY - 900, 170) for day in range(0, 42, 3)]
    store(db, walks([steady(50)]) + wild + [(day * DAY - 900, "000") for day in range(0, 42, 3)])
    (pig,) = herd("growth")
    assert pig["weight_kg"] == pytest.approx(50 + 0.9 * 41, abs=1)
    assert pig["gain_kg_per_day"] == pytest.approx(0.9, abs=0.03)
    daily = [day["weight_kg"] for day in herd("growth", "--daily")]
    assert daily == pytest.approx(50 + 0.9 * np.arange(42), rel=0.03)


def test_the_gains_range_holds_the_truth_about_nine_times_in_ten():
    rng, day, held = np.random.default_rng(1), np.arange(30), []
    for _ in range(300):
        growth = fit_growth(Series(day, 60 + 0.9 * day + rng.normal(0, 1, 30), 0 * day))
        held.append(abs(growth.gain_kg_per_day - 0.9) < 1.645 * growth.gain_sd)
    assert 0.85 < np.mean(held) < 0.97


@pytest.mark.parametrize("tagged", [True, False], ids=["tags", "no tags"])
@pytest.mark.parametrize(("bias", "since"), [(1.1, 21), (0.85, 21), (1.1, 40), (0.85, 39)])
def test_a_change_of_model_is_neither_growth_nor_an_alert(db, herd, bias, since, tagged):
    pigs = [steady(50 + pig) for pig in range(4)]
    store(db, walks(pigs, lambda day: ("m1", 1) if day < since else ("m2", bias), tagged))
    for row in herd("growth") + herd("pens"):
        assert row["gain_kg_per_day"] == pytest.approx(0.9 * bias, rel=0.05)
        assert row["recent_gain_kg_per_day"] == pytest.approx(0.9 * bias, rel=0.25)
    assert herd("alerts", "--all") == []


def test_untagged_pigs_give_pen_figures_and_a_refill_starts_afresh(db, herd):
    starts = np.linspace(100, 120, 9)
    pigs = [lambda day, kg=kg: kg + day if day < 10 else kg / 4 + 0.7 * day for kg in starts]
    store(db, walks(pigs, tagged=False, days=30))
    (pen,) = herd("pens")
    assert (pen["first_date"], pen["animals"], herd("growth"), herd("alerts")) == (
        on_day(10),
        None,
        [],
        [],
    )
    assert pen["weight_kg"] == pytest.approx(27.5 + 0.7 * 29, abs=0.5)
    assert pen["sd_kg"] == pytest.approx(starts.std() / 4, rel=0.2)
    assert pen["gain_kg_per_day"] == pytest.approx(0.7, abs=0.03)


def test_the_shipping_list_and_dates_follow_the_window(db, herd):
    store(db, walks([steady(kg) for kg in (50, 77, 85, 105)]))
    listed = [(pig["animal_id"], pig["status"]) for pig in herd("shipping")]
    assert listed == [("003", "over"), ("002", "ready"), ("001", "soon")]
    lightest = herd("growth")[0]
    assert on_day(72) <= lightest["ship_date"] <= on_day(80) < lightest["ship_by_date"]
    assert len(herd("shipping", "--set", "herd.ship_min_kg=80")) == 4


def test_each_trouble_raises_its_own_alert_once(db, herd):
    pigs = [
        lambda day: 50 + 0.9 * day - 0.45 * max(day - 24, 0),
        lambda day: 50 + 0.9 * day - 8 * (day > 38),
        lambda day: 50 + 0.9 * day if day < 38 else None,
        *3 * [lambda day: 90 + 0.9 * day if day < 37 else None],  # shipped
        *(steady(50 + pig) for pig in range(3)),
    ]
    events = walks(pigs)
    for start in range(0, len(events), 250):
        store(db, events[start : start + 250])
    expected = {("stalled_growth", "000"), ("weight_loss", "001"), ("not_seen", "002")}
    assert open_alerts(herd) - {("stalled_growth", "001")} == expected
    assert len(herd("alerts", "--all")) == len(open_alerts(herd))
    store(db, [record(42 * DAY, 88), (42 * DAY, "002")])
    assert ("not_seen", "002") not in open_alerts(herd)


@pytest.mark.parametrize("tagged", [True, False], ids=["tags", "no tags"])
def test_a_pen_that_grows_apart_is_flagged(db, herd, tagged):
    pigs = [steady(48 + 0.4 * pig, 0.65 + 0.05 * pig) for pig in range(12)]
    store(db, walks(pigs, tagged=tagged))
    assert open_alerts(herd) == {("widening_pen", None)}


def test_drift_is_shown_and_ends_with_a_new_calibration(db, herd):
    def pairs(day, model, bias):
        times = day * DAY + 60 * np.arange(10.0)
        return [e for at in times for e in (record(at, 80 * bias, model), (at, 80 + at % 7 / 10))]

    store(db, pairs(0, "m1", 1.01))
    assert open_alerts(herd) == set()
    store(db, pairs(20, "m1", 1.06))
    assert ("calibration_drift", None) in open_alerts(herd)
    assert herd("pens")[0]["drift_share"] == pytest.approx(0.056, abs=0.005)
    store(db, pairs(21, "m2", 1.0))
    assert ("calibration_drift", None) not in open_alerts(herd)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(
    st.lists(
        st.tuples(
            st.integers(0, 12) | st.integers(0, 500),
            st.none() | st.floats(0.01, 700) | st.just(80),
            st.sampled_from(["m1", "m1", "m2", "m3"]),
            st.sampled_from(["", "1", "1", "2"]),
        ),
        max_size=60,
    )
)
def test_any_weights_give_finite_figures_and_a_page(tmp_path_factory, visits):
    path, events = tmp_path_factory.mktemp("any") / "herd.db", []
    for number, (day, kg, model, tag) in enumerate(visits):
        at = day * DAY + 60 * number
        events += [record(at, kg, model), (at, tag)] if tag else [record(at, kg, model)]
    store(path, events)
    with reading(path) as db:
        report = Report(db, HerdSettings())
        json.dumps(report.animals + report.pens, allow_nan=False)
        assert all(row["weight_kg"] > 0 for row in report.animals + report.pens)
        assert "nan" not in render_page(db, HerdSettings(), "lb", "aisle", "1")


def test_feed_comes_from_the_equation_or_the_farms_table(cli, db, herd, tmp_path):
    store(db, [record(0, 100), (0, "1"), record(60, 10), (60, "2")])
    by_equation = (8407 + 9081) / 2 * 0.004184 / 13.8
    assert [pig["feed_kg_per_day"] for pig in herd("growth")] == [round(by_equation, 2), None]
    path = tmp_path / "feed.csv"
    path.write_text("From (kg);Feed (kg/day);Diet\n60;2,8;Finisher\n8;0,6;Starter\n")
    pigs = herd("growth", "--set", f"herd.feed_table={path}")
    assert [(p["feed_kg_per_day"], p["diet"]) for p in pigs] == [
        (2.8, "Finisher"),
        (0.6, "Starter"),
    ]
    path.write_text("from,feed\n60,28\n")
    code, _, (line,) = cli("herd", "growth", "--db", db, "--set", f"herd.feed_table={path}")
    assert code == 1 and "line 2" in line


def test_real_feeder_gains_agree_with_a_robust_fit(data, herd):
    path, visits = data / "tables/feeder_visits.csv", defaultdict(lambda: defaultdict(list))
    rows = list(csv.DictReader(path.read_text().splitlines()))
    for row in rows:
        if row["animal_number"] and float(row["weight"]):
            day = date.fromisoformat(row["visit_time"][:10]).toordinal()
            visits[row["animal_number"]][day].append(float(row["weight"]) / 1000)
    (result,) = herd("import", path)
    assert result["added"] == len(rows)
    assert result["flagged"]["zero"] == sum(row["weight"] == "0" for row in rows)
    assert {
        pig["animal_id"]: pig["gain_kg_per_day"]
        for pig in herd("growth")
        if pig["days_weighed"] > 7
    } == {
        animal: pytest.approx(
            theilslopes(list(map(np.median, days.values())), list(days))[0], rel=0.05
        )
        for animal, days in visits.items()
        if len(days) > 7
    }


@pytest.mark.parametrize("weeks", [4, 6, 8])
def test_real_forecasts_beat_a_straight_line(data, herd, table, weeks):
    pigs = defaultdict(list)
    for row in csv.DictReader((data / "tables/dietox.csv").read_text().splitlines()):
        pigs[row["Pig"]].append(float(row["Weight"]))
    rows = [(pig, week + 1, kg[week]) for pig, kg in pigs.items() for week in range(weeks)]
    herd("import", table(rows, ("Pig", "Time", "Weight")), "--week-one", on_day(0))
    errors = []
    for pig in herd("growth"):
        if len(kg := pigs[pig["animal_id"]]) >= weeks + 4:
            line = np.polyval(np.polyfit(range(weeks), kg[:weeks], 1), weeks + 3)
            errors.append(np.abs(np.array([pig["forecast_28_days_kg"], line]) - kg[weeks + 3]))
    ours, straight = np.mean(errors, axis=0)
    assert len(errors) > 60 and ours < straight
