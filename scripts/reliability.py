#!/usr/bin/env python3
"""The runs behind docs/reliability.md and docs/cameras.md. Each fails if it misses its bound."""

import argparse
import os
import re
import secrets
import signal
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import rclpy

from depth_sr_ros.demo.live_node import LiveNode, live_node
from depth_sr_ros.demo.loopback import loopback, node_command
from depth_sr_ros.depth.scales import auto_scale
from depth_sr_ros.messages.camera import Camera, encode_camera
from depth_sr_ros.messages.depth import encode_depth
from depth_sr_ros.messages.types import DISPARITY_IMAGE, IMAGE, POINT_CLOUD, Header, stamp_of
from depth_sr_ros.nodes.conversion import ros_class, to_ros

CAMERA = [sys.executable, str(Path(__file__).with_name("fake_camera.py"))]
DEPTH_AND_CLOUD = {"upsampled/image": IMAGE, "upsampled/points": POINT_CLOUD}
DEPTH_AND_OBSTACLES = {"upsampled/image": IMAGE, "upsampled/obstacles": POINT_CLOUD}
USUAL_SIZES = {
    (224, 172): "pmd, ifm",
    (320, 240): "gazebo",
    (640, 400): "orbbec",
    (640, 480): "openni2",
    (640, 576): "azure_kinect",
    (848, 480): "realsense",
    (1280, 720): "depthai, zed",
}


def megabytes(child, field="VmRSS"):
    status = Path(f"/proc/{child.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) / 1000


def soak(args):
    """Both nodes under bad frames, size changes and a camera that is restarted every minute."""
    with loopback() as network:
        nodes = [
            network.start("depth_sr_node", {"threads": 1}),
            network.start("stereo_confidence_node", {"threads": 1, "matcher": True, "disparities": 16}),
        ]
        for node in nodes:
            network.wait_ready(node)
        topics = DEPTH_AND_CLOUD | {"disparity_filtered": DISPARITY_IMAGE}
        outputs = [network.listen(topic, kind, keep=1) for topic, kind in topics.items()]
        reports = network.listen("diagnostics", "diagnostic_msgs/msg/DiagnosticArray", keep=4)
        memory, silent_minutes = [], 0
        for minute in range(args.minutes):
            options = ["--unruly", "--seed", str(minute), "--size", *args.size, "--rate", args.rate]
            camera = network.spawn([*CAMERA, network.namespace, *options, *["--best-effort"] * (minute % 2)])
            network.spin(30)
            for inbox in outputs:
                inbox.clear()
            network.spin(30)
            silent_minutes += not all(outputs)
            camera.stop(signal.SIGKILL if minute % 3 == 0 else signal.SIGINT)
            for node in nodes:
                if node.process.poll() is not None:
                    sys.exit(f"a node died in minute {minute + 1}:\n{node.log}")
            memory.append([megabytes(node) for node in nodes])
            print(
                "minute {}: depth {:.1f} MB, confidence {:.1f} MB".format(minute + 1, *memory[-1]), flush=True
            )
        for name, status in {report.status[0].name: report.status[0] for report in reports}.items():
            print(name, {value.key: value.value for value in status.values if "frames" in value.key})
        grown = 100 * (np.max(memory, 0) / memory[min(args.warm_up, args.minutes) - 1] - 1)
        print("growth after warm-up: depth {:.1f} %, confidence {:.1f} %".format(*grown))
        print(f"minutes without output: {silent_minutes}")
        return grown.max() < 5 and not silent_minutes and not any(node.stop() for node in nodes)


def wall(width, height):
    metres = np.random.default_rng(0).normal(3, 0.01, (height, width))
    return {
        "camera_info": encode_camera(
            Camera.pinhole(height, width, width, width, width / 2, height / 2), Header()
        ),
        "image": encode_depth(metres, Header(), "16UC1"),
    }


def rates(_):
    """Frames a second, with the obstacles and with the full cloud, at each camera's usual size."""
    columns = []
    for outputs in (DEPTH_AND_OBSTACLES, DEPTH_AND_CLOUD):
        with live_node("depth_sr_node", {}, wall(16, 16), outputs) as node:
            frames = [wall(*size) for size in USUAL_SIZES]
            columns.append([1 / statistics.median(node(frame)[1] for _ in range(31)) for frame in frames])
    for ((width, height), cameras), depth, both in zip(USUAL_SIZES.items(), *columns, strict=True):
        print(f"| {cameras} | {width}x{height} | {auto_scale(height, width)} | {depth:.0f} | {both:.0f} |")
    return True


def cost_of_size(scale, width, height):
    """Median seconds from publish to depth and cloud, and the node's peak memory: in all, and over idle."""
    frame = wall(width, height)
    with loopback() as network:
        child = network.start("depth_sr_node", {"scale": scale or "auto"})
        network.wait_ready(child)
        idle = megabytes(child)
        node = LiveNode(network, frame, DEPTH_AND_CLOUD)
        seconds = statistics.median(node(frame)[1] for _ in range(15))
        peak = megabytes(child, "VmHWM")
    print(f"{width}x{height}: {1000 * seconds:.1f} ms, {peak:.0f} MB at peak, {peak - idle:.0f} MB over idle")
    return np.array([seconds, peak, peak - idle])


def growth(args):
    """The cost of ten times the pixels."""
    usual = cost_of_size(args.scale, *args.size)
    ratios = cost_of_size(args.scale, *(round(side * 10**0.5) for side in args.size)) / usual
    print("ten times the pixels: {:.1f}x the time, {:.1f}x the memory, {:.1f}x over idle".format(*ratios))
    return ratios.max() <= 12


def overload(args):
    """Frames sent at four times the rate that the node can serve."""
    frame = wall(*args.size)
    with loopback() as network:
        network.wait_ready(network.start("depth_sr_node", {"scale": 4, "threads": 1}))
        node = LiveNode(network, frame, {"upsampled/image": IMAGE})
        work = statistics.median(node(frame)[1] for _ in range(15))
        latencies = []
        network.node.create_subscription(
            ros_class(IMAGE),
            "upsampled/image",
            lambda out: latencies.append(time.time() - stamp_of(out) / 1e9),
            5,
        )
        publisher, image = network.publisher("image", IMAGE), to_ros(frame["image"])
        for _ in range(200):
            image.header.stamp = network.node.get_clock().now().to_msg()
            publisher.publish(image)
            network.spin(work / 4)
    median, worst = statistics.median(latencies) / work, max(latencies) / work
    print(f"a frame takes {1000 * work:.0f} ms; {len(latencies)} of 200 were served")
    print(f"latency in frame times: median {median:.2f}, worst {worst:.2f}")
    return worst < 2


def cpu_seconds(child):
    counters = Path(f"/proc/{child.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(counters[11]) + int(counters[12])) / os.sysconf("SC_CLK_TCK")


def neighbour(args):
    """Latency beside one busy process, over that on an idle machine; and a waiting node's load."""
    ratios, loads = [], []
    for width, height in args.sizes:
        frame, rounds = wall(width, height), {"idle": [], "beside": []}
        with loopback() as network:
            child = network.start("depth_sr_node", {"threads": args.threads})
            network.wait_ready(child)
            node = LiveNode(network, frame, {"upsampled/image": IMAGE})
            busy = network.spawn([sys.executable, "-c", "while True: pass"])
            for _ in range(args.rounds):  # in turns, so that both see the same changes of the machine
                for name, number in (("idle", signal.SIGSTOP), ("beside", signal.SIGCONT)):
                    busy.process.send_signal(number)
                    for _ in range(15):
                        rounds[name].append(1000 * node(frame)[1])
                        network.spin(0.02)
            before = cpu_seconds(child)
            network.spin(2)
            loads.append((cpu_seconds(child) - before) / 2)
        idle, beside = map(statistics.median, rounds.values())
        ratios.append(beside / idle)
        print(f"{width}x{height}: {idle:.1f} ms idle, {beside:.1f} ms beside it: {ratios[-1]:.2f}x")
    print(f"without frames, the node takes {100 * max(loads):.0f} % of a core")
    return max(ratios) <= 2 and max(loads) < 0.1


def ip(*words):
    subprocess.run(["ip", *words], check=True)


def make_hosts(cleanup, roles):
    """A network namespace per role, joined by a switch in one more. None touches this machine's network."""
    prefix = f"depth_sr_{secrets.token_hex(3)}"
    spaces = {role: f"{prefix}_{role}" for role in ("switch", *roles)}
    for space in spaces.values():
        ip("netns", "add", space)
        cleanup.callback(ip, "netns", "delete", space)
    switch = spaces["switch"]
    ip("-n", switch, "link", "add", "bridge0", "up", "type", "bridge", "mcast_snooping", "0")
    for number, role in enumerate(roles, 1):
        ip("-n", switch, "link", "add", role, "type", "veth", "peer", "name", "eth0", "netns", spaces[role])
        ip("-n", switch, "link", "set", role, "master", "bridge0", "up")
        ip("-n", spaces[role], "address", "add", f"192.0.2.{number}/24", "dev", "eth0")
        for link in ("lo", "eth0"):
            ip("-n", spaces[role], "link", "set", link, "up")
    return spaces


def hosts(args):
    """Camera, node and consumer on three hosts; each one's cable is pulled in turn. Needs root."""
    with ExitStack() as cleanup:
        spaces = make_hosts(cleanup, ("camera", "node", "consumer"))
        network = cleanup.enter_context(loopback())

        def spawn(role, command):
            # Hosts share no memory either.
            own_memory = ["sh", "-c", 'mount -t tmpfs tmpfs /dev/shm && exec "$@"', "sh"]
            host = ["ip", "netns", "exec", spaces[role], *own_memory]
            return network.spawn(
                [*host, *command], ROS_AUTOMATIC_DISCOVERY_RANGE="SUBNET", ROS_LOCALHOST_ONLY="0"
            )

        network.wait_ready(spawn("node", node_command("depth_sr_node", network.namespace, {"threads": 1})))
        spawn("camera", [*CAMERA, network.namespace, "--size", "160", "120", "--rate", "2"])
        consumer = spawn("consumer", [sys.executable, __file__, "consume", network.namespace])

        def frames_come(seconds):
            before = consumer.log.count("frame")
            return network.spin(seconds, lambda: consumer.log.count("frame") >= before + 3)

        passed = frames_come(60)
        for role in ("camera", "node", "consumer"):
            for seconds in args.cuts:
                ip("-n", spaces["switch"], "link", "set", role, "down")
                time.sleep(2)
                was_cut = not frames_come(seconds - 2)
                ip("-n", spaces["switch"], "link", "set", role, "up")
                restored = time.monotonic()
                recovered = frames_come(60)
                delay = time.monotonic() - restored
                print(
                    f"{role} cut for {seconds} s: stopped={was_cut}, recovered={recovered} in {delay:.1f} s"
                )
                passed &= was_cut and recovered
        return passed


def consume(args):
    """Print a line per upsampled frame; `hosts` starts this."""
    rclpy.init(args=[])
    node = rclpy.create_node(f"consumer_{os.getpid()}", namespace=args.namespace)
    node.create_subscription(ros_class(IMAGE), "upsampled/image", lambda _: print("frame", flush=True), 5)
    rclpy.spin(node)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    runs = parser.add_subparsers(required=True, metavar="RUN")
    parsers = {
        run: runs.add_parser(run.__name__, help=run.__doc__)
        for run in (soak, growth, overload, neighbour, hosts, rates, consume)
    }
    for run, subparser in parsers.items():
        subparser.set_defaults(run=run)
    parsers[soak].add_argument("--minutes", type=int, default=30)
    parsers[soak].add_argument("--warm-up", type=int, default=3, help="minutes")
    parsers[soak].add_argument("--size", nargs=2, default=("80", "60"), help="the largest width and height")
    parsers[soak].add_argument("--rate", default="5", help="frames a second")
    parsers[growth].add_argument(
        "--size", type=int, nargs=2, default=(224, 171), help="usual width and height"
    )
    parsers[growth].add_argument("--scale", type=int, choices=(1, 2, 4), help="default: auto")
    parsers[overload].add_argument("--size", type=int, nargs=2, default=(320, 240), help="width and height")
    parsers[neighbour].add_argument(
        "--sizes",
        type=lambda text: tuple(map(int, text.split("x"))),
        nargs="+",
        default=[(160, 120), (848, 480)],
        metavar="WIDTHxHEIGHT",
    )
    parsers[neighbour].add_argument("--threads", type=int, default=0, help="default: the node's")
    parsers[neighbour].add_argument("--rounds", type=int, default=5)
    parsers[hosts].add_argument("--cuts", type=int, nargs="+", default=(6, 40), help="seconds without a link")
    parsers[consume].add_argument("namespace")
    args = parser.parse_args()
    return 0 if args.run(args) else 1


if __name__ == "__main__":
    sys.exit(main())
