import pytest
from bag_support import camera_info, header, millimetres, read_back, stereo_recording, write_ros2
from cli_support import succeed

from depth_sr_ros.messages.images import encode_image

DEPTH_FRAME = {"camera_info": camera_info(0), "image": encode_image(millimetres(0), header(0))}
STEREO_FRAME = {topic.removeprefix("/stereo/"): message for topic, message in stereo_recording(1)}


@pytest.mark.parametrize(
    ("executable", "parameters", "frame", "count"),
    [
        ("depth_sr_node", {"scale": 2, "max_range": 1.5}, DEPTH_FRAME, 4),
        ("stereo_confidence_node", {"matcher": True, "disparities": 16}, STEREO_FRAME, 6),
    ],
)
def test_replay_gives_the_same_bytes_as_the_live_node(tmp_path, executable, parameters, frame, count):
    pytest.importorskip("rclpy")
    from rclpy.serialization import deserialize_message

    from depth_sr_ros.demo.live_node import live_node

    source = write_ros2(tmp_path / "in", [(f"/camera/{name}", message) for name, message in frame.items()])
    (tmp_path / "params.yaml").write_text(f"{executable}:\n  ros__parameters: {parameters}\n")
    options = ["--points", "--edges"] if executable == "depth_sr_node" else ["--points"]
    succeed("replay", source, tmp_path / "out", "--params-file", tmp_path / "params.yaml", *options)
    results = {
        name[1:]: rows[0]
        for name, rows in read_back(tmp_path / "out")[0].items()
        if not name.startswith("/camera/")
    }
    assert len(results) == count
    with live_node(
        executable, parameters, frame, {name: row[2].__msgtype__ for name, row in results.items()}
    ) as node:
        published, _ = node(frame)
    for name, live in published.items():
        replayed = deserialize_message(results[name][1], type(live))
        replayed.header.stamp = live.header.stamp  # the harness numbers its frames by stamp
        if hasattr(live, "image"):
            replayed.image.header.stamp = live.header.stamp
        assert replayed == live, name
