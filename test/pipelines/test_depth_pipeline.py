from dataclasses import replace
from unittest.mock import Mock

import cv2
import numpy as np
import pytest
from driver_messages import box_scene, compressed_depth, header, image, info, pixels_of, points_of, rvl

from depth_sr_ros import InputError
from depth_sr_ros.models.store import shipped
from depth_sr_ros.pipelines.depth import DEPTH, EDGES, INFO, OBSTACLES, POINTS, DepthPipeline
from depth_sr_ros.pipelines.settings import DepthSettings

SCENE = box_scene()
FRAME = image(SCENE, "16UC1")
LENS = info(24, 32, focal=30, d=(-0.2, 0.05, 0, 0, 0))


def open_depth(warnings=None, **settings):
    return DepthPipeline(
        DepthSettings(**{"scale": 2} | settings), None if warnings is None else warnings.append
    )


@pytest.fixture(scope="module")
def pipeline():
    return open_depth()


def test_outputs_keep_the_header_and_encoding_and_agree_with_each_other():
    pipeline = open_depth()
    pipeline.feed("camera_info", info(24, 32))
    outputs = pipeline.feed("image", image(SCENE, "mono16", second=7))
    assert list(outputs) == [DEPTH, EDGES, INFO, OBSTACLES, POINTS]
    assert outputs.pop(OBSTACLES).header == header(7)
    assert all((out.header, out.height, out.width) == (header(7), 48, 64) for out in outputs.values())
    assert (outputs[DEPTH].encoding, outputs[EDGES].encoding) == ("mono16", "32FC1")
    z = points_of(outputs[POINTS])[..., 2]
    np.testing.assert_allclose(np.nan_to_num(z) * 1000, pixels_of(outputs[DEPTH], np.uint16), atol=0.501)


def test_the_same_scene_gives_the_same_depth_in_any_encoding(pipeline):
    counts = pixels_of(pipeline.feed("image", FRAME)[DEPTH], np.uint16)
    floats = pipeline.feed("image", image((SCENE / 1000).astype(np.float32), "32FC1"))[DEPTH]
    np.testing.assert_allclose(np.nan_to_num(pixels_of(floats, np.float32)) * 1000, counts, atol=0.501)
    unpacked = pipeline.feed("image", compressed_depth("16UC1; compressedDepth rvl", rvl(SCENE)))[DEPTH]
    np.testing.assert_array_equal(pixels_of(unpacked, np.uint16), counts)


def test_infinities_come_out_as_they_went_in(pipeline):
    metres = np.full((8, 8), 2, np.float32)
    metres[1, 1], metres[4, 4], metres[6, 2] = np.inf, -np.inf, 0
    result = pixels_of(pipeline.feed("image", image(metres, "32FC1"))[DEPTH], np.float32)
    metres[6, 2] = np.nan
    np.testing.assert_allclose(result, metres.repeat(2, 0).repeat(2, 1), rtol=1e-3)


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (7, 1), (13, 17)])
@pytest.mark.parametrize("millimetres", [0, 1500, 40_000])
def test_constant_frames_of_any_size_stay_constant(pipeline, shape, millimetres):
    result = pipeline.feed("image", image(np.full(shape, millimetres, np.uint16), "16UC1"))[DEPTH]
    assert (result.height, result.width) == (2 * shape[0], 2 * shape[1])
    np.testing.assert_allclose(pixels_of(result, np.uint16), millimetres, rtol=1e-3)


def test_depth_flows_without_usable_intrinsics_and_stale_ones_are_never_sent():
    warnings = []
    pipeline = open_depth(warnings)
    for sent, cause in [(None, "no CameraInfo"), (info(24, 32, 0), "uncalibrated"), (info(12, 16), "16x12")]:
        if sent:
            pipeline.feed("camera_info", sent)
        assert set(pipeline.feed("image", FRAME)) == {DEPTH, EDGES}
        assert cause in warnings[-1]
    assert pipeline.feed("image", image(box_scene(12, 16), "16UC1"))[POINTS].width == 32
    pipeline.feed("camera_info", info(24, 32))
    assert pipeline.feed("image", FRAME)[POINTS].width == 64


def test_the_frame_after_a_bad_one_is_served(pipeline):
    with pytest.raises(InputError):
        pipeline.feed("image", replace(FRAME, encoding="bgr8"))
    assert DEPTH in pipeline.feed("image", FRAME)


def test_only_what_is_wanted_is_computed():
    pipeline = open_depth([])
    assert pipeline.feed("image", FRAME, [POINTS]) == {}
    pipeline.stream = network = Mock(wraps=pipeline.stream)
    pipeline.feed("camera_info", info(24, 32))
    assert list(pipeline.feed("image", FRAME, [INFO])) == [INFO]
    network.assert_not_called()
    assert list(pipeline.feed("image", FRAME, [DEPTH])) == [DEPTH]
    assert network.call_args.args[2] is False  # no edge map


def cloud_of_a_wall(sent, topic="/depth/image_raw", **settings):
    pipeline = open_depth(**settings)
    pipeline.connect({"image": topic})
    pipeline.feed("camera_info", sent)
    return points_of(pipeline.feed("image", image(np.full((24, 32), 2000, np.uint16), "16UC1"))[POINTS])


def test_auto_geometry_follows_the_preset_the_info_and_the_topic():
    rectified, distorted = (cloud_of_a_wall(LENS, geometry=name) for name in ("rectified", "distorted"))
    assert np.abs(rectified - distorted).max() > 0.05
    rotated = replace(LENS, r=cv2.Rodrigues(np.array([0, 0.01, 0]))[0].ravel())
    np.testing.assert_array_equal(cloud_of_a_wall(LENS), distorted)
    np.testing.assert_array_equal(cloud_of_a_wall(LENS, "/direct/image"), distorted)
    np.testing.assert_array_equal(cloud_of_a_wall(LENS, "/depth/image_rect_raw"), rectified)
    np.testing.assert_array_equal(cloud_of_a_wall(rotated), rectified)
    np.testing.assert_allclose(np.linalg.norm(cloud_of_a_wall(LENS, camera="ifm"), axis=2), 2, rtol=1e-3)


def test_the_cloud_takes_stride_and_range_from_the_settings():
    assert cloud_of_a_wall(LENS, cloud_stride=4).shape == (12, 16, 3)
    assert np.isnan(cloud_of_a_wall(LENS, max_range=1.5)).all()
    assert np.isnan(cloud_of_a_wall(LENS, min_range=2.5)).all()


def test_a_model_file_is_loaded_by_path_and_sets_the_scale(tmp_path, pipeline):
    path = tmp_path / "my caméra.npz"
    path.write_bytes(shipped("sensor_x2").read_bytes())
    result = open_depth(model=str(path), scale="auto").feed("image", FRAME)[DEPTH]
    np.testing.assert_array_equal(result.data, pipeline.feed("image", FRAME)[DEPTH].data)
    with pytest.raises(InputError, match="x2"):
        open_depth(model=str(path), scale=4)
