import subprocess
import sys
from pathlib import Path

import pytest
from cli_support import refusal

from depth_sr_ros.cli.main import COMMANDS

ASK_EVERY_COMMAND = """
import contextlib, sys
from depth_sr_ros.cli.main import COMMANDS, main
for command in COMMANDS:
    with contextlib.suppress(SystemExit):
        main([*command.split(), "--help"])
    slow = {"torch", "numba", "numpy", "cv2", "rclpy", "rosbags", "scipy", "matplotlib"} & set(sys.modules)
    assert not slow, f"{command} --help waits for {slow}"
"""


def test_help_loads_no_slow_library():
    result = subprocess.run(
        [sys.executable, "-c", ASK_EVERY_COMMAND],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert result.stderr == ""
    assert [command for command in COMMANDS if f"usage: depth-sr {command} " not in result.stdout] == []


@pytest.mark.parametrize("command", ["", "train", "evaluate", *COMMANDS])
def test_an_unknown_option_gets_one_line(command, capfd):
    assert "--help" in refusal(capfd, *command.split(), "--no-such-option")
