"""The whole pipeline on simulated recordings: a small case of each kind in the benchmark."""

from dataclasses import replace
from functools import cache

import pytest
from support.scenes import (
    baseline,
    later,
    model,
    recording,
    repeated,
    walk,
    walk_weights,
    weigh,
    weights,
)

from pig_weight_ros.pipeline import Pipeline
from pig_weight_ros.settings import Settings
from pig_weight_ros.sim.scene import Mount
from pig_weight_ros.stages import choice, features

PAIR = (60, 85)


@cache
def clean():
    return weights(recording(kilograms=PAIR).frames())


def by_pig(scene):
    records = weigh(scene.frames())
    owners = [scene.pig_at(record.stamp_ns, record.keypoints_px) for record in records]
    assert sorted(owners, key=str) == list(range(len(scene.walkers)))
    return [records[owners.index(pig)] for pig in range(len(owners))]


@pytest.mark.parametrize(
    ("traffic", "hazards"),
    [
        ("nose_to_tail", ()),
        ("running", ()),
        ("restless", ()),
        ("side_by_side", ("worker",)),
        ("opposite", ()),
        ("single_file", ("cart", "bucket", "dog")),
        ("single_file", ("rails", "wet_floor")),
        ("single_file", ("dark_band",)),
        ("single_file", ("flies", "false_patches")),
        ("single_file", ("dropped_frames",)),
    ],
)
def test_each_pig_gets_one_record_with_its_own_weight(traffic, hazards):
    scene = recording(traffic, PAIR, hazards=hazards)
    records = by_pig(scene)
    assert [record.weight_kg for record in records] == pytest.approx(clean(), rel=0.04)
    assert [record.passage.direction for record in records] == [scene.direction(i) for i in (0, 1)]


@pytest.mark.parametrize(
    ("traffic", "direction"), [("stopping", 1), ("resting", 1), ("turning_back", 0)]
)
def test_a_pig_that_lingers_or_turns_is_counted_once(traffic, direction):
    (record,) = by_pig(recording(traffic, PAIR[:1], mount=Mount(2.9)))
    assert record.weight_kg == pytest.approx(clean()[0], rel=0.04)
    assert record.passage.direction == direction


def test_a_back_that_no_frame_shows_whole_is_pieced_together_with_a_wider_interval():
    scene = recording(kilograms=PAIR, hazards=("bands",))
    records, whole = by_pig(scene), weigh(walk())[0]
    assert [record.weight_kg for record in records] == pytest.approx(clean(), rel=0.04)
    assert records[1].confidence < whole.confidence - 0.03
    best = next(frame for frame in scene.frames() if frame.stamp_ns == records[1].stamp_ns)
    assert not any(weights(repeated(best, 40)))  # a pig that stands still fills no gap


def test_a_mounted_pair_is_never_weighed_as_one():
    for record, alone in zip(by_pig(recording("mounting", PAIR)), clean(), strict=True):
        assert record.refusal or record.weight_kg == pytest.approx(alone, rel=0.05)


def test_a_cow_gets_no_pigs_weight():
    scene = recording(kilograms=PAIR[:1], hazards=("cow",), mount=Mount(2.9))
    assert len([weight for weight in weights(scene.frames()) if weight]) == 1


def test_a_pig_that_stands_for_minutes_gets_a_provisional_weight_at_once_and_one_final_record():
    frames, seen = repeated(baseline()[0], 900, fps=5), []
    pipeline = Pipeline(
        Settings(), model(), lambda frame, _, records: seen.extend((frame, r) for r in records)
    )
    ((final, _),) = pipeline.run(frames)
    ((frame, early),) = seen
    assert frame.stamp_ns - frames[0].stamp_ns <= 2e9
    assert early.passage.passage_id == final.passage.passage_id
    assert [early.weight_kg, final.weight_kg] == pytest.approx([baseline()[1]] * 2, rel=0.001)


def test_the_last_pig_is_weighed_when_the_stream_ends_under_it():
    (record,) = weigh(walk())[:1]
    cut = [frame for frame in walk() if frame.stamp_ns <= record.stamp_ns]
    assert weights(cut)[0] == pytest.approx(record.weight_kg, rel=0.02)


def test_every_lap_of_a_looping_bag_gives_the_same_records():
    lap = [frame for number, frame in enumerate(walk()[:-1]) if number % 10]
    records = weigh(3 * lap)
    assert [r.passage.passage_id for r in records] == 3 * [
        r.passage.passage_id for r in records[:2]
    ]
    assert [r.weight_kg for r in records] == pytest.approx(3 * weights(lap), rel=0.005)


def test_passage_ids_are_unique_and_hold_the_aisle():
    ids = [
        r.passage.passage_id for r in weigh([*walk(), *later(walk(), 60)], passage__aisle="north")
    ]
    assert len(set(ids)) == 4 and all(name.startswith("north-1700000") for name in ids)


def test_colour_is_optional():
    assert weights(replace(f, color_bgr=None) for f in walk()) == pytest.approx(
        walk_weights(), rel=0.005
    )


def test_looking_ahead_changes_no_record_and_leaves_no_work_for_the_closing(monkeypatch):
    expected, work = [record.as_dict() for record in weigh(walk())], []
    for module, name in ((choice, "sight_pig"), (features, "measure_back")):
        slow = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *args, slow=slow: work.append(1) or slow(*args))
    pipeline, records = Pipeline(Settings(), model()), []
    for frame in walk():
        work.clear()
        pigs = pipeline.segmenter.process(pipeline.gate.judge(frame))
        records += pipeline.estimator.process(pipeline.measurer.process(pigs))
        pipeline.segmenter.look_ahead()
        assert len(work) <= 3
    assert [record.as_dict() for record in records if record.passage.closed] == expected
    assert [record.passage.closed for record in records].count(False) == len(expected)


@pytest.mark.parametrize("step_s", [-0.101, -0.45])
def test_a_clock_that_is_stepped_back_a_little_counts_no_pig_twice(step_s):
    stamps = [frame.stamp_ns for frame in walk()]
    middle = stamps.index(weigh(walk())[0].stamp_ns)
    frames = [*walk()[:middle], *later(walk()[middle:], step_s)]
    assert weights(frames) == pytest.approx(walk_weights(), rel=0.01)
