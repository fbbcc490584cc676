from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from support import messages as m
from support.libraries import decoder, pairing
from support.scenes import LENS, baseline, pig, still, view_of, weights, write_calibration

from pig_weight_ros.camera.assembly import Assembler
from pig_weight_ros.camera.calibration import from_camera_info
from pig_weight_ros.camera.intrinsics import Intrinsics
from pig_weight_ros.errors import InputError
from pig_weight_ros.settings import CameraSettings
from pig_weight_ros.sim.scene import Mount

TOPICS = {
    "depth": "/d/image",
    "depth_info": "/d/camera_info",
    "color": "/c/image",
    "color_info": "/c/camera_info",
}
TINY = np.ones((2, 2), np.uint16)


class Camera:
    def __init__(self, **settings):
        self.warnings = []
        self.assembler = Assembler(
            CameraSettings(**settings), TOPICS, self.warnings.append, decoder(), pairing()
        )

    def frame(self, depth, **others):
        for stream, message in others.items():
            self.assembler.add(stream, message)
        (capture,) = self.assembler.add("depth", depth) + self.assembler.flush()
        return self.assembler.decode(capture, "test")


def spoilt_floats(depth_mm):
    metres = depth_mm.astype(np.float32) / 1000
    draws = np.random.default_rng(0).integers(100, size=metres.shape)
    for number, value in enumerate((np.nan, np.inf, -np.inf, 0)):
        metres[draws == number] = value
    return metres


ENCODINGS = {
    "mono16": lambda f: m.image(f.depth_mm, "mono16", padding=2),
    "32FC1": lambda f: m.image(f.depth_mm / np.float32(1000), "32FC1"),
    "png": lambda f: m.compressed("16UC1; png compressed ", m.encoded(f.depth_mm)),
    "compressedDepth png": lambda f: m.compressed_depth(f.depth_mm, "png"),
    "compressedDepth rvl": lambda f: m.compressed_depth(f.depth_mm, "rvl"),
    "compressedDepth float": lambda f: m.compressed_depth(f.depth_mm, "png", floats=True),
    "cloud": lambda f: m.cloud(m.points_of(f)),
}


@pytest.mark.parametrize("encode", ENCODINGS.values(), ids=ENCODINGS)
def test_every_encoding_gives_the_same_weight(encode):
    frame, weight = baseline()
    decoded = Camera().frame(encode(frame), depth_info=m.info(LENS))
    assert weights([decoded]) == pytest.approx([weight], rel=0.005)


@pytest.mark.parametrize(
    "axes", [np.eye(3), np.diag([1, -1, -1]), [[0, 0, 1], [-1, 0, 0], [0, -1, 0]]]
)
def test_an_unordered_cloud_needs_no_camera_info(axes):
    frame, weight = baseline()
    points = m.points_of(frame)[frame.depth_mm > 0] @ np.array(axes, np.float32).T
    decoded = Camera().frame(m.cloud(np.random.default_rng(0).permutation(points)[None]))
    assert weights([decoded]) == pytest.approx([weight], rel=0.005)


@pytest.mark.filterwarnings("error")
def test_nan_and_infinities_barely_move_the_weight():
    frame, weight = baseline()
    decoded = Camera().frame(
        m.image(spoilt_floats(frame.depth_mm), "32FC1"), depth_info=m.info(LENS)
    )
    assert weights([decoded]) == pytest.approx([weight], rel=0.015)


@pytest.mark.parametrize(
    "lens",
    [
        replace(LENS, distortion=(-0.25, 0.08, 0.001, -0.001, 0)),
        replace(LENS, distortion=(0.5, -0.1, 0, 0, 0, 0.8, -0.05, 0)),
        replace(LENS, distortion=(0.05, 0.01, 0, 0), fisheye=True),
    ],
)
def test_a_distorting_lens_gives_the_same_weight(lens):
    straight, bent = (still([pig(x=0.1, y=0.25)], lens=each) for each in (LENS, lens))
    decoded = Camera().frame(m.image(bent.depth_mm, "16UC1"), depth_info=m.info(lens))
    assert weights([decoded]) == pytest.approx(weights([straight]), rel=0.015)


@pytest.mark.parametrize("value", [np.nan, 0.0])
def test_bad_intrinsics_name_their_topic_and_a_good_message_or_a_file_cures_them(value, tmp_path):
    depth = m.image(baseline()[0].depth_mm, "16UC1")
    bad = m.info(LENS, k=np.full(9, value), p=np.full(12, value))
    camera = Camera()
    with pytest.raises(InputError, match=r"/d/camera_info.*calibration file"):
        camera.frame(depth, depth_info=bad)
    assert camera.frame(depth, depth_info=m.info(LENS)).intrinsics == LENS
    overridden = Camera(calibration_file=str(write_calibration(tmp_path / "lens.yaml")))
    assert overridden.frame(depth, depth_info=bad).intrinsics == LENS


def test_a_shrunk_image_is_refused_until_its_info_explains_it():
    frame, weight = baseline()
    camera, half = Camera(), m.image(frame.depth_mm[::2, ::2], "16UC1")
    with pytest.raises(InputError, match=r"320x240.*640x480"):
        camera.frame(half, depth_info=m.info(LENS))
    binned = camera.frame(half, depth_info=m.info(LENS, binning_x=2, binning_y=2))
    renewed = camera.frame(half, depth_info=m.info(binned.intrinsics))
    assert renewed.intrinsics.fx == LENS.fx / 2
    assert weights([frame, replace(renewed, stamp_ns=frame.stamp_ns + 10**10)]) == pytest.approx(
        [weight] * 2, rel=0.03
    )


def test_camera_info_as_drivers_really_fill_it():
    size, distorted = (640, 480), replace(LENS, distortion=(0.1, 0, 0, 0, 0, 0.1, 0, 0))
    assert from_camera_info(m.info(LENS, k=np.zeros(9)), size) == LENS
    assert from_camera_info(m.info(distorted, distortion_model="plumb_bob"), size) == distorted
    assert from_camera_info(m.info(distorted), size, rectified=True) == LENS
    assert from_camera_info(m.info(LENS, roi=(100, 40, 200, 300)), (300, 200)).cx == LENS.cx - 100
    with pytest.raises(InputError, match="another resolution"):
        from_camera_info(m.info(LENS, width=1280, height=960), (1280, 960))


def test_a_frame_without_intrinsics_names_the_missing_topic():
    with pytest.raises(InputError, match="no intrinsics on /d/camera_info"):
        Camera().frame(m.image(TINY, "16UC1"))


@pytest.mark.parametrize("depth_rows", [400, 480])
@pytest.mark.parametrize("link", ["tf", "parameter", None])
def test_unaligned_colour_is_reprojected_or_left_out(depth_rows, link):
    depth_lens = Intrinsics(640, depth_rows, 480, 480, 320, depth_rows / 2)
    color_lens = replace(LENS, distortion=(0.05, 0, 0, 0, 0))
    frame = still([pig()], mount=Mount(2.0), lens=depth_lens, wear=0)
    on_pig = view_of([pig()], mount=Mount(2.0, y_m=-0.025), lens=color_lens).owner == 0
    color = np.repeat(on_pig[..., None], 3, axis=2).astype(np.uint8) * 255
    camera = Camera(depth_to_color="0 -0.025 0 0 0 0 1" if link == "parameter" else "")
    links = [("link", "d", (0, 0.1, 0), (0, 0, 0, 1)), ("link", "c", (0, 0.125, 0), (0, 0, 0, 1))]
    decoded = camera.frame(
        m.image(frame.depth_mm, "16UC1", frame_id="d"),
        depth_info=m.info(depth_lens, "d"),
        color=m.image(color, "bgr8", frame_id="c"),
        color_info=m.info(color_lens, "c"),
        tf=m.transforms(*(links if link == "tf" else [])),
    )
    if link is None:
        assert decoded.color_bgr is None
        assert "alignment" in camera.warnings[0]
    else:
        assert (decoded.color_bgr[frame.depth_mm < 1700] > 127).mean() > 0.985


def paired_stamps(events):
    pairs, joiner = [], pairing()
    for is_color, stamp_ms in events:
        pairs += joiner.add(m.image(TINY, "16UC1", int(stamp_ms * 1e6)), is_color)
    stamps = [
        [x and x.header.stamp.sec * 1000 + x.header.stamp.nanosec // 10**6 for x in p]
        for p in pairs + joiner.flush()
    ]
    return stamps, joiner


@pytest.fixture(autouse=True)
def ros_stamps(monkeypatch):
    """message_filters insists on rclpy's own time type."""
    with suppress(ImportError):
        from pig_weight_ros.ros.sensor_messages import to_header

        monkeypatch.setattr(
            m,
            "header",
            lambda stamp_ns=0, frame_id="camera", store=None: to_header(stamp_ns, frame_id),
        )


@pytest.mark.parametrize("color_first", [True, False])
def test_stamps_a_millisecond_apart_pair_in_either_order(color_first):
    events = [
        e
        for t in range(0, 660, 66)
        for e in [(True, t + 1), (False, t)][:: 1 if color_first else -1]
    ]
    assert paired_stamps(events)[0][1:] == [[t, t + 1] for t in range(66, 660, 66)]


def test_drifting_colour_is_never_paired_with_a_distant_frame_and_its_lag_is_known():
    events = [e for n in range(701) for e in [(False, 1000 + 66 * n), (True, 1000 + 65 * n)]]
    stamps, joiner = paired_stamps(events)
    assert [depth for depth, _ in stamps] == [1000 + 66 * n for n in range(701)]
    assert max(abs(depth - color) for depth, color in stamps if color) < 16
    assert joiner.color_lag_ns == 700 * 10**6


def test_every_lap_of_a_lossy_looping_bag_gives_the_same_pairs():
    lap = [(c, 66 * n) for n in range(1, 301) for c in (True, False) if c or n % 10]
    stamps, _ = paired_stamps(3 * lap)
    assert stamps == 3 * [[66 * n, 66 * n] for n in range(1, 301) if n % 10]
