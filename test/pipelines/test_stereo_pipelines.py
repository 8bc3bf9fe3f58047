from dataclasses import replace

import numpy as np
import pytest
from driver_messages import disparity, header, image, info, pixels_of, stereo_pair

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
    for name, message in messages.items():
        outputs |= pipeline.feed(name, replace(message, header=header(second)))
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


@pytest.mark.parametrize("right_cx", [47.5, 47.25])
def test_matching_in_process_equals_two_nodes(right_cx):
    settings = {"disparities": 16, "min_disparity": -2}
    frame = INFOS | {"right/camera_info": info(48, 96, centre=(right_cx, 23.5), tx=-5)} | PAIR
    between = feed(MatcherPipeline(MatcherSettings(**settings)), frame)
    apart = feed(open_confidence(between), between)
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
        filtered, np.where(pipeline.estimator.kept(confidence), match.disparity, -1)
    )
    assert (filtered[:, 20:50] >= 0).mean() > 0.9 and (filtered[:, 75:] >= 0).mean() < 0.5
    assert outputs["confidence"].header == outputs["disparity_filtered"].header == header()


def test_a_volume_source_may_come_fall_silent_and_go(match, sent):
    estimate = ConfidenceEstimator()
    alone, with_volume = estimate(match.disparity), estimate(match.disparity, match.costs)
    assert not np.array_equal(alone, with_volume)
    pipeline, only_disparity = open_confidence(["disparity"]), {"disparity": sent["disparity"]}
    np.testing.assert_array_equal(confidence_of(feed(pipeline, only_disparity, 1)), alone)

    pipeline.connect({name: name for name in sent})
    np.testing.assert_array_equal(confidence_of(feed(pipeline, sent, 2)), with_volume)
    served = [bool(feed(pipeline, only_disparity, second)) for second in range(3, 8)]
    assert served == [False, False, False, True, True]
    feed(pipeline, sent, 8)
    np.testing.assert_array_equal(confidence_of(feed(pipeline, sent, 9)), with_volume)

    assert not feed(pipeline, only_disparity, 10)
    released = pipeline.connect({"disparity": "disparity"})
    assert released["disparity"].header == header(10)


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


def test_images_are_asked_for_only_by_measures_that_need_them(match, sent):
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
