from dataclasses import replace

import cv2
import numpy as np
import pytest
from driver_messages import header, info, points_of
from hypothesis import given
from hypothesis import strategies as st

from depth_sr_ros import InputError
from depth_sr_ros.messages.camera import decode_camera, encode_camera
from depth_sr_ros.messages.cloud import depth_to_points, encode_cloud
from depth_sr_ros.messages.rays import pixel_rays
from depth_sr_ros.messages.types import RegionOfInterest

WIDE_LENS = (0.55, -0.03, 1e-4, -2e-4, -0.002, 0.89, 0.08, -0.012)
FISHEYE = (0.05, -0.01, 0.002, 0.0)
PIXELS = np.dstack(np.meshgrid(np.arange(64), np.arange(48))).reshape(-1, 2)


def test_scaling_keeps_pixel_centres_and_scales_the_baseline():
    sent = info(48, 64, focal=50, centre=(30, 20), tx=-5, d=WIDE_LENS, model="rational_polynomial")
    scaled = encode_camera(decode_camera(sent).scaled(4), header())
    assert (scaled.height, scaled.width) == (192, 256)
    assert scaled.k.tolist() == [200, 0, 121.5, 0, 200, 81.5, 0, 0, 1]
    assert scaled.p.tolist() == [200, 0, 121.5, -20, 0, 200, 81.5, 0, 0, 0, 1, 0]
    assert (tuple(scaled.d), scaled.distortion_model) == (WIDE_LENS, "rational_polynomial")
    np.testing.assert_array_equal(scaled.r, sent.r)


def test_roi_then_binning_are_folded_in_and_cleared():
    roi = RegionOfInterest(x_offset=100, y_offset=40, height=200, width=300)
    sent = info(480, 640, focal=600, centre=(320, 240), binning_x=2, binning_y=4, roi=roi)
    folded = encode_camera(decode_camera(sent, (50, 150)), header())
    assert folded.k.tolist() == [300, 0, 220.5 / 2 - 0.5, 0, 150, 200.5 / 4 - 0.5, 0, 0, 1]
    assert (folded.height, folded.width, folded.binning_x, folded.roi) == (50, 150, 0, RegionOfInterest())


@given(st.sampled_from([2, 4]), st.floats(10, 900), st.floats(-5, 70))
def test_the_pixels_of_an_enlarged_block_look_where_their_parent_did(scale, focal, cx):
    camera = decode_camera(info(6, 8, focal, (cx, 2.0)))
    coarse = depth_to_points(np.ones((6, 8)), camera)
    fine = depth_to_points(np.ones((6 * scale, 8 * scale)), camera.scaled(scale))
    np.testing.assert_allclose(fine.reshape(6, scale, 8, scale, 4).mean((1, 3)), coarse, atol=1e-5)


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        (info(48, 64, focal=0), "uncalibrated"),
        (info(48, 64, focal=np.nan), "damaged"),
        (info(48, 64, focal=-3), "damaged"),
        (info(480, 640), "describes 640x480, but the image is 64x48"),
    ],
)
def test_unusable_camera_info_is_refused(sent, cause):
    with pytest.raises(InputError, match=cause):
        decode_camera(sent, (48, 64))


def test_the_cloud_is_laid_out_as_depth_image_procs():
    metres = np.float32([[2, np.nan, np.inf], [-np.inf, 0, 4]])
    cloud = encode_cloud(depth_to_points(metres, decode_camera(info(2, 3, 2, (1, 0)))), header())
    layout = [(field.name, field.offset, field.datatype, field.count) for field in cloud.fields]
    assert layout == [("x", 0, 7, 1), ("y", 4, 7, 1), ("z", 8, 7, 1)]
    assert (cloud.height, cloud.width, cloud.point_step, cloud.row_step) == (2, 3, 16, 48)
    assert not cloud.is_dense and not cloud.is_bigendian
    expected = np.full((2, 3, 3), np.nan)
    expected[0, 0], expected[1, 2] = (-1, 0, 2), (2, 2, 4)
    np.testing.assert_array_equal(points_of(cloud), expected)


def test_k_serves_where_the_driver_leaves_p_empty():
    sent = info(48, 64)
    without_p = decode_camera(replace(sent, p=np.zeros(12))).scaled(2)
    np.testing.assert_array_equal(without_p.projection, decode_camera(sent).scaled(2).projection)


@pytest.mark.parametrize(
    "left_empty",
    [
        {"k": np.zeros(9)},
        {"k": np.eye(3).ravel()},
        {"p": np.zeros(12), "r": np.zeros(9), "distortion_model": ""},
        {"p": np.eye(3, 4).ravel()},
        {"height": 0, "width": 0},
    ],
)
def test_a_field_left_empty_is_filled_in_from_the_others(left_empty):
    sent = info(48, 64)
    assert decode_camera(replace(sent, **left_empty), (48, 64)) == decode_camera(sent)


def test_cameras_do_not_evict_each_others_rays():
    cameras = [decode_camera(info(48, 64, focal, d=WIDE_LENS)) for focal in range(40, 48)]
    first, again = ([pixel_rays(camera, "distorted") for camera in cameras] for _ in range(2))
    assert all(one is other for one, other in zip(first, again, strict=True))


def test_stride_and_range_thin_the_cloud():
    metres, camera = np.linspace(1, 5, 48 * 64).reshape(48, 64), decode_camera(info(48, 64))
    expected = depth_to_points(np.where((metres < 2) | (metres > 4), np.nan, metres), camera)[::5, ::5]
    np.testing.assert_array_equal(depth_to_points(metres, camera, stride=5, reach=(2, 4)), expected)


@pytest.mark.parametrize("geometry", ["distorted", "radial"])
@pytest.mark.parametrize(
    ("model", "d"),
    [
        ("plumb_bob", (-0.2, 0.05, 1e-3, 2e-3, 0)),
        ("rational_polynomial", WIDE_LENS),
        ("rational_polynomial", (*WIDE_LENS, 0.002, -0.001, 0.003, 0.001, 0.02, -0.03)),
        ("Brown Conrady", (-0.2, 0.05, 1e-3, 2e-3, 0)),
        ("equidistant", FISHEYE),
        ("Kannala Brandt4", FISHEYE),
    ],
)
def test_opencv_projects_every_point_back_onto_its_pixel(model, d, geometry):
    sent = info(48, 64, focal=42, d=d, model=model)
    points = depth_to_points(np.full((48, 64), 2.0), decode_camera(sent), geometry)[..., :3].reshape(-1, 1, 3)
    project = cv2.fisheye.projectPoints if d == FISHEYE else cv2.projectPoints
    seen = project(points.astype(np.float64), np.zeros(3), np.zeros(3), sent.k.reshape(3, 3), sent.d)[0]
    np.testing.assert_allclose(seen.reshape(-1, 2), PIXELS, atol=1e-3)
    measured = np.linalg.norm(points, axis=2) if geometry == "radial" else points[..., 2]
    np.testing.assert_allclose(measured, 2, rtol=1e-6)


def test_no_point_is_made_up_where_the_lens_model_has_no_inverse():
    camera = decode_camera(info(48, 64, focal=30, d=(-0.4, 0, 0, 0, 0)))
    points = depth_to_points(np.ones((48, 64)), camera, "distorted")
    reachable = np.hypot(*((PIXELS - (31.5, 23.5)) / 30).T) < (2 / 3) / 1.2**0.5
    np.testing.assert_array_equal(np.isfinite(points[..., :3]).any(2).ravel(), reachable)


def test_an_unknown_lens_model_is_refused():
    camera = decode_camera(info(4, 4, d=(0.1, 0.2), model="double_sphere"))
    with pytest.raises(InputError, match="double_sphere"):
        depth_to_points(np.ones((4, 4)), camera, "distorted")
