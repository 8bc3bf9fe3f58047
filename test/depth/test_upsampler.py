import numpy as np
import pytest

from depth_sr_ros import InputError, Upsampler
from depth_sr_ros.depth import upsampler as upsampler_module
from depth_sr_ros.depth.resampling import repeat
from depth_sr_ros.depth.scales import SHIPPED_SCALES, auto_scale
from depth_sr_ros.simulation.showcase import showcase

EVERY_MODEL = [(model, scale) for model, scales in SHIPPED_SCALES.items() for scale in scales]


@pytest.mark.parametrize(("model", "scale"), EVERY_MODEL)
@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (7, 1), (13, 22)])
def test_any_frame_size_works(upsampler, model, scale, shape):
    out = upsampler(scale, model)(np.full(shape, 3.0))
    assert out.depth.shape == out.edges.shape == (scale * shape[0], scale * shape[1])
    assert out.depth.dtype == out.edges.dtype == np.float32
    np.testing.assert_allclose(out.depth, 3.0, rtol=0.002)
    assert out.edges.max() < 0.1


@pytest.mark.parametrize(("model", "scale"), EVERY_MODEL)
def test_each_kind_of_hole_keeps_its_meaning(upsampler, model, scale):
    frame = np.full((9, 12), 2.0)
    frame[4, 1:10:2] = np.nan, np.inf, -np.inf, 0, -1
    out = upsampler(scale, model)(frame)
    frame[4, 7:10:2] = np.nan
    np.testing.assert_allclose(out.depth, repeat(frame, scale), rtol=0.002)
    assert out.edges.max() < 0.1
    assert np.isnan(upsampler(scale, model)(np.zeros((5, 6))).depth).all()


@pytest.mark.parametrize(("model", "scale"), EVERY_MODEL)
def test_edges_mark_a_step_and_little_else(upsampler, model, scale):
    frame = np.where(np.arange(24) < 12, 1.0, 1.3) * np.ones((24, 1))
    edges = upsampler(scale, model)(frame).edges
    assert (edges[:, 11 * scale : 13 * scale].max(1) > 0.25).mean() > 0.9
    assert np.delete(edges, np.s_[9 * scale : 15 * scale], 1).max() < 0.1


def test_sensor_halves_the_error_of_nearest_in_a_room(upsampler):
    seen, truth = showcase(4)
    assert np.nanmean(abs(upsampler(4)(seen).depth - truth)) < abs(repeat(seen, 4) - truth).mean() / 2


def test_input_is_untouched_and_results_are_not_shared(upsampler):
    frame = showcase()[0][:40:2, 50:10:-1]
    frame.flags.writeable = False
    first = upsampler(4)(frame)
    kept = first.depth.copy()
    assert upsampler(4)(2 * frame, edges=False).edges is None
    assert np.array_equal(first.depth, kept, equal_nan=True)


def test_masked_pixels_are_holes(upsampler):
    out = upsampler(1)(np.ma.array(np.ones((4, 4)), mask=np.eye(4)))
    assert np.array_equal(np.isnan(out.depth), np.eye(4, dtype=bool))


@pytest.mark.parametrize(("model", "scale"), [("sensor", 1), ("sensor", 4), ("clean", 2)])
def test_bands_give_the_whole_frame_result(upsampler, monkeypatch, model, scale):
    frame = np.tile(showcase()[0][:, 60:85], (4, 1))[:-3]
    whole = upsampler(scale, model)(frame)
    monkeypatch.setattr(upsampler_module, "BAND_PIXELS", 1)
    banded = upsampler(scale, model)(frame)
    assert np.mean(abs(banded.depth / whole.depth - 1) > 1e-4) < 1e-4


@pytest.mark.parametrize(
    ("size", "scale"),
    [((171, 224), 4), ((240, 320), 2), ((424, 512), 2), ((480, 640), 1), ((2160, 3840), 1)],
)
def test_auto_keeps_the_output_within_a_million_pixels(size, scale):
    assert auto_scale(*size) == scale


def test_auto_follows_the_frame_size():
    up = Upsampler("auto", device="cpu")
    assert [up(np.ones(shape)).scale for shape in ((10, 10), (300, 440))] == [4, 2]
    assert Upsampler("auto", "clean", "cpu").scale_for(720, 1280) == 2


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (np.ones((4, 4, 3)), "shape"),
        (np.ones((0, 4)), "non-empty"),
        (np.ones((4, 4), np.uint16), "floating-point metres"),
        (np.broadcast_to(1.0, (3000, 3000)), "too large"),
    ],
)
def test_a_bad_frame_names_its_fault(upsampler, frame, cause):
    with pytest.raises(InputError, match=cause):
        upsampler(4)(frame)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"scale": 3}, "scale"), ({"scale": 1, "model": "clean"}, "scale"), ({"model": "sensr"}, "sensr"),
     ({"device": "tpu"}, "device"), ({"device": "cuda:63"}, "CUDA devices")],
)  # fmt: skip
def test_a_bad_setting_is_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        Upsampler(**settings)


@pytest.mark.parametrize(("model", "scale"), EVERY_MODEL)
@pytest.mark.cuda
def test_cuda_agrees_with_the_cpu(model, scale):
    seen = showcase()[0]
    ratio = Upsampler(scale, model, "cuda")(seen).depth / Upsampler(scale, model, "cpu")(seen).depth
    assert np.mean(abs(ratio - 1) > 0.001) <= 0.005
