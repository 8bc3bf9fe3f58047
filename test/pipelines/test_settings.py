import argparse

import pytest

from depth_sr_ros import InputError
from depth_sr_ros.cli.setting_options import add_setting_options, given_settings
from depth_sr_ros.pipelines.cameras import info_topic_beside
from depth_sr_ros.pipelines.settings import ALL_SETTINGS, ConfidenceSettings, DepthSettings


@pytest.mark.parametrize(
    ("name", "given", "parsed"),
    [
        ("scale", "4", 4),
        ("scale", 4.0, 4),
        ("scale", " Auto ", "auto"),
        ("threshold", 1, 1.0),
        ("depth_unit", "1e-4", 0.0001),
        ("depth_unit", "1/5000", 0.0002),
        ("intrinsics", [525, 525.0, 319.5, 239.5], "525 525.0 319.5 239.5"),
        ("disparities", 64.0, 64),
        ("matcher", "True", True),
        ("image_transport", "compressedDepth", "compressedDepth"),
    ],
)
def test_values_are_read_as_users_type_them(name, given, parsed):
    value = ALL_SETTINGS[name].parse(name, given)
    assert (value, type(value)) == (parsed, type(parsed))


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("scale", 3),
        ("scale", True),
        ("threshold", 1.5),
        ("threshold", "nan"),
        ("threshold", "0,5"),
        ("disparities", 64.5),
        ("disparities", "inf"),
        ("threads", True),
        ("model", 7),
        ("camera", "kinect9"),
        ("max_range", [1.0]),
    ],
)
def test_a_bad_value_is_refused_by_name(name, given):
    with pytest.raises(InputError, match=f"^{name} must be"):
        ALL_SETTINGS[name].parse(name, given)


def test_an_empty_range_is_refused():
    with pytest.raises(InputError, match="max_range"):
        DepthSettings(min_range=3, max_range=2)


@pytest.mark.parametrize(
    "text", ["525 525 320", "0 525 320 240", "525,5 525,5 319,5 239,5", "nan 1 1 1", "a"]
)
def test_unusable_intrinsics_are_refused(text):
    with pytest.raises(InputError, match="intrinsics must be"):
        DepthSettings(intrinsics=text)


def test_options_reach_the_group_that_declares_them():
    parser = argparse.ArgumentParser()
    add_setting_options(parser, [*DepthSettings.declared(), *ConfidenceSettings.declared()])
    values = given_settings(parser.parse_args(["--depth-unit", "0.0002", "--threshold", "0.7"]))
    assert DepthSettings.from_values(values) == DepthSettings(depth_unit=0.0002)
    assert ConfidenceSettings.from_values(values) == ConfidenceSettings(threshold=0.7)


@pytest.mark.parametrize(
    ("image", "info"),
    [
        ("/camera/depth/image_raw", "/camera/depth/camera_info"),
        ("/camera/depth/image_raw/compressedDepth", "/camera/depth/camera_info"),
        ("/camera/depth/image_raw/zstd", "/camera/depth/camera_info"),
        ("/my_blaze/blaze_depth_map", "/my_blaze/blaze_camera_info"),
        ("/depth", "/camera_info"),
        ("depth", "camera_info"),
    ],
)
def test_the_info_topic_lies_beside_the_image(image, info):
    assert info_topic_beside(image) == info
