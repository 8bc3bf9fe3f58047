"""The shipped model on recordings of real cameras, and our scoring against the yardstick's."""

from functools import partial

import numpy as np
import pytest
from cli_support import refusal, succeed

from depth_sr_ros import DepthStream
from depth_sr_ros.depth.motion.lens import Lens
from depth_sr_ros.evaluation.recordings import recording_scores, streamed
from depth_sr_ros.files.recordings import read_recording
from depth_sr_ros.scoring.references import SKIPPED, SPAN, fused, views

# The lowest depth and normal error of six librealsense chains and two bilateral filters.
BEST_PEERS = {
    "d435_desk": (0.86, 0.75),
    "realsense_floor": (0.90, 0.70),
    "kinect_kitchen": (0.71, 0.42),
}


@pytest.mark.parametrize("name", BEST_PEERS)
def test_the_stream_beats_the_best_peer(data, name):
    score = recording_scores(
        partial(streamed, DepthStream()), read_recording(data / "depth/recordings" / name)
    )
    assert score.depth < BEST_PEERS[name][0] and score.normals < BEST_PEERS[name][1]
    assert score.dropped_percent < 3 and score.bias_percent < 0.3


@pytest.mark.parametrize("scale", [1, 4])
def test_the_command_gives_the_yardsticks_figures(data, recordings, tmp_path, capsys, scale):
    source = data / "depth/recordings/primesense_person"
    (tmp_path / "reference").mkdir()
    for name in ("depth", "camera.txt", "reference/0012.png"):
        (tmp_path / name).symlink_to(source / name)
    succeed("evaluate", "depth", tmp_path, "--scale", scale)
    errors, losses = (table.splitlines()[-1].split("|")[2] for table in capsys.readouterr().out.split("\n\n"))
    method = partial(streamed, DepthStream(scale=scale))
    expected = recordings.scores(method, [next(recordings.cases(source.name))], scale)
    assert [float(value) for value in errors.split("/")] == pytest.approx(expected[:2], abs=0.007)
    assert [float(value) for value in losses.split("/")] == pytest.approx(expected[2:], abs=0.06)


def test_our_reference_is_the_yardsticks(data):
    recording = read_recording(data / "depth/recordings/d435_desk")
    key, *later = (recording.frame(number) for number in range(15, 16 + SPAN))
    ours = fused(
        [view for view, _ in views(key, later, Lens.ideal(recording.intrinsics, key.shape))][SKIPPED:]
    )
    theirs = recording.reference(15)
    assert np.isfinite(ours[np.isfinite(theirs)]).mean() > 0.9
    assert np.nanmedian(abs(ours / theirs - 1)) < 0.3 * np.nanmedian(abs(key / theirs - 1))


def test_a_recording_that_cannot_be_scored_names_the_cause(tmp_path, capfd):
    (tmp_path / "depth").mkdir()
    for text, cause in [
        ("500,5 500 320 240 0.001", "five numbers"),
        ("500 500 320 240 0.001", "holds no frames"),
    ]:
        (tmp_path / "camera.txt").write_text(text)
        assert cause in refusal(capfd, "evaluate", "depth", tmp_path)
