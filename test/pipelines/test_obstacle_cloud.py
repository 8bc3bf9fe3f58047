"""The small cloud for costmaps: what is in it, what is not, and what a costmap makes of it."""

import cv2
import numpy as np
import pytest
from bag_support import camera_recording, read_back, stereo_recording, write_ros2
from cli_support import succeed
from costmap_support import false_cells, floor_plane, marked_cells
from depth_support import LARGE, SMALL, intrinsics, noisy, walk
from hypothesis import given
from hypothesis import strategies as st

from depth_sr_ros import InputError
from depth_sr_ros.files.recordings import read_recording
from depth_sr_ros.messages.camera import Camera, encode_camera
from depth_sr_ros.messages.cloud import depth_to_points, encode_cloud
from depth_sr_ros.messages.depth import encode_depth
from depth_sr_ros.messages.types import Header, Time
from depth_sr_ros.pipelines.depth import OBSTACLES, DepthPipeline
from depth_sr_ros.pipelines.obstacles import ObstacleCloud
from depth_sr_ros.pipelines.settings import DepthSettings
from depth_sr_ros.scoring.peers import RealSenseFilters, librealsense


def camera_of(shape):
    return Camera.pinhole(*shape, *intrinsics(shape))


def node(camera, **settings):
    """A function from the next frame to the (n, 3) points that the depth node publishes."""
    pipeline, stamps = DepthPipeline(DepthSettings(**settings)), iter(range(0, 10**9, 10**9 // 30))
    pipeline.feed("camera_info", encode_camera(camera, Header()))

    def send(metres):
        cloud = pipeline.feed("image", encode_depth(metres, Header(Time(1, next(stamps)))), [OBSTACLES])[
            OBSTACLES
        ]
        assert (cloud.height, cloud.is_dense, cloud.row_step) == (1, True, len(cloud.data))
        return cloud.data.view(np.float32).reshape(cloud.width, 3)

    return send


def count_at(points, depth):
    return np.count_nonzero(abs(points[:, 2] / depth - 1) < 0.04)


@given(shape=st.sampled_from([(1, 1), SMALL, (171, 224), LARGE, (720, 1280)]), wild=st.booleans())
def test_it_fits_400_kilobytes_and_holds_only_readings(shape, wild):
    frame = np.float32(np.exp(np.random.default_rng(0).normal(1, 1 if wild else 0.01, shape)))
    cloud = ObstacleCloud()
    for _ in range(2):
        points = cloud(frame, camera_of(shape), "rectified", DepthSettings(), np.eye(4))
    assert 0 < len(encode_cloud(points, Header()).data) <= 396_000
    assert np.isin(points[:, 2], frame).all()


@pytest.mark.parametrize("shape", [SMALL, LARGE])
def test_a_cable_is_there_in_its_first_frame_even_beside_something_nearer(shape):
    scene = np.full(shape, 4.0)
    scene[:, :41] = 1.0
    scene[:, 42], scene[70, 50:] = 2.0, 3.0
    points = node(camera_of(shape))(noisy(scene, 0.004, np.random.default_rng(0)))
    assert count_at(points, 2) >= shape[0] // 5
    assert count_at(points, 3) >= (shape[1] - 50) // 5


@pytest.mark.parametrize("temporal", [True, False])
@pytest.mark.parametrize("shape", [SMALL, (240, 424)])
def test_a_speck_waits_one_frame_and_a_ghost_never_goes_out(shape, temporal):
    send, (fx, fy, cx, cy) = node(camera_of(shape), temporal=temporal), intrinsics(shape)
    counts = []
    for index, (frame, pose) in enumerate(zip(*walk(shape, 4, speed=3), strict=True)):
        x, y, z, _ = np.linalg.inv(pose) @ [0.1, -0.1, 0.6, 1]  # it moves by several pixels a frame
        row, column = round(y / z * fy + cy), round(x / z * fx + cx)
        frame[row : row + 2, column : column + 2] = z
        frame[90, 20 + 30 * index], frame[100:102, 20 + 30 * index : 23 + 30 * index] = 0.3, 0.4
        points = send(frame)
        counts.append([count_at(points, depth) > 0 for depth in (z, 0.3, 0.4)])
    assert counts == [[False, False, True]] + [[True, False, True]] * 3


def test_it_holds_no_veil():
    scene = np.interp(np.arange(LARGE[1]), [400, 408], [1, 3]) * np.ones(LARGE)
    depths = node(camera_of(LARGE))(noisy(scene, 0.003, np.random.default_rng(0), wavy=True))[:, 2]
    assert np.count_nonzero((depths > 1.05) & (depths < 2.85)) == 0


def test_only_too_far_clears_and_only_when_asked():
    scene = np.full(SMALL, 2.0)
    scene[:40], scene[40:80], scene[80:100] = np.inf, np.nan, 9.0
    assert count_at(node(camera_of(SMALL), max_range=5)(scene), 5) == 0
    points = node(camera_of(SMALL), max_range=5, clear_too_far=True)(scene)
    _, fy, _, cy = intrinsics(SMALL)
    rows = points[:, 1] / points[:, 2] * fy + cy
    assert count_at(points, 5) == 40 * 160 == np.count_nonzero(rows < 99.5)
    assert rows[points[:, 2] == 5].max() < 39.5
    with pytest.raises(InputError, match="needs a max_range"):
        DepthSettings(clear_too_far=True)


def test_replay_writes_it_for_depth_and_for_stereo(tmp_path):
    recording = camera_recording(walk(SMALL, 2)[0], intrinsics(SMALL)) + stereo_recording(2)
    succeed(
        "replay", write_ros2(tmp_path / "in", recording), tmp_path / "out", "--obstacles", "--disparities", 16
    )
    topics = read_back(tmp_path / "out")[0]
    assert topics["/upsampled/obstacles"][1][2].width > 10_000
    assert np.median(topics["/depth/obstacles"][1][2].data.view(np.float32)[2::3]) == pytest.approx(
        1.6, rel=0.05
    )


def costmaps(frames, camera, plane):
    """The cells that the last of the frames marks, by method."""
    send = node(camera)
    clouds = {"raw": depth_to_points(frames[-1], camera), "ours": [send(frame) for frame in frames][-1]}
    if librealsense():
        filters = RealSenseFilters(frames[0].shape, camera.k[0])
        clouds["librealsense"] = depth_to_points([filters(frame) for frame in frames][-1], camera)
    return {name: marked_cells(points, plane) for name, points in clouds.items()}


def assert_gain(false_counts):
    totals = {name: sum(counts[name] for counts in false_counts) for name in false_counts[0]}
    print(totals)
    assert totals["ours"] <= totals["raw"] / 2
    assert totals["ours"] < totals.get("librealsense", np.inf)


def test_a_real_floor_gets_under_half_the_false_cells(data):
    recording, counts = read_recording(data / "depth/recordings/realsense_floor"), []
    for number in recording.references:
        frames, reference = (
            [recording.frame(n) for n in range(number - 8, number + 1)],
            recording.reference(number),
        )
        camera = Camera.pinhole(*reference.shape, *recording.intrinsics)
        truth = depth_to_points(reference, camera)
        plane = floor_plane(truth)
        counts.append(
            {
                name: false_cells(cells, truth, plane)
                for name, cells in costmaps(frames, camera, plane).items()
            }
        )
    assert_gain(counts)


def test_a_generated_room_gets_under_half_the_false_cells_and_loses_no_obstacle():
    shape, rng = (480, 640), np.random.default_rng(0)
    camera, (truths, _) = camera_of(shape), walk(shape, 5)
    plane, pasted = floor_plane(depth_to_points(truths[-1], camera)), np.zeros(shape, bool)
    # They appear in the last frame: a cable, a table leg and a low block, each standing on the floor.
    for rows, columns in (np.s_[400:401, 100:200], np.s_[380:450, 500:502], np.s_[420:435, 300:330]):
        truths[-1][rows, columns] = truths[-1][max(rows.stop, rows.start + 15), columns]
        pasted[rows, columns] = True
    frames = [
        noisy(1 / cv2.GaussianBlur(1 / truth, (0, 0), 1.2), 0.004 * truth, rng, wavy=True) for truth in truths
    ]
    frames[-1][pasted] = noisy(truths[-1], 0.004 * truths[-1], rng, wavy=True)[pasted]
    for frame in frames:
        frame[rng.random(shape) < 2e-4] *= 0.7
    truth, cells = depth_to_points(truths[-1], camera), costmaps(frames, camera, plane)
    assert_gain([{name: false_cells(marked, truth, plane) for name, marked in cells.items()}])
    shown = marked_cells(truth[pasted], plane) & cells["raw"]
    assert len(shown) > 10
    assert all(
        any((x + dx, y + dy) in cells["ours"] for dx in (-1, 0, 1) for dy in (-1, 0, 1)) for x, y in shown
    )
