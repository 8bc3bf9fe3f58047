"""What a robot relies on among thin things, clutter and veils, on small and large frames."""

import cv2
import numpy as np
import pytest
from depth_support import (
    LARGE,
    SMALL,
    blocks,
    heights_kept,
    intrinsics,
    noise_levels,
    noisy,
    ranges,
    seeds,
    small_things,
    with_things,
)
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from depth_sr_ros.depth.resampling import repeat
from depth_sr_ros.simulation.obstacles import foliage, mesh_mask

few = settings(max_examples=6, phases=[Phase.generate])  # shrinking on large frames takes minutes


@pytest.fixture(
    params=[(SMALL, 4), (SMALL, 2), (SMALL, 1), (LARGE, 2), (LARGE, 1)],
    ids=lambda p: f"{p[0][1]}x{p[1]}",
    scope="module",
)
def camera(request, upsampler):
    shape, scale = request.param
    return shape, lambda metres: upsampler(scale)(metres, edges=False).depth


@few
@given(depth=ranges, noise=noise_levels, wavy=st.booleans(), seed=seeds)
def test_faint_things_keep_their_height(camera, depth, noise, wavy, seed):
    (shape, clean), rng = camera, np.random.default_rng(seed)
    wall, masks = np.full(shape, depth), small_things(shape, rng)
    scene, heights = with_things(wall, masks, noise)
    frames = [noisy(scene, noise, rng, wavy) for _ in range(1 if shape == LARGE else 6)]
    kept = [heights_kept(clean(frame), wall, heights, masks) for frame in frames]
    means = {name: np.mean([each[name] for each in kept]) for name in masks}
    assert min(means.values()) >= 0.8, means


@few
@given(noise=noise_levels, pitch=st.integers(3, 12), angle=st.sampled_from([0, np.pi / 4, 0.3]), seed=seeds)
def test_a_fine_mesh_keeps_its_height(camera, noise, pitch, angle, seed):
    (shape, clean), rng = camera, np.random.default_rng(seed)
    wall, wires = np.full(shape, 2.0), mesh_mask(shape, pitch, angle)
    heights = wires * 10 * noise * wall
    assert heights_kept(clean(noisy(wall - heights, noise, rng)), wall, heights, {"": wires})[""] >= 0.8


def clutter(shape, leaf, rng):
    return 1 + 3 * foliage(rng, max(shape), leaf)[: shape[0], : shape[1]]


@few
@given(noise=noise_levels, leaf=st.sampled_from([1, 2, 3.5, 8]), seed=seeds)
def test_clutter_is_not_pushed_back_and_gains_no_depths_of_its_own(camera, noise, leaf, seed):
    (shape, clean), rng = camera, np.random.default_rng(seed)
    frame = noisy(clutter(shape, leaf, rng), noise, rng)
    out = blocks(clean(frame), shape)
    assert not (np.fmin.reduce(out, 2) > frame * (1 + 5 * noise)).any()
    padded = np.pad(frame, 1, mode="edge")[..., None]
    gap = np.min([abs(out / padded[y : y + shape[0], x : x + shape[1]] - 1) for y, x in np.ndindex(3, 3)], 0)
    assert np.mean(gap > 0.05) <= 0.01


@pytest.mark.parametrize("pole", [1.1, 2.5, 5.5])
@pytest.mark.parametrize("noise", [0, 0.005])
def test_a_pole_that_touches_a_nearer_object_is_not_pushed_to_the_wall(camera, pole, noise):
    shape, clean = camera
    scene = np.where(np.arange(shape[1]) < 71, 1.0, 6.0) * np.ones(shape)
    scene[:, 71] = pole
    frame = noisy(scene, noise, np.random.default_rng(0))
    nearest = np.fmin.reduce(blocks(clean(frame), shape)[:, 71], 1)
    assert not (nearest > frame[:, 71] * (1.001 + 5 * noise)).any()


@settings(few, max_examples=10)
@given(
    ratio=st.floats(1.25, 6),
    width=st.sampled_from([1, 0.67, 0.34]),
    angle=st.sampled_from([0, np.pi / 4, np.pi / 2]) | st.floats(0, 2 * np.pi),
    power=st.sampled_from([-1, 1]),
    noise=st.sampled_from([0, 0.002, 0.005]),
)
def test_veils_go_and_their_surfaces_stay(camera, ratio, width, angle, power, noise):
    shape, clean = camera
    pixels = round(width * (8 if shape == LARGE else 3))
    y, x = np.indices(shape)
    place = np.clip(((x - 80) * np.cos(angle) + (y - 60) * np.sin(angle)) / (pixels + 1), 0, 1)
    scene = (1 + place * (ratio**power - 1)) ** power
    out = blocks(clean(noisy(scene, noise, np.random.default_rng(0), shape == LARGE)), shape)
    veil = (scene > 1.04) & (scene < ratio / 1.04)
    assert np.mean((out[veil] > 1.03) & (out[veil] < ratio / 1.03)) <= 0.1
    assert np.isnan(out[(place == 0) | (place == 1)]).mean() < 0.001


@pytest.mark.parametrize("noise", [0, 0.003])
@pytest.mark.parametrize("roll", [0, 0.3])
def test_a_floor_seen_from_25_cm_up_is_kept_out_to_8_m(camera, noise, roll):
    shape, clean = camera
    _, fy, cx, cy = intrinsics(shape)
    y, x = np.indices(shape)
    floor = np.maximum(((y - cy) * np.cos(roll) + (x - cx) * np.sin(roll)) / fy / 0.25, 1 / 9)
    scene = 1 / floor
    out = blocks(clean(noisy(scene, noise * np.sqrt(scene), np.random.default_rng(0), shape == LARGE)), shape)
    inside = (scene < 8) & (cv2.erode(np.ones(shape, np.uint8), None, borderValue=0, iterations=4) > 0)
    assert not np.isnan(out[inside]).any()
    rows_off = abs((1 / out).mean(2) - floor)[inside] * fy * 0.25
    assert np.percentile(rows_off - 3 * noise * np.sqrt(floor[inside]) * fy * 0.25, 99.9) < 0.6


@pytest.mark.parametrize("noise", [0.001, 0.005])
def test_normals_show_no_block_grid_even_beside_an_edge(camera, noise):
    shape, clean = camera
    y, x = np.indices(shape)
    face = (x + 0.3 * y) < 0.6 * shape[1]
    scene = np.where(face, 1 / (0.7 + (0.5 * x + 0.4 * y) / shape[1]), 4.0)
    out = clean(noisy(scene, noise, np.random.default_rng(0)))
    scale = len(out) // shape[0]
    inner, deep = (repeat(cv2.erode(np.uint8(face), None, iterations=n), scale) > 0 for n in (2, 6))
    period = max(scale, 2) if shape == SMALL and scale > 1 else 2 * scale
    for axis, slope in ((1, 0.5), (0, 0.4)):
        tilt = abs(np.diff(1 / out, axis=axis, append=0) * shape[1] * scale - slope)
        phase = np.indices(out.shape)[axis] % period
        for region in (deep, inner & ~deep):
            errors = [tilt[:-8, :-8][(region & (phase == k))[:-8, :-8]].mean() for k in range(period)]
            assert max(errors) < 1.5 * min(errors) + 0.03, errors
