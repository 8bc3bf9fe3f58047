"""Runs `depth-sr` in this process."""

from depth_sr_ros.cli.main import main


def succeed(*words):
    assert main([str(word) for word in words]) == 0


def refusal(capfd, *words):
    """The one line with which the command fails."""
    capfd.readouterr()
    try:
        status = main([str(word) for word in words])
    except SystemExit as stop:
        status = stop.code
    (line,) = capfd.readouterr().err.splitlines()
    assert status != 0
    return line
