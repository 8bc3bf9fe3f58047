"""How a command behaves as a process: signals, and what it writes where nobody watches."""

import fcntl
import os
import pty
import signal
import struct
import subprocess
import sys
import termios
from pathlib import Path

import pytest

from depth_sr_ros.atomic import atomic_output

# A stand-in for a long command's work, inside the real entry point.
COMMAND = """
import sys
from depth_sr_ros.atomic import atomic_output
from depth_sr_ros.cli import export, main

def run(args):
    from tqdm import trange
    with atomic_output(args.output) as draft:
        draft.touch()
        for _ in trange(1, desc="a bar"):
            print("writing", flush=True)
            sys.stdin.read()

export.run = run
sys.exit(main.main(["export", sys.argv[1]]))
"""


def start(output, *prefix, stderr=subprocess.PIPE):
    process = subprocess.Popen(
        [*prefix, sys.executable, "-c", COMMAND, output],
        cwd=Path(__file__).parents[2],
        env={name: value for name, value in os.environ.items() if not name.startswith("TQDM")},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
    )
    assert process.stdout.readline() == b"writing\n"
    return process


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_nothing_behind(tmp_path, number):
    with start(tmp_path / "out", "env", f"--default-signal={number.value}") as process:
        assert len(list(tmp_path.iterdir())) == 1
        process.send_signal(number)
        assert process.wait(30) == 128 + number
    assert list(tmp_path.iterdir()) == []


def test_under_nohup_a_hangup_is_ignored(tmp_path):
    with start(tmp_path / "out", "nohup") as process:
        process.send_signal(signal.SIGHUP)
        process.communicate()
    assert list(tmp_path.iterdir()) == [tmp_path / "out"]


def test_progress_bars_go_only_to_a_terminal(tmp_path):
    assert start(tmp_path / "piped").communicate()[1] == b""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    start(tmp_path / "watched", stderr=theirs).communicate()
    os.write(theirs, b"\n")
    assert b"a bar" in os.read(ours, 1000)
    os.close(ours)
    os.close(theirs)


def test_a_folder_survives_a_stop_in_the_middle_of_its_replacement(tmp_path, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    (tmp_path / "out/old").mkdir(parents=True)
    monkeypatch.setattr(Path, "replace", stop)
    with pytest.raises(KeyboardInterrupt), atomic_output(tmp_path / "out", overwrite=True) as draft:
        draft.mkdir()
    assert sorted(tmp_path.rglob("*")) == [tmp_path / "out", tmp_path / "out/old"]
