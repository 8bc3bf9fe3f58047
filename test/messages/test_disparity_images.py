import numpy as np
import pytest
from driver_messages import disparity, header, image, pixels_of

from depth_sr_ros import InputError
from depth_sr_ros.messages.disparity import decode_disparity, encode_disparity
from depth_sr_ros.messages.types import RegionOfInterest

TRUE = np.random.default_rng(0).integers(3 * 16, 15 * 16, (6, 10)).astype(np.float32) / 16
TRUE[:, 0] = TRUE[2, 4] = np.nan
WRAPPED = RegionOfInterest(x_offset=70, y_offset=7, height=2**32 - 15, width=2**32 - 78)


def holes_as(value):
    return np.nan_to_num(TRUE, nan=value)


def from_depthai():
    message = disparity(holes_as(0), low=2.5, high=12.0, t=0.00075, step=1 / 32)
    message.image.is_bigendian = 1
    return message


def truly_big_endian():
    message = disparity(TRUE)
    message.image = image(TRUE, "32FC1", big_endian=True)
    return message


DRIVERS = {
    "stereo_image_proc": disparity(holes_as(-1), window=WRAPPED),
    "stereo_image_proc, unequal principal points": disparity(holes_as(1.5), window=WRAPPED),
    "depth_image_proc": disparity(holes_as(0), high=np.inf, step=0.125),
    "depth_image_proc, no Tx": disparity(holes_as(0), high=np.nan, t=0.0),
    "ZED": disparity(-holes_as(np.inf), low=16.0, high=0.25, step=0.0),
    "ZED, ROS 1": disparity(-TRUE, low=-16.0, high=-0.25, t=-0.1),
    "ZED, positive": disparity(TRUE, low=16.0, high=0.25),
    "depthai": from_depthai(),
    "big-endian": truly_big_endian(),
    "nothing filled in": disparity(holes_as(0), high=0.0, f=0.0, t=0.0, step=0.0),
    "oversized window": disparity(TRUE, window=RegionOfInterest(2, 2, 600, 800)),
}


@pytest.mark.parametrize("driver", DRIVERS)
def test_every_driver_gives_the_same_disparity(driver):
    decoded = decode_disparity(DRIVERS[driver])
    np.testing.assert_array_equal(decoded.pixels, TRUE)
    assert decoded.baseline >= 0 and not decoded.minimum > decoded.maximum


def test_a_real_window_is_honoured():
    window = RegionOfInterest(x_offset=5, y_offset=1, height=3, width=4)
    expected = np.full_like(TRUE, np.nan)
    expected[1:4, 5:9] = TRUE[1:4, 5:9]
    np.testing.assert_array_equal(decode_disparity(disparity(TRUE, window=window)).pixels, expected)


def test_zero_and_negative_disparities_are_valid_within_the_searched_range():
    decoded = decode_disparity(disparity(np.float32([[-5, -4, 0, 3]]), low=-4.0))
    np.testing.assert_array_equal(decoded.pixels, [[np.nan, -4, 0, 3]])


@pytest.mark.parametrize("low", [-8.0, 0.0, 2.5])
def test_all_invalid_pixels_share_one_lowest_value_that_gives_no_depth(low):
    keep = TRUE > 8
    sent = encode_disparity(decode_disparity(disparity(TRUE, low=low)), header(), keep)
    pixels = pixels_of(sent.image, np.float32)
    np.testing.assert_array_equal(pixels == pixels.min(), ~keep)
    np.testing.assert_array_equal(pixels[keep], TRUE[keep])
    assert pixels.min() < min(sent.min_disparity, 0)
    assert (sent.f, sent.t, sent.min_disparity, sent.header) == (50, 0.1, low, header())


def test_an_integer_disparity_image_is_refused():
    message = disparity(TRUE)
    message.image = image(np.zeros((4, 4), np.uint16), "16UC1")
    with pytest.raises(InputError, match="must be 32FC1"):
        decode_disparity(message)
