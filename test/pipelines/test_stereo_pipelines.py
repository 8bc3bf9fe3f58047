import threading
from dataclasses import replace

import numpy as np
import pytest
from driver_messages import disparity, header, image, info, pixels_of, points_of, stereo_pair

from depth_sr_ros import ConfidenceEstimator, InputError, Matcher
from depth_sr_ros.messages.images import encode_image
from depth_sr_ros.models.store import shipped
from depth_sr_ros.pipelines.confidence import ConfidencePipeline
from depth_sr_ros.pipelines.matcher import MatcherPipeline
from depth_sr_ros.pipelines.settings import ConfidenceSettings, MatcherSettings

LEFT, RIGHT = stereo_pair(shift=5)
RIGHT[:, 60:] = np.random.default_rng(1).integers(0, 256, (48, 36))  # nothing matches here
PAIR = {"left/image_rect": image(LEFT, "mono8"), "right/image_rect": image(RIGHT, "mono8")}
INFOS = {"left/camera_info": info(48, 96), "right/camera_info": info(48, 96, tx=-5)}


@pytest.fixture(scope="module")
def match():
    return Matcher(16)(LEFT, RIGHT)


@pytest.fixture(scope="module")
def sent(match):
    return {"disparity": disparity(match.disparity), "cost_volume": encode_image(match.costs, header())}


def open_confidence(sources=(), warnings=None, **settings):
    pipeline = ConfidencePipeline(
        ConfidenceSettings(**settings), None if warnings is None else warnings.append
    )
    pipeline.connect({name: name for name in sources})
    return pipeline


def feed(pipeline, messages, second=1):
    outputs = {}
    for name in sorted(messages, key=lambda name: name in pipeline.required):
        outputs |= pipeline.feed(name, replace(messages[name], header=header(second)))
    return outputs


def confidence_of(outputs):
    return pixels_of(outputs["confidence"], np.float32)


def test_the_matcher_fills_in_what_depth_needs():
    shifted = INFOS | {"right/camera_info": info(48, 96, centre=(45.25, 23.5), tx=-5)}
    outputs = feed(MatcherPipeline(MatcherSettings(disparities=16, min_disparity=-2)), shifted | PAIR)
    message, volume = outputs["disparity"], outputs["cost_volume"]
    assert (message.f, message.t, message.min_disparity, message.max_disparity) == (50, 0.1, -4.25, 10.75)
    assert np.median(pixels_of(message.image, np.float32)[:, 20:50]) == pytest.approx(5 - 2.25, abs=0.1)
    assert message.header == volume.header == header()
    assert volume.encoding.endswith("C16")


def test_the_matcher_works_uncalibrated_and_says_so():
    warnings = []
    message = feed(MatcherPipeline(MatcherSettings(disparities=16), warnings.append), PAIR)["disparity"]
    assert (message.f, message.t) == (0, 0)
    assert "no CameraInfo" in warnings[0]


@pytest.mark.parametrize("right_cx", [47.5, 47.25, 41.5])
def test_matching_in_process_equals_two_nodes(right_cx):
    settings = {"disparities": 16, "min_disparity": -2}
    frame = INFOS | {"right/camera_info": info(48, 96, centre=(right_cx, 23.5), tx=-5)} | PAIR
    between = feed(MatcherPipeline(MatcherSettings(**settings)), frame)
    apart = feed(open_confidence(between | frame), between | frame)
    together = feed(open_confidence(matcher=True, **settings), frame)
    np.testing.assert_array_equal(together["disparity"].image.data, between["disparity"].image.data)
    np.testing.assert_allclose(confidence_of(together), confidence_of(apart), atol=1e-3)
    assert together["disparity_filtered"].t == 0.1


def test_filtering_keeps_the_confident_pixels_as_they_were(match, sent):
    pipeline = open_confidence(sent)
    outputs = feed(pipeline, sent)
    confidence, filtered = confidence_of(outputs), pixels_of(outputs["disparity_filtered"].image, np.float32)
    np.testing.assert_array_equal(confidence, ConfidenceEstimator()(match.disparity, match.costs))
    np.testing.assert_array_equal(
        filtered,
        np.where(pipeline.estimator.kept(confidence, disparity=match.disparity), match.disparity, -1),
    )
    assert (filtered[:, 20:50] >= 0).mean() > 0.9 and (filtered[:, 75:] >= 0).mean() < 0.5
    assert outputs["confidence"].header == outputs["disparity_filtered"].header == header()


class Live:
    """Accepts in this thread and processes in another, as a node does."""

    def __init__(self, pipeline):
        self.pipeline, self.outputs = pipeline, {}

    def send(self, name, message, second):
        if frame := self.pipeline.accept(name, replace(message, header=header(second))):
            self.worker = threading.Thread(
                target=lambda: self.outputs.update(
                    {second: dict(self.pipeline.process(frame, self.pipeline.outputs))}
                )
            )
            self.worker.start()

    def result(self, second):
        self.worker.join()
        return self.outputs[second]


@pytest.fixture
def patient(monkeypatch):
    """On a busy machine too, a wait ends by what it waits for and not by the clock."""
    for module in ("base", "companions"):
        monkeypatch.setattr(f"depth_sr_ros.pipelines.{module}.LONGEST_WAIT", 20)


def test_a_frame_waits_for_a_volume_that_keeps_up(match, sent, patient):
    live = Live(open_confidence(sent))
    live.pipeline.accept("left/camera_info", INFOS["left/camera_info"])
    for second in (7, 8, 1):  # a bag that loops
        live.send("disparity", sent["disparity"], second)
        live.worker.join(0.05)
        live.send("cost_volume", sent["cost_volume"], second)
        np.testing.assert_array_equal(confidence_of(live.result(second)), ConfidenceEstimator()(*match))


@pytest.mark.parametrize(
    "stamp_of_volume", [lambda second: second - 5, lambda second: 0, lambda second: second + 99]
)
def test_a_late_volume_costs_no_frame_and_is_used_once_it_keeps_up(match, sent, stamp_of_volume):
    pipeline, estimate = open_confidence(sent), ConfidenceEstimator()
    for second in range(10, 20):
        pipeline.accept("cost_volume", replace(sent["cost_volume"], header=header(stamp_of_volume(second))))
        outputs = feed(pipeline, {"disparity": sent["disparity"]}, second)
        np.testing.assert_array_equal(confidence_of(outputs), estimate(match.disparity))
    np.testing.assert_array_equal(confidence_of(feed(pipeline, sent, 20)), estimate(*match))


def test_the_next_frame_ends_the_wait_for_a_silent_volume(sent, patient):
    pipeline, joined = open_confidence(sent), []

    def start(second):
        frame = pipeline.accept("disparity", replace(sent["disparity"], header=header(second)))
        worker = threading.Thread(target=lambda: joined.append(list(pipeline.joined(frame))))
        worker.start()
        return worker

    first = start(1)
    first.join(0.05)
    assert not joined
    pipeline.accept("disparity", replace(sent["disparity"], header=header(2)))
    first.join(10)
    start(3).join(10)
    assert joined == [["disparity"]] * 2


def test_the_first_frame_waits_for_its_camera_infos(patient):
    live = Live(open_confidence(PAIR | INFOS, matcher=True, disparities=16))
    for name, message in PAIR.items():
        live.send(name, message, 1)
    live.worker.join(0.4)
    for name, message in INFOS.items():
        live.send(name, message, 1)
    assert (live.result(1)["disparity"].f, live.result(1)["disparity"].t) == (50, 0.1)


def test_depth_and_its_cloud_come_from_the_filtered_disparity():
    lens = {"left/camera_info": info(48, 96, d=(0.1, 0, 0, 0, 0))}
    outputs = feed(open_confidence(matcher=True, disparities=16, cloud_stride=2), INFOS | lens | PAIR)
    filtered, metres = (
        pixels_of(each, np.float32) for each in (outputs["disparity_filtered"].image, outputs["depth/image"])
    )
    np.testing.assert_allclose(metres, 5 / np.where(filtered > 0, filtered, np.nan), rtol=1e-6)
    assert np.nanmedian(metres) == pytest.approx(1, abs=0.02) and np.isnan(metres).any()
    camera, points = outputs["depth/camera_info"], points_of(outputs["depth/points"])
    assert (camera.k[0], camera.p[2], camera.p[3], any(camera.d)) == (50, 47.5, 0, False)
    np.testing.assert_array_equal(points[..., 2], metres[::2, ::2])
    np.testing.assert_allclose(points[10, 15, :2], np.array([-17.5, -3.5]) / 50 * metres[20, 30], rtol=1e-5)
    assert outputs["depth/image"].encoding == "32FC1"
    assert all(outputs[f"depth/{name}"].header == header() for name in ("image", "camera_info", "points"))
    near = feed(open_confidence(matcher=True, disparities=16, max_range=0.2), INFOS | PAIR)
    assert np.isnan(points_of(near["depth/points"])).all()


@pytest.mark.parametrize(
    ("t", "infos", "metres", "warning"),
    [
        (0.2, {}, 2, "no CameraInfo"),
        (0.2, INFOS, 2, "CameraInfos give"),
        (0.0, INFOS, 1, None),
        (0.001, INFOS, 1, None),
        (0.0, {}, None, "give no depth"),
        (np.nan, {}, None, "give no depth"),
    ],
)
def test_a_disparity_image_gives_depth_by_its_own_f_and_t(match, t, infos, metres, warning):
    warnings = []
    outputs = feed(open_confidence(warnings=warnings), infos | {"disparity": disparity(match.disparity, t=t)})
    assert "disparity_filtered" in outputs and ("depth/points" in outputs) == bool(infos)
    assert warning in warnings[0] if warning else not warnings
    if metres:
        assert np.nanmedian(pixels_of(outputs["depth/image"], np.float32)) == pytest.approx(metres, rel=0.02)
    else:
        assert "depth/image" not in outputs


def test_no_depth_comes_from_a_disparity_of_zero_or_less():
    pixels = np.repeat(np.float32([[-2, 0, 5]]), 20, 1).repeat(20, 0)
    outputs = feed(open_confidence(threshold=0), {"disparity": disparity(pixels, low=-4.0)})
    np.testing.assert_array_equal(
        pixels_of(outputs["depth/image"], np.float32), np.where(pixels > 0, 1, np.nan)
    )


def test_a_rig_that_gives_no_depth_is_named_and_a_positive_tx_is_not_one():
    def matched(right_info, pair=PAIR):
        warnings = []
        pipeline = MatcherPipeline(MatcherSettings(disparities=16), warnings.append)
        return feed(pipeline, INFOS | {"right/camera_info": right_info} | pair)["disparity"].t, " ".join(
            warnings
        )

    assert matched(info(48, 96, tx=5)) == (0.1, "")
    vertical = info(48, 96)
    vertical.p[7] = -5
    for (baseline, warning), cause in [
        (matched(info(48, 96, tx=5), dict(zip(PAIR, reversed(PAIR.values()), strict=True))), "swapped"),
        (matched(vertical), "vertical rig"),
        (matched(info(48, 96)), "no baseline"),
    ]:
        assert baseline == 0 and cause in warning


def test_fused_takes_the_images_that_belong_to_a_disparity_and_no_others(match, sent):
    estimate, only = ConfidenceEstimator(), {"disparity": sent["disparity"]}
    expected = estimate(match.disparity, left=LEFT, right=RIGHT)
    assert not np.array_equal(expected, estimate(match.disparity))
    np.testing.assert_array_equal(confidence_of(feed(open_confidence(PAIR), only | PAIR)), expected)
    for right, cause in [(RIGHT[:20], "right image is 96x20"), (np.roll(RIGHT, 3, 1), "does not lead")]:
        warnings = []
        frame = only | PAIR | {"right/image_rect": image(right, "mono8")}
        outputs = feed(open_confidence(PAIR, warnings), frame)
        np.testing.assert_array_equal(confidence_of(outputs), estimate(match.disparity))
        assert cause in warnings[0]


def test_a_volume_that_does_not_fit_is_refused_and_the_next_is_served(match, sent):
    pipeline = open_confidence(sent)
    with pytest.raises(InputError, match="cost volume is 96x20, but its disparity is 96x48"):
        feed(pipeline, sent | {"cost_volume": encode_image(match.costs[:20], header())})
    assert feed(pipeline, sent, 2)


def test_channel_zero_of_a_volume_is_a_parameter(match, sent):
    shifted = sent | {"disparity": disparity(match.disparity + 10, high=25.0)}
    outputs = feed(open_confidence(sent, volume_min_disparity=10), shifted)
    expected = ConfidenceEstimator()(match.disparity + 10, match.costs, min_disparity=10)
    np.testing.assert_array_equal(confidence_of(outputs), expected)


def test_negative_disparities_are_rated_without_a_volume(match):
    outputs = feed(open_confidence(), {"disparity": disparity(match.disparity - 8, low=-8.0)})
    assert np.median(confidence_of(outputs)[:, 20:50]) > 0.5


def test_a_ranking_measure_filters_only_by_the_users_threshold(match, sent):
    warnings = []
    pipeline = open_confidence(warnings=warnings, measure="pkr")
    outputs = feed(pipeline, sent)
    assert list(outputs) == ["confidence"] and "set threshold" in warnings[0]
    np.testing.assert_array_equal(
        confidence_of(outputs), ConfidenceEstimator("pkr")(match.disparity, match.costs)
    )
    pipeline.settings = replace(pipeline.settings, threshold=0.5)
    assert "disparity_filtered" in feed(pipeline, sent, 2)


def test_images_are_asked_for_only_by_measures_that_use_them(match, sent):
    assert not PAIR.keys() & open_confidence(measure="pkr").inputs
    pipeline = open_confidence(measure="dsm")
    frame = {name: message for name, message in (sent | PAIR).items() if name in pipeline.inputs}
    expected = ConfidenceEstimator("dsm")(match.disparity, match.costs, left=LEFT, right=RIGHT)
    np.testing.assert_array_equal(confidence_of(feed(pipeline, frame)), expected)


def test_an_external_map_is_refined_alike_in_either_polarity(match, sent):
    own = np.random.default_rng(0).integers(0, 101, (48, 96)).astype(np.uint8)
    expected = ConfidenceEstimator("external+")(match.disparity, confidence=own)
    for polarity, message in [
        ("higher_is_better", image(own, "mono8")),
        ("lower_is_better", image(100 - own.astype(np.float32), "32FC1")),
    ]:
        pipeline = open_confidence(measure="external+", external_polarity=polarity)
        outputs = feed(pipeline, {"disparity": sent["disparity"], "external_confidence": message})
        np.testing.assert_allclose(confidence_of(outputs), expected, atol=1e-5)


def test_a_confidence_model_is_loaded_by_path(sent):
    expected = confidence_of(feed(open_confidence(sent), sent))
    for setting in ("measure", "confidence_model"):
        pipeline = open_confidence(sent, **{setting: str(shipped("fused"))})
        np.testing.assert_array_equal(confidence_of(feed(pipeline, sent)), expected)
    with pytest.raises(InputError, match="is a depth model"):
        open_confidence(measure=str(shipped("sensor_x4")))
