import struct
import tracemalloc
from dataclasses import replace

import cv2
import numpy as np
import pytest
from driver_messages import (
    box_scene,
    compressed,
    compressed_depth,
    header,
    image,
    pixels_of,
    png,
    quantised,
    rvl,
    tiff,
    zstd_transport,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from depth_sr_ros import InputError
from depth_sr_ros.messages.depth import decode_depth, encode_depth
from depth_sr_ros.messages.images import decode_costs, decode_grey, encode_image
from depth_sr_ros.messages.rvl import decode_rvl

MILLIMETRES = box_scene()
HOLES = MILLIMETRES == 0
METRES = np.where(HOLES, np.nan, MILLIMETRES / 1000).astype(np.float32)
GOOD = image(MILLIMETRES, "16UC1")
JPEG = cv2.imencode(".jpg", np.zeros((8, 8), np.uint8))[1].tobytes()


def with_holes_as(value, pixels):
    return np.where(HOLES, value, pixels).astype(pixels.dtype)


SAME_SCENE = {
    "16UC1": GOOD,
    "mono16": image(MILLIMETRES, "mono16"),
    "32FC1": image(METRES, "32FC1"),
    "odd padding": image(MILLIMETRES, "16UC1", padding=3),
    "padded floats": image(METRES, "32FC1", padding=10),
    "big-endian": image(MILLIMETRES, "16UC1", big_endian=True),
    "big-endian floats": image(METRES, "32FC1", big_endian=True, padding=4),
    "holes 65535": image(with_holes_as(65535, MILLIMETRES), "16UC1"),
    "holes 0.0": image(with_holes_as(0, METRES), "32FC1"),
    "holes negative": image(with_holes_as(-1, METRES), "32FC1"),
    "compressedDepth png": compressed_depth("16UC1; compressedDepth png", png(MILLIMETRES)),
    "compressedDepth, no codec": compressed_depth("16UC1; compressedDepth", png(MILLIMETRES)),
    "compressedDepth rvl": compressed_depth("16UC1; compressedDepth rvl", rvl(MILLIMETRES)),
    "compressed": compressed("16UC1; png compressed ", png(MILLIMETRES)),
    "compressed, bare format": compressed("png", png(MILLIMETRES)),
    "compressedDepth, bare format": compressed_depth("16UC1", png(MILLIMETRES)),
    "compressedDepth, no header": compressed("16UC1; compressedDepth png", png(MILLIMETRES)),
    "TIFF": compressed("16UC1; tiff compressed ", tiff(MILLIMETRES)),
    "float TIFF": compressed("32FC1; tiff compressed ", tiff(METRES)),
    "cv_bridge's TIFF of doubles": compressed("tif", tiff(METRES.astype(np.float64))),
    "zstd": zstd_transport(GOOD),
    "zstd, padded big-endian floats": zstd_transport(image(METRES, "32FC1", padding=8, big_endian=True)),
    "64FC1": image(METRES.astype(np.float64), "64FC1"),
    "32SC1": image(with_holes_as(-1, MILLIMETRES.astype(np.int32)), "32SC1"),
    "16SC1": image(with_holes_as(-1, MILLIMETRES.astype(np.int16)), "16SC1"),
    "no channel count": image(METRES, "32FC"),
    "lower case": image(MILLIMETRES, "16uc1"),
    "Z16": image(MILLIMETRES, "Z16"),
    "step left empty": replace(GOOD, step=0),
    "step in pixels": replace(GOOD, step=GOOD.width),
    "last row unpadded": replace(GOOD, step=70, data=image(MILLIMETRES, "16UC1", padding=6).data[:-6]),
    "holes at the largest float": image(with_holes_as(np.finfo(np.float32).max, METRES), "32FC1"),
}


@pytest.mark.parametrize("form", SAME_SCENE)
def test_the_same_scene_gives_the_same_metres(form):
    np.testing.assert_array_equal(decode_depth(SAME_SCENE[form])[0], METRES)


@pytest.mark.parametrize("codec", [png, rvl])
def test_float_compressed_depth_is_within_its_quantisation(codec):
    sent = METRES.copy()
    sent[0, :2] = np.inf, 12
    metres, encoding = decode_depth(quantised(sent, codec))
    sent[0, :2] = np.nan
    assert encoding == "32FC1"
    np.testing.assert_allclose(metres, sent, atol=1e-3)


@pytest.mark.parametrize("counts_per_metre", [10_000, 5000])
def test_other_units_go_in_and_out(counts_per_metre):
    counts = MILLIMETRES * np.uint16(counts_per_metre // 1000)
    metres, _ = decode_depth(image(counts, "16UC1"), unit=1 / counts_per_metre)
    np.testing.assert_array_equal(metres, METRES)
    sent = encode_depth(metres, header(), "16UC1", unit=1 / counts_per_metre)
    np.testing.assert_array_equal(pixels_of(sent, np.uint16), counts)


def test_a_saturated_count_of_float_compressed_depth_is_a_hole():
    message = compressed_depth("32FC1; compressedDepth png", png(np.uint16([[65535, 4041]])), 10100, -1009)
    np.testing.assert_allclose(decode_depth(message)[0], [[np.nan, 2]])


def test_float_millimetres_are_refused_until_they_have_a_unit():
    message = image(MILLIMETRES.astype(np.float32), "32FC1")
    with pytest.raises(InputError, match="set float_unit"):
        decode_depth(message)
    np.testing.assert_array_equal(decode_depth(message, float_unit=0.001)[0], METRES)
    assert np.nanmax(decode_depth(message, float_unit=1)[0]) == 3000


def test_a_simulators_sky_is_not_taken_for_millimetres():
    metres = METRES.copy()
    metres[:20] = 1000
    np.testing.assert_array_equal(decode_depth(image(metres, "32FC1"))[0], metres)


def test_an_offset_moves_readings_and_leaves_holes():
    metres, _ = decode_depth(image(np.uint16([[0, 1000, 65535]]), "16UC1"), 0.0001, offset=0.3)
    np.testing.assert_allclose(metres, [[np.nan, 0.4, np.nan]])


def test_a_wrong_endian_flag_can_be_overruled():
    mislabelled = replace(image(METRES, "32FC1"), is_bigendian=1)
    np.testing.assert_array_equal(decode_depth(mislabelled, byte_order="little")[0], METRES)


def test_infinities_stay_distinct_and_float_zero_is_never_sent():
    sent = np.float32([[np.inf, -np.inf, np.nan, 0, -0.0, -2, 1.5]])
    expected = [[np.inf, -np.inf, np.nan, np.nan, np.nan, np.nan, 1.5]]
    np.testing.assert_array_equal(decode_depth(image(sent, "32FC1"))[0], expected)
    np.testing.assert_array_equal(pixels_of(encode_depth(sent, header()), np.float32), expected)


def test_sixteen_bit_output_rounds_and_never_wraps():
    metres = np.float32([[1.2344, 1.2346, 40, 65.534, 65.535, 66, 1e30, np.inf, -np.inf, np.nan, -1]])
    counts = pixels_of(encode_depth(metres, header(), "16UC1"), np.uint16)
    assert counts.tolist() == [[1234, 1235, 40_000, 65_534, 0, 0, 0, 0, 0, 0, 0]]


HUGE_PNG = png(MILLIMETRES)[:16] + struct.pack(">II", 30_000, 30_000) + png(MILLIMETRES)[24:]
REFUSED = {
    "colour or infrared": image(np.zeros((4, 4, 3), np.uint8), "rgb8"),
    "not 'mono8'": image(np.zeros((4, 4), np.uint8), "mono8"),
    "holds 1535 bytes": replace(GOOD, data=GOOD.data[:-1]),
    "holds 0 bytes": replace(GOOD, data=GOOD.data[:0]),
    "step is 10": replace(GOOD, step=10),
    "empty": replace(GOOD, width=0),
    "4000000000x24, over the limit": replace(GOOD, width=4_000_000_000),
    "JPEG destroys": compressed("16UC1; jpeg compressed", JPEG),
    "JPEG destroys depth": compressed("", JPEG),
    "8-bit grey": compressed("mono8; png compressed", png(np.zeros((4, 4), np.uint8))),
    "16-bit colour": compressed("png", png(np.zeros((4, 4, 3), np.uint16))),
    "not a PNG": compressed("16UC1; compressedDepth png", b""),
    "lacks its header": compressed("32FC1; compressedDepth png", png(MILLIMETRES)),
    "must hold 16UC1": compressed_depth("", png(MILLIMETRES)),
    "not 'bayer_rggb16'": image(MILLIMETRES, "bayer_rggb16"),
    "checksum": compressed("png", png(MILLIMETRES)[:50] + b"\xff" + png(MILLIMETRES)[51:]),
    "more than its header says": zstd_transport(replace(GOOD, height=2)),
    "50000x50000, over the limit": zstd_transport(replace(GOOD, height=50_000, width=50_000)),
    "cut short": compressed("png", png(MILLIMETRES)[:60]),
    "png or rvl": compressed_depth("16UC1; compressedDepth zstd", b""),
    "header is damaged": compressed_depth("32FC1; compressedDepth png", png(MILLIMETRES)),
    "30000x30000, over the limit": compressed("png", HUGE_PNG),
    "60000x60000, over the limit": compressed_depth(
        "16UC1; compressedDepth rvl", struct.pack("<III", 60_000, 60_000, 0)
    ),
    "RVL image is damaged": compressed_depth(
        "16UC1; compressedDepth rvl", struct.pack("<III", 2, 2, 0x70000000)
    ),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_frame_is_refused_with_its_cause(cause):
    with pytest.raises(InputError, match=cause):
        decode_depth(REFUSED[cause])


@pytest.mark.parametrize("cause", [cause for cause in REFUSED if "limit" in cause])
def test_a_claim_of_a_huge_image_allocates_nothing(cause):
    tracemalloc.start()
    with pytest.raises(InputError):
        decode_depth(REFUSED[cause])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000


@given(arrays.arrays(np.uint16, arrays.array_shapes(min_dims=2, max_dims=2, max_side=12)))
def test_rvl_restores_any_image(counts):
    np.testing.assert_array_equal(decode_rvl(rvl(counts)), counts)


def test_rvl_reads_the_high_nibble_first():
    # One zero, two values: +9 (zigzag 18 is the nibbles a, 2), then -1 (zigzag 1).
    assert decode_rvl(struct.pack("<III", 3, 1, 0x12A21000)).tolist() == [[0, 9, 8]]


COMPRESSED = [message for message in SAME_SCENE.values() if hasattr(message, "format")]


@settings(max_examples=500)
@given(
    st.sampled_from([*COMPRESSED, quantised(METRES, rvl), compressed("jpeg", JPEG)]),
    st.lists(st.tuples(st.integers(0, 40) | st.integers(0, 2000), st.integers(0, 255)), max_size=6),
    st.none() | st.integers(0, 400),
    st.sampled_from([lambda message: decode_depth(message)[0], decode_grey]),
)
def test_damaged_compressed_data_gives_an_image_or_an_input_error(message, changes, length, decode):
    data = message.data.copy()
    for at, byte in changes:
        data[at % len(data)] = byte
    try:
        pixels = decode(replace(message, data=data[:length]))
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert pixels.ndim == 2 and pixels.size


@settings(max_examples=300)
@given(
    *[st.integers(0, 9) | st.integers(0, 2**32 - 1)] * 3,
    st.sampled_from(["16UC1", "32FC1", "8UC3", "8UC0", "32FC99999999999", "yuv422", "bgr8", ""]) | st.text(),
    st.sampled_from([decode_depth, decode_grey, decode_costs]),
)
def test_any_image_fields_give_an_image_or_an_input_error(height, width, step, encoding, decode):
    data = np.zeros(min(height * step, 1000), np.uint8)
    try:
        result = decode(replace(GOOD, height=height, width=width, step=step, encoding=encoding, data=data))
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert (result[0] if decode is decode_depth else result).shape[:2] == (height, width)


@pytest.mark.parametrize(("dtype", "encoding"), [("u1", "8UC40"), ("u2", "16UC40"), ("f4", "32FC40")])
def test_cost_volumes_travel_as_images_of_many_channels(dtype, encoding):
    costs = np.random.default_rng(0).integers(0, 250, (5, 7, 40)).astype(dtype)
    assert encode_image(costs, header()).encoding == encoding
    np.testing.assert_array_equal(decode_costs(encode_image(costs, header())), costs)
    np.testing.assert_array_equal(decode_costs(image(costs, encoding, padding=5, big_endian=True)), costs)


def test_camera_images_become_the_same_grey():
    bgr = np.random.default_rng(0).integers(0, 256, (6, 8, 3), dtype=np.uint8)
    grey = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
    for message in [
        image(grey, "mono8"),
        image(bgr, "bgr8"),
        image(bgr[..., ::-1], "rgb8"),
        image(np.dstack([bgr[..., 0], grey]), "yuv422"),
        image(np.dstack([bgr[..., 0], grey]), "uyvy"),
        image(np.dstack([grey, bgr[..., 0]]), "yuyv"),
        image(np.dstack([grey, bgr[..., 0]]), "YUYV"),
        image(np.dstack([bgr, grey]), "8UC4"),
        replace(image(np.vstack([grey, grey[:3]]), "nv12"), height=6),
        zstd_transport(image(bgr, "bgr8")),
        compressed("mono8; png compressed", png(grey)),
        compressed("bgr8; tiff compressed ", tiff(grey)),
    ]:
        np.testing.assert_array_equal(decode_grey(message), grey)
    assert decode_grey(compressed("jpeg", JPEG)).shape == (8, 8)


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_a_bayer_image_of_pure_red_has_reds_brightness(pattern):
    cell = np.uint8([200 * (colour == "r") for colour in pattern]).reshape(2, 2)
    grey = decode_grey(image(np.tile(cell, (4, 4)), f"bayer_{pattern}8"))
    np.testing.assert_allclose(grey, 0.299 * 200, atol=1)
