"""Fusion over time: what it gains, when it starts afresh, and what a robot relies on through it."""

from functools import cache

import numpy as np
import pytest
from depth_support import (
    LARGE,
    SMALL,
    blocks,
    heights_kept,
    intrinsics,
    noisy,
    small_things,
    unit_noise,
    walk,
    with_things,
)

from depth_sr_ros import DepthStream, InputError

NOISE = 0.004
CASES = {
    "160x4": (SMALL, 4, False),
    "160x1": (SMALL, 1, False),
    "848x1": (LARGE, 1, False),
    "848x1-waves": (LARGE, 1, True),
}


@pytest.fixture(scope="module")
def streams(device):
    built = cache(lambda scale: DepthStream(None, scale, device=device))

    def fresh(shape, scale=1):
        stream = built(scale)
        stream.intrinsics = intrinsics(shape)
        stream.reset()
        return stream

    return fresh


@pytest.fixture(params=CASES)
def camera(request, streams):
    """A frame size, and a function that sends the next scene through a noisy camera and a fresh stream."""
    (shape, scale, wavy), rng = CASES[request.param], np.random.default_rng(0)
    stream = streams(shape, scale)
    return shape, lambda scene: stream(noisy(scene, NOISE, rng, wavy), edges=False).depth


def error(depth, truth):
    return np.nanmean(np.minimum(abs(blocks(depth, truth.shape).mean(2) / truth - 1), 0.03))


@pytest.mark.parametrize(
    "kept", [range(12), [0, 1, 2, 5, 6, 7, 11, 12, 14, 15, 16, 20]], ids=["all", "dropped"]
)
def test_a_moving_camera_is_tracked_and_loses_most_of_its_waves(streams, kept):
    shape, rng = (240, 424), np.random.default_rng(0)
    stream, (truths, poses) = streams(shape), walk(shape, 21)
    for before, index in zip([None, *kept], kept, strict=False):
        frame = noisy(truths[index], 0.01, rng, wavy=True)
        out = stream(frame, stamp=1.7e9 + index / 30)
        if before is not None:
            assert stream.status == "tracking"
            np.testing.assert_allclose(stream.motion, np.linalg.inv(poses[before]) @ poses[index], atol=0.02)
    fused, single, raw = (
        error(depth, truths[index]) for depth in (out.depth, stream.upsampler(frame).depth, frame)
    )
    assert fused < 0.75 * single < 0.75 * 0.7 * raw


@pytest.mark.parametrize("scale", [4, 2, 1])
def test_a_still_camera_stops_flickering(streams, scale):
    stream, rng, (truth,) = streams(SMALL, scale), np.random.default_rng(0), walk(SMALL, 1)[0]
    fixed = truth * (1 + 0.004 * unit_noise(rng, SMALL, wavy=True))
    frames = np.array([noisy(fixed, 0.003, rng, wavy=True) for _ in range(22)]).round(3)
    outs = np.array([blocks(stream(frame).depth, SMALL)[..., 0] for frame in frames])
    after, before = (np.nanmean(np.minimum(abs(np.diff(each[15:], axis=0)), 0.05)) for each in (outs, frames))
    assert after < 0.25 * before


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"stamp": 0.6}, "a gap between frames"),
        ({"stamp": 0.05}, "the stamp did not advance"),
        ({"stamp": 0.1}, "the stamp did not advance"),
        ({"frame": lambda frame: frame[:100]}, "the frame size changed"),
        ({"frame": lambda frame: frame[::-1, ::-1] * 0.6}, "tracking lost"),
        ({"frame": lambda frame: frame * np.nan}, "tracking lost"),
        ({"do": DepthStream.reset}, "starting"),
        ({"do": lambda stream: setattr(stream, "intrinsics", None)}, "no intrinsics"),
        ({"do": lambda stream: setattr(stream, "intrinsics", (150, 150, 80, 60))}, "starting"),
    ],
)
def test_a_break_gives_the_single_frame_result(streams, change, status):
    stream, rng = streams(SMALL), np.random.default_rng(0)
    *frames, last = (noisy(truth, NOISE, rng) for truth in walk(SMALL, 5)[0])
    for index, frame in enumerate(frames):
        stream(frame, index / 30)
    assert stream.status == "tracking"
    change.get("do", id)(stream)
    last = change.get("frame", np.copy)(last)
    np.testing.assert_array_equal(
        stream(last, change.get("stamp", 4 / 30)).depth, stream.upsampler(last).depth
    )
    assert stream.status == status


def test_neither_warm_up_nor_the_callers_arrays_reach_the_state(streams):
    rng = np.random.default_rng(0)
    frames = [noisy(truth, NOISE, rng) for truth in walk(SMALL, 4)[0]]
    stream = streams(SMALL)
    expected = [stream(frame).depth for frame in frames]
    stream.reset()
    for frame, depth in zip(frames, expected, strict=True):
        stream.warm_up()
        out = stream(frame)
        np.testing.assert_array_equal(out.depth, depth)
        frame[:] = out.depth[:] = out.noise[:] = 1


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (2, 2), (7, 1), (13, 22), (3, 400)])
def test_any_frame_size_works(streams, shape):
    stream = streams(shape)
    for _ in range(3):
        np.testing.assert_allclose(stream(np.full(shape, 3.0)).depth, 3.0, rtol=0.002)


@pytest.mark.parametrize("given", [(1, 2, 3), (0, 1, 2, 3), (1, 1, np.nan, 1), "fx"])
def test_bad_intrinsics_are_named(given):
    with pytest.raises(InputError, match="intrinsics"):
        DepthStream(given)


def test_a_bad_frame_or_stamp_leaves_the_stream_tracking(streams):
    stream, (frame,) = streams(SMALL), walk(SMALL, 1)[0]
    stream(frame, 0)
    for bad, stamp in ((frame, np.nan), (frame, "now"), (frame[0], 0.01)):
        with pytest.raises(InputError):
            stream(bad, stamp)
    stream(frame, 0.03)
    assert stream.status == "tracking"


def test_a_hole_is_a_hole_whatever_was_there(camera):
    shape, send = camera
    for _ in range(4):
        send(np.full(shape, 2.0))
    scene = np.full(shape, 2.0)
    scene[40:50, 30:90], scene[60:70:3, ::7], scene[80, 80] = np.nan, 0, np.inf
    out = blocks(send(scene), shape)
    assert np.array_equal(np.isnan(out).any(2), ~(scene > 0))
    assert np.isnan(out[~(scene > 0)]).all() and np.isposinf(out[80, 80]).all()


@pytest.mark.parametrize("before", [1, 12])
def test_a_new_thing_is_there_at_once_and_gone_at_once(camera, before):
    shape, send = camera
    wall, masks = np.full(shape, 2.0), small_things(shape, np.random.default_rng(0))
    scene, heights = with_things(wall, masks, NOISE)
    for _ in range(before):
        send(wall)
    for _ in range(before // 2 + 1):
        kept = heights_kept(send(scene), wall, heights, masks)
        assert min(kept.values()) >= 0.8, kept
    left = heights_kept(send(wall), wall, heights, masks)
    assert max(left.values()) <= 0.2, left


@pytest.mark.parametrize("speed", [0.05, 0.15, 0.5, 2])
@pytest.mark.parametrize("mover", ["box", "both", "robot"])
def test_what_approaches_never_reads_too_far(camera, mover, speed):
    (shape, send), frames = camera, 12
    y, x = np.indices(shape)
    fx, _, cx, cy = intrinsics(shape)
    for frame in range(frames):
        travelled = speed * frame / 30
        wall = {"box": 3, "both": 3 - 0.01 * frame, "robot": 1.2 - travelled}[mover]
        front = {"box": 1.2 - travelled, "both": 1.2 - travelled - 0.01 * frame, "robot": wall}[mover]
        box = np.maximum(abs(x - cx), abs(y - cy)) < 0.12 * fx / front
        out = blocks(send(np.where(box, front, wall)), shape)
        assert np.nanmedian(out[box]) <= 1.005 * front, frame
