"""A real matcher node feeds a real confidence node, and then goes away."""

import numpy as np
import pytest
from driver_messages import disparity, image, info, pixels_of, stereo_pair

pytest.importorskip("rclpy")
from parameter_calls import set_parameter

from depth_sr_ros import ConfidenceEstimator, Matcher
from depth_sr_ros.demo.loopback import node_command
from depth_sr_ros.messages.types import CAMERA_INFO, DISPARITY_IMAGE, IMAGE
from depth_sr_ros.nodes.environment import config_file

LEFT, RIGHT = stereo_pair()
RIGHT[:, 60:] = 0


def test_the_volume_is_used_while_its_publisher_lives(client):
    match, estimate = Matcher(16)(LEFT, RIGHT), ConfidenceEstimator()
    with_volume, alone = estimate(*match, left=LEFT, right=RIGHT), estimate(match.disparity)
    assert np.abs(with_volume - alone).max() > 0.01
    matcher = client.start("stereo_matcher_node", {"disparities": 16, "threads": 1})
    command = node_command("stereo_confidence_node", client.namespace, {})
    client.wait_ready(client.spawn([*command, "--params-file", str(config_file("params.yaml"))]))
    assert set_parameter(client, "stereo_confidence_node", "threshold", 0.5).successful
    client.wait_ready(matcher)
    inboxes = [
        client.listen("confidence", IMAGE),
        client.listen("disparity_filtered", DISPARITY_IMAGE),
        client.listen("depth/image", IMAGE),
    ]
    publishers = [client.publisher(f"{side}/image_rect", IMAGE) for side in ("left", "right")]
    infos = [
        (client.publisher("left/camera_info", CAMERA_INFO), info(48, 96)),
        (client.publisher("right/camera_info", CAMERA_INFO), info(48, 96, tx=-5)),
    ]

    for second in (100, 101, 102, 1, 2):  # a bag that loops
        images = [image(pixels, "mono8", second) for pixels in (LEFT, RIGHT)]
        images[1].header.stamp.nanosec += 12_000  # as OAK cameras send
        confidence, filtered, depth = client.exchange(
            [*infos, *zip(publishers, images, strict=True)], inboxes, 1
        )
    assert confidence.header.stamp.sec == filtered.header.stamp.sec == 2
    assert (filtered.f, filtered.t) == pytest.approx((50, 0.1))
    rated = pixels_of(confidence, np.float32)
    np.testing.assert_allclose(rated, with_volume, atol=1e-3)
    np.testing.assert_array_equal(pixels_of(filtered.image, np.float32) >= 0, rated >= 0.5)
    assert np.nanmedian(pixels_of(depth, np.float32)) == pytest.approx(1, abs=0.02)

    assert matcher.stop() == 0
    sent = [(client.publisher("disparity", DISPARITY_IMAGE), disparity(match.disparity, 3))]
    np.testing.assert_allclose(pixels_of(client.exchange(sent, inboxes, 1)[0], np.float32), alone, atol=1e-3)
