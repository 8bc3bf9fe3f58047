import os
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def network():
    pytest.importorskip("rclpy")
    from depth_sr_ros.demo.loopback import loopback

    with loopback() as network:
        os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"  # the nodes then check field types, as Humble always does
        yield network


@pytest.fixture
def client(network):
    """The module's network. What a test publishes or subscribes to is gone after it."""
    node = network.node
    before = {*node.publishers, *node.subscriptions}
    yield network
    for publisher in set(node.publishers) - before:
        node.destroy_publisher(publisher)
    for subscription in set(node.subscriptions) - before:
        node.destroy_subscription(subscription)


@pytest.fixture
def fake_camera(network):
    return [sys.executable, str(Path(__file__).parents[2] / "scripts/fake_camera.py"), network.namespace]


@pytest.fixture
def diagnosis(client):
    """Waits for a fresh status that meets a condition, and returns it as a dict."""
    reports = client.listen("diagnostics", "diagnostic_msgs/msg/DiagnosticArray", keep=1)

    def latest():
        status = reports[0].status[0]
        return {"level": ord(status.level), "message": status.message} | {
            v.key: v.value for v in status.values
        }

    def wait(condition=bool):
        client.spin(0.05)
        reports.clear()
        client.wait(lambda: reports and condition(latest()), "a diagnostic status", 30)
        return latest()

    return wait
