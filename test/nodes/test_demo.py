import re

import cv2
import pytest

from depth_sr_ros.cli.demo import PICTURES
from depth_sr_ros.cli.main import main


def test_the_demo_improves_both_scenes_and_overwrites_nothing(tmp_path, capsys):
    pytest.importorskip("rclpy")
    command = ["demo", "--output", str(tmp_path), "--frames", "2"]
    assert main(command) == 0
    printed = capsys.readouterr().out
    (depth_before, disparity_before), (depth_after, disparity_after) = (
        [tuple(map(float, row)) for row in re.findall(rf"\| {name}[^|]*\| (\S+) +\| (\S+)", printed)]
        for name in ("before", "after")
    )
    assert depth_after[0] < 0.7 * depth_before[0] and depth_after[1] < depth_before[1]
    assert disparity_after[0] > 50 and disparity_after[1] < 0.7 * disparity_before[1]
    assert printed.count("frames a second") == 2
    assert all(cv2.imread(str(tmp_path / f"{name}.png")).std() > 10 for name in PICTURES)

    assert main(command) == 1
    assert "already exists" in capsys.readouterr().err
