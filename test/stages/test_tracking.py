import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pig_weight_ros.stages.finding import Detection
from pig_weight_ros.stages.tracking import Tracker

ALONG = np.array([0.65, 0.5, 0, -0.33, -0.5])


def detection(x, y, sign=1, length=1.0):
    points = np.c_[x + sign * length * ALONG, np.full(5, y), np.full(5, 0.65)]
    return Detection(points, np.abs(points[:, 0]) < 1.3)


def follow(frames):
    """`frames` are (seconds, {pig: detection}).

    Returns the pigs in each track, and its direction.
    """
    tracker, members, ended = Tracker(1.5), {}, []
    for seconds, pigs in frames:
        tracks, gone = tracker.update(list(pigs.values()), int(seconds * 1e9))
        ended += gone
        for name, track in zip(pigs, tracks, strict=True):
            members.setdefault(track, set()).add(name)
    return sorted((sorted(members[t]), tracker.direction(t)) for t in ended + tracker.end_all())


@given(st.floats(0.3, 3), st.integers(10, 30), st.sampled_from([1, -1]), st.integers(0, 999))
def test_a_packed_group_keeps_its_identities_through_noise_and_lost_frames(speed, fps, sign, seed):
    rng = np.random.default_rng(seed)
    starts = {
        (row, lane): -1.6 - 1.35 * row - rng.uniform(0, 0.05)
        for row in range(3)
        for lane in range(2)
    }
    frames = []
    for number in range(int(6.2 / speed * fps)):
        if number % 7 != 3:
            places = {key: start + speed * number / fps for key, start in starts.items()}
            pigs = {
                key: detection(
                    sign * x + rng.normal(0, 0.02), 0.3 * key[1] + rng.normal(0, 0.01), sign
                )
                for key, x in places.items()
                if abs(x) < 1.5
            }
            frames.append((number / fps, pigs))
    assert follow(frames) == [([key], sign) for key in sorted(starts)]


def test_pigs_that_pass_each_other_are_not_swapped():
    steps = np.arange(-1.5, 1.5, 0.1)
    frames = [(x, {"a": detection(x, 0), "b": detection(-x, 0.3, -1)}) for x in steps]
    assert follow(frames) == [(["a"], 1), (["b"], -1)]


def test_a_track_survives_a_second_out_of_sight():
    frames = [
        (x, {} if -0.5 < x < 0.5 else {"a": detection(x, 0)}) for x in np.arange(-1.5, 1.5, 0.1)
    ]
    assert follow(frames) == [(["a"], 1)]


def test_a_pig_that_backs_out_has_no_direction():
    frames = [(t, {"a": detection(-abs(t), 0)}) for t in np.arange(-1.5, 1.5, 0.1)]
    assert follow(frames) == [(["a"], 0)]
