from dataclasses import replace

import numpy as np
import pytest
from driver_messages import image, info, pixels_of, points_of

from depth_sr_ros import InputError
from depth_sr_ros.messages.types import Header, RegionOfInterest
from depth_sr_ros.pipelines.depth import DEPTH, POINTS, DepthPipeline
from depth_sr_ros.pipelines.depth_input import DepthInput
from depth_sr_ros.pipelines.settings import DepthSettings

VGA = info(480, 640, 554)
STALE = info(480, 640, 277, (160, 120))
LENS = (-0.2, 0.05, 0, 0, 0)


def camera_of(sent, frame="optical", shape=None, **settings):
    warnings = []
    source = DepthInput(DepthSettings(**settings), "/depth", warnings.append)
    return source.camera(sent, shape or (sent.height, sent.width), frame), warnings


def in_frame(name):
    return replace(VGA, header=Header(frame_id=name))


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        (STALE, "centre of a 320x240 image"),
        (info(480, 640, 910, (641, 358)), "centre of a 1282x716 image"),
        (info(480, 848, 385, (322, 238)), "centre of a 644x476 image"),
        (info(400, 640, 450, (320, 240)), "centre of a 640x480 image"),
        (info(480, 640, 554, (0, 0)), "centre of a 0x0 image"),
        (replace(VGA, p=info(480, 640, 277).p), "contradicts its K"),
        (replace(VGA, p=STALE.p, d=np.array(LENS)), "P has the centre"),
    ],
)
def test_intrinsics_of_another_resolution_are_refused_until_trusted_or_replaced(sent, cause):
    with pytest.raises(InputError, match=cause):
        camera_of(sent)
    assert camera_of(sent, trust_camera_info=True)[0].p == tuple(sent.p)
    assert camera_of(sent, intrinsics="[554, 555, 319.5, 239.5]")[0].k[:6] == (554, 0, 319.5, 0, 555, 239.5)


@pytest.mark.parametrize(("stale", "used"), [("k", "P"), ("p", "K")])
def test_where_only_one_matrix_is_stale_the_other_is_used(stale, used):
    camera, (warning,) = camera_of(replace(VGA, **{stale: getattr(STALE, stale)}))
    assert camera == camera_of(VGA)[0]
    assert warning.endswith(f"{used} is used")


@pytest.mark.parametrize(
    ("sent", "shape"),
    [
        (info(576, 640, 504, (325, 338)), None),  # an Azure Kinect
        (info(375, 1242, 721, (609.6, 172.9)), None),  # KITTI
        (info(200, 640, 554, (320, 40)), None),  # the top cropped off
        (info(480, 640, 554, tx=-27), None),
        (replace(info(480, 640, 554, d=LENS), p=info(480, 640, 470).p), None),
        (replace(VGA, roi=RegionOfInterest(300, 200, 100, 200)), (100, 200)),
        (in_frame(""), None),
        (in_frame("/optical"), None),
    ],
)
def test_real_cameras_pass_without_a_word(sent, shape):
    assert camera_of(sent, shape=shape)[1] == []


def test_another_frames_info_is_refused_if_it_is_the_colour_cameras_and_else_named():
    with pytest.raises(InputError, match="another camera's"):
        camera_of(in_frame("camera_color_optical_frame"), "camera_depth_optical_frame")
    (warning,) = camera_of(in_frame("front"), "rear")[1]
    assert "'front'" in warning and "'rear'" in warning


@pytest.fixture(scope="module")
def run():
    pipeline = DepthPipeline(DepthSettings(scale=1))

    def run(wall, topic="/depth", d=(0.0,) * 5, frame="optical", **settings):
        warnings = []
        pipeline.settings, pipeline.warn = DepthSettings(scale=1, **settings), warnings.append
        pipeline.connect({"image": topic})
        header = Header(frame_id=frame)
        pipeline.feed("camera_info", replace(info(24, 32, d=d, model=""), header=header))
        pixels = np.full((24, 32), wall)
        sent = replace(image(pixels, "32FC1" if pixels.dtype == np.float32 else "16UC1"), header=header)
        outputs = pipeline.feed("image", sent)
        return np.median(pixels_of(outputs[DEPTH], pixels.dtype)), points_of(outputs[POINTS]), warnings

    return run


@pytest.mark.parametrize(
    ("wall", "settings", "written"),
    [
        (np.uint16(8000), {"camera": "maixsense"}, 2000),
        (np.uint16(11486), {"camera": "blaze"}, 2000),
        (np.uint16(11486), {"topic": "/front/blaze_depth_map"}, 2000),
        (np.uint16(32768), {"camera": "blaze", "depth_offset": 1, "depth_unit": "2/65535"}, 2000),
        (np.uint16(10_000), {"depth_unit": 0.0002}, 10_000),
        (np.float32(2000), {"float_unit": 0.001}, 2),
        (np.float32(2), {"depth_unit": 0.001}, 2),
    ],
)
def test_a_wall_at_two_metres_is_there_in_every_unit(run, wall, settings, written):
    depth, points, _ = run(wall, **settings)
    assert depth == pytest.approx(written, rel=1e-3)
    np.testing.assert_allclose(points[..., 2], 2, rtol=2e-3)


def test_a_safevisionary_cloud_follows_sicks_lens_model(run):
    _, points, _ = run(np.uint16(8000), d=LENS, camera="safevisionary2")
    seen = np.array([-15.5, -11.5]) / 50
    ray = [*seen * (1 + LENS[0] * seen @ seen + LENS[1] * (seen @ seen) ** 2), 1]
    np.testing.assert_allclose(points[0, 0], 2 * np.divide(ray, np.linalg.norm(ray)), rtol=2e-3)


def test_what_a_preset_cannot_know_is_warned_of(run):
    wall = np.uint16(2000)
    assert "optical_frame_id" in run(wall, camera="gazebo", frame="robot/base_link/rgbd_camera")[2][0]
    assert "0.3 to 10 m" in run(wall, camera="blaze")[2][0]
    assert run(wall, camera="gazebo", frame="camera_link_optical")[2] == []
    assert run(wall, camera="blaze", depth_unit=0.0001)[2] == run(wall, frame="base_link")[2] == []
