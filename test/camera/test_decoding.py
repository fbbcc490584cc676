import struct
import tracemalloc
from contextlib import suppress
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from support import messages as m
from support.libraries import decoder

from pig_weight_ros.camera.clouds import cloud_to_depth
from pig_weight_ros.camera.compressed_depth import decode_compressed_depth, decode_rvl
from pig_weight_ros.camera.frame import to_millimetres
from pig_weight_ros.errors import InputError

shapes = array_shapes(min_dims=2, max_dims=2, max_side=24)
depths = arrays(np.uint16, shapes, elements=st.one_of(st.just(0), st.integers(0, 65535)))
DEPTH = np.random.default_rng(0).integers(0, 3, (24, 32)).astype(np.uint16) * 1234
COLOR = cv2.resize(np.random.default_rng(0).integers(40, 200, (2, 2, 3), np.uint8), (32, 24))


@given(depths, st.sampled_from(["16UC1", "mono16"]), st.integers(0, 5), st.booleans())
def test_raw_depth_survives_padding_and_byte_order(depth, encoding, padding, big_endian):
    decoded = decoder().depth(m.image(depth, encoding, padding=padding, big_endian=big_endian))
    np.testing.assert_array_equal(decoded, depth)


@given(depths, st.sampled_from(["png", "rvl"]))
def test_compressed_depth_is_exact(depth, coding):
    np.testing.assert_array_equal(decoder().depth(m.compressed_depth(depth, coding)), depth)


def test_rvl_matches_a_stream_worked_out_from_its_description():
    # 1 zero, 2 values: +5 is zigzag 10, as nibbles A 1; then -1 is zigzag 1. Then 1 zero, 0 values.
    assert decode_rvl(struct.pack("<III", 4, 1, 0x12A11100)).tolist() == [[0, 5, 4, 0]]


@pytest.mark.parametrize("coding", ["png", "rvl"])
def test_compressed_float_depth_uses_the_headers_scale(coding):
    decoded = to_millimetres(decoder().depth(m.compressed_depth(DEPTH, coding, floats=True)))
    np.testing.assert_allclose(decoded, DEPTH, atol=1)


def test_nan_infinity_zero_and_saturation_are_no_reading():
    floats = np.array([[np.nan, np.inf, -np.inf, 0, -1, 1e38, 2.4]], np.float32)
    assert to_millimetres(floats).tolist() == [[0, 0, 0, 0, 0, 0, 2400]]
    assert to_millimetres(np.array([[65535, 2400]], np.uint16)).tolist() == [[0, 2400]]


@pytest.mark.parametrize(
    ("message", "tolerance"),
    [
        (m.image(COLOR, "bgr8", padding=3, big_endian=True), 0),
        (m.image(COLOR[..., ::-1], "rgb8"), 0),
        (m.image(cv2.cvtColor(COLOR, cv2.COLOR_BGR2BGRA), "bgra8"), 0),
        (m.image(cv2.cvtColor(COLOR, cv2.COLOR_BGR2RGBA), "rgba8"), 0),
        (m.image(cv2.cvtColor(COLOR, cv2.COLOR_BGR2YUV_UYVY), "yuv422"), 10),
        (m.compressed("rgb8; jpeg compressed bgr8", m.encoded(COLOR, ".jpg")), 15),
        (m.compressed("png", m.encoded(COLOR)), 0),
    ],
)
def test_colour_comes_out_as_bgr(message, tolerance):
    np.testing.assert_allclose(decoder().color(message), COLOR, atol=tolerance)


@given(arrays(np.float32, (3, 5, 3), elements=st.floats(-9, 9, width=32)), st.integers(0, 8))
def test_clouds_survive_padding(points, padding):
    np.testing.assert_array_equal(
        decoder().points(m.cloud(points, row_padding=padding)), points.reshape(-1, 3)
    )


def png_claiming(side):
    return m.encoded(np.zeros((side, side), np.uint8))


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (
            m.compressed("16UC1; jpeg compressed ", m.encoded(COLOR[..., 0], ".jpg")),
            "compressedDepth",
        ),
        (m.compressed("16UC1; png compressed ", m.encoded(DEPTH)[:60]), "cut short"),
        (m.compressed("16UC1; compressedDepth rvl", bytes(12) + m.rvl(DEPTH)[:-9]), "cut short"),
        (m.compressed("16UC1; compressedDepth rvl", bytes(12) + b"\xff" * 40), "limit"),
        (m.compressed("16UC1; compressedDepth png", bytes(12) + png_claiming(6000)), "limit"),
        (replace(m.image(DEPTH, "16UC1"), height=10**9), "limit"),
        (replace(m.image(DEPTH, "16UC1"), height=25), "cut short"),
        (replace(m.image(DEPTH, "16UC1"), step=3), "cut short"),
        (replace(m.image(DEPTH, "16UC1"), width=0), "empty"),
        (m.image(DEPTH, "banana"), "encoding"),
        (m.image(COLOR, "rgb8"), "colour-mapped"),
        (m.image(COLOR[..., 0], "mono8"), "8-bit"),
    ],
)
def test_bad_depth_is_refused_with_its_cause_and_without_spending_memory(message, cause):
    decode = decoder().depth
    tracemalloc.start()
    with pytest.raises(InputError, match=cause):
        to_millimetres(decode(message))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 << 20


@settings(max_examples=400)
@given(
    st.sampled_from(["png", "rvl"]),
    st.lists(st.tuples(st.integers(0), st.integers(0, 255))),
    st.integers(0),
)
def test_fuzzed_compressed_depth_decodes_or_is_refused(coding, edits, cut):
    data = bytearray(m.compressed_depth(DEPTH, coding, floats=True).data)
    for place, value in edits:
        data[place % len(data)] = value
    with suppress(InputError):
        depth = decode_compressed_depth(
            f"32FC1; compressedDepth {coding}", bytes(data[: len(data) - cut % 40])
        )
        assert to_millimetres(depth).dtype == np.uint16


@settings(max_examples=300)
@given(st.integers(0, 40), st.integers(0, 40), st.binary(max_size=300))
def test_random_rvl_has_its_stated_size_or_is_refused(width, height, body):
    with suppress(InputError):
        assert decode_rvl(struct.pack("<II", width, height) + body).shape == (height, width)


sizes = st.one_of(st.integers(0, 70), st.integers(0, 2**32 - 1))


@settings(max_examples=200)
@given(
    sizes,
    sizes,
    sizes,
    sizes,
    st.sampled_from(["16UC1", "32FC1", "bgr8", "yuv422", "8UC0", "16UC999", "nv12", ""]),
)
def test_fuzzed_sizes_decode_or_are_refused(height, width, step, offset, encoding):
    image = replace(m.image(DEPTH, encoding), height=height, width=width, step=step)
    cloud = replace(
        m.cloud(np.ones((9, 9, 3), np.float32)), height=height, width=width, row_step=step
    )
    cloud.fields[2].offset = offset
    with suppress(InputError):
        assert to_millimetres(decoder().depth(image)).shape == (height, width)
    with suppress(InputError):
        assert decoder().color(image).shape[1:] == (width, 3)
    with suppress(InputError):
        assert decoder().points(cloud).shape == (height * width, 3)


@given(arrays(np.float32, (600, 3), elements=st.floats(width=32), fill=st.floats(0.5, 3, width=32)))
def test_fuzzed_clouds_give_an_image_or_are_refused(points):
    with suppress(InputError):
        depth, lens = cloud_to_depth(points)
        assert depth.shape == (lens.height, lens.width)
