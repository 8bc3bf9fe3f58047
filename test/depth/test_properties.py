"""What a robot relies on, under default settings."""

import cv2
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from depth_sr_ros.depth.resampling import repeat
from depth_sr_ros.simulation.depth_cameras import random_camera
from depth_sr_ros.simulation.depth_scenes import generated_scene

SIZE = 48
seeds = st.integers(0, 2**32 - 1)
ranges = st.floats(0.2, 12)
angles = st.sampled_from([0, np.pi / 4, np.pi / 2, np.pi]) | st.floats(0, 2 * np.pi)
turns = st.integers(0, 3)
noise_levels = st.sampled_from([0.001, 0.002, 0.005, 0.01, 0.02])


def along(angle, scale=1):
    """Each pixel centre's distance from the image centre in that direction, in input pixels."""
    y, x = (np.mgrid[: SIZE * scale, : SIZE * scale] + 0.5) / scale - SIZE / 2
    return x * np.cos(angle) + y * np.sin(angle)


def turned(sensor, metres, turn):
    return np.rot90(sensor(np.rot90(metres, turn)).depth, -turn)


def noisy_frames(metres, deviation, seed, count):
    return metres + deviation * np.random.default_rng(seed).standard_normal((count, *metres.shape))


def camera_frame(seed):
    rng = np.random.default_rng(seed)
    return random_camera(rng, generated_scene(rng, 4 * SIZE), 4)


@given(near=ranges, ratio=st.floats(1.03, 20), angle=angles, offset=st.floats(-20, 20))
@example(near=0.8, ratio=5 / 0.8, angle=0, offset=0)
def test_a_clean_step_leaves_nothing_between_its_surfaces(sensor, near, ratio, angle, offset):
    out = sensor(np.where(along(angle) > offset, near, near * ratio)).depth
    assert np.minimum(abs(out / near - 1), abs(out / near / ratio - 1)).max() < 0.02


@given(
    near=ranges, ratio=st.floats(1.03, 20), lean=st.sampled_from([0, 0, 0.2, 0.5, 1]), seed=seeds, turn=turns
)
def test_a_pole_one_pixel_wide_survives_in_every_row(sensor, near, ratio, lean, seed, turn):
    rows, wall = np.arange(SIZE), np.full((SIZE, SIZE), near * ratio)
    wall[rows, (lean * rows).astype(int) + seed % (SIZE - int(lean * (SIZE - 1)))] = near
    assert abs(turned(sensor, wall, turn).min(1) / near - 1).max() < 0.02


@given(near=ranges, ratio=st.floats(1.06, 20), place=st.tuples(*[st.integers(0, SIZE - 1)] * 2), seed=seeds)
@example(near=0.8, ratio=16, place=(0, 46), seed=1177)
@example(near=1, ratio=1.06, place=(15, 0), seed=15)
def test_a_lone_near_pixel_survives(sensor, near, ratio, place, seed):
    (wall,) = noisy_frames(np.full((SIZE, SIZE), near * ratio), 0.005 * near * ratio * (seed % 2), seed, 1)
    wall[place] = near
    out = sensor(wall).depth.reshape(SIZE, sensor.scale, SIZE, sensor.scale)
    assert out[place[0], :, place[1]].min() == pytest.approx(near, rel=0.05)


@given(depth=ranges, noise=noise_levels, column=st.integers(4, SIZE - 5), seed=seeds, turn=turns)
def test_a_pole_five_deviations_out_of_noise_keeps_its_height(sensor, depth, noise, column, seed, turn):
    wall, height = np.full((SIZE, SIZE), depth), 5 * noise * depth
    wall[:, column] -= height
    outs = np.array([turned(sensor, frame, turn) for frame in noisy_frames(wall, noise * depth, seed, 3)])
    profile = outs[:, :, column * sensor.scale : (column + 1) * sensor.scale].mean((0, 1))
    assert depth - profile.min() >= 0.8 * height


@pytest.mark.parametrize(("depth", "noise"), [(0.4, 0.001), (2.0, 0.005), (1.0, 0.01), (9.0, 0.02)])
def test_a_noisy_wall_comes_out_unbiased_and_steady(sensor, depth, noise):
    frames = noisy_frames(np.full((SIZE, SIZE), depth), noise * depth, 0, 24)
    outs = np.array([sensor(frame).depth for frame in frames], np.float64)
    assert outs.mean() == pytest.approx(depth, rel=0.0005)
    variance = outs.var(0, ddof=1)
    border = np.ones(variance.shape, bool)
    border[sensor.scale : -sensor.scale, sensor.scale : -sensor.scale] = False
    assert np.sqrt(variance.mean()) <= noise * depth / 4
    assert np.sqrt(variance[border].mean()) <= noise * depth / 4
    assert outs[:, border].mean() == pytest.approx(depth, rel=0.001)


@given(depth=ranges, slope=st.floats(0.001, 0.012), angle=angles)
def test_a_slanted_plane_stays_in_place_up_to_the_border(sensor, depth, slope, angle):
    out = sensor(depth / (1 + slope * along(angle))).depth
    shift = (depth / out - 1) / slope - along(angle, sensor.scale)  # input pixels
    border = np.concatenate([shift[0], shift[-1], shift[:, 0], shift[:, -1]])
    assert abs(shift.mean()) < 0.04
    assert abs(shift).mean() < 0.06
    assert abs(border).mean() < 0.2


@given(seed=seeds)
def test_holes_stay_holes_and_nothing_but_veils_is_dropped(sensor, seed):
    frame = camera_frame(seed)
    frame[np.random.default_rng(seed).random(frame.shape) < 0.05] = np.nan
    around = np.pad(frame, 1, constant_values=np.nan)
    pairs = (around[:-2, 1:-1], around[2:, 1:-1]), (around[1:-1, :-2], around[1:-1, 2:])
    on_a_slope = np.any(
        [(np.minimum(*pair) < frame / 1.004) & (np.maximum(*pair) > frame * 1.004) for pair in pairs], 0
    )
    dropped, holes = np.isnan(sensor(frame).depth), repeat(np.isnan(frame), sensor.scale)
    assert dropped[holes].all()
    assert not (dropped & ~holes & ~repeat(on_a_slope, sensor.scale)).any()


@given(depth=ranges, share=st.floats(0.01, 0.9), seed=seeds)
def test_holes_do_not_pull_on_their_neighbours(sensor, depth, share, seed):
    holes = np.random.default_rng(seed).random((SIZE, SIZE)) < share
    assert np.nanmax(abs(sensor(np.where(holes, 0, depth)).depth / depth - 1)) < 0.002


@given(seed=seeds, wild=st.booleans())
def test_output_stays_near_the_range_of_the_input_around_it(sensor, seed, wild):
    frame = np.exp(np.random.default_rng(seed).normal(0, 1, (SIZE, SIZE))) if wild else camera_frame(seed)
    window = np.ones((5, 5), np.uint8)
    lowest = repeat(cv2.erode(np.nan_to_num(frame, nan=1e9), window), sensor.scale)
    highest = repeat(cv2.dilate(np.nan_to_num(frame), window), sensor.scale)
    out = sensor(frame).depth
    assert not ((out < 0.9 * lowest) | (out > 1.1 * highest)).any()


@given(seed=seeds, factor=st.floats(0.001, 1000))
def test_scaling_the_input_scales_the_output(sensor, seed, factor):
    frame = camera_frame(seed)
    ratio = sensor(frame * factor).depth / sensor(frame).depth / factor
    assert np.mean(abs(ratio - 1) > 0.001) <= 0.001
