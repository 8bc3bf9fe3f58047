import os

import cv2
import numpy as np
import pytest
from bag_support import millimetres
from cli_support import refusal, succeed

from depth_sr_ros import Upsampler
from depth_sr_ros.cli.main import main
from depth_sr_ros.files.images import read_array, read_depth, write_map, write_picture


@pytest.fixture
def frame(tmp_path):
    path = tmp_path / "caméra avant" / "vue 1.png"
    write_map(path, millimetres(0))
    return path


@pytest.fixture(scope="module")
def upsampler():
    return Upsampler(2)


@pytest.mark.parametrize(
    ("suffix", "dtype"), [("png", "u2"), ("pgm", "u2"), ("tif", "f4"), ("pfm", "f4"), ("npy", "f4")]
)
def test_each_format_holds_the_librarys_result(frame, upsampler, suffix, dtype):
    target = frame.with_name(f"résultat.{suffix}")
    succeed("upsample", frame, target, "--scale", 2)
    assert read_array(target).dtype == dtype
    np.testing.assert_allclose(read_depth(target), upsampler(read_depth(frame)).depth, atol=5.1e-4)


def test_the_inputs_format_keeps_its_unit_and_another_gets_metres(frame):
    for name, wall in [("a.png", 2000), ("a.npy", 0.4)]:
        succeed("upsample", frame, frame.with_name(name), "--scale", 2, "--unit", "1/5000")
        assert read_array(frame.with_name(name))[:8].mean() == pytest.approx(wall, rel=0.01)


def test_a_cloud_lies_where_the_intrinsics_put_it(tmp_path):
    metres = np.full((24, 32), 2.0, np.float32)
    metres[0, :2] = np.nan, np.inf
    write_map(tmp_path / "wall.npy", metres)
    succeed(
        "upsample",
        tmp_path / "wall.npy",
        tmp_path / "a.ply",
        "--scale",
        2,
        "--intrinsics",
        20,
        10,
        15.5,
        11.5,
    )
    header, _, body = (tmp_path / "a.ply").read_bytes().partition(b"end_header\n")
    points = np.frombuffer(body, "<f4").reshape(-1, 3)
    assert f"element vertex {len(points)}\n".encode() in header
    assert len(points) == 48 * 64 - 8
    np.testing.assert_allclose(points[-1], [15.75 / 20 * 2, 11.75 / 10 * 2, 2], rtol=5e-3)


def test_a_bad_file_stops_no_other_but_fails_the_command(frame, tmp_path, capfd):
    write_picture(frame.with_name("colour.png"), np.full((8, 8, 3), (1, 2, 3), np.uint8))
    frame.with_name("damaged.npy").write_bytes(b"\x93NUMPY\1\0\x10\0{'descr': ('<f4\n")
    assert (
        main(["upsample", str(frame.parent), str(tmp_path / "out"), "--scale", "2", "--format", "tif"]) == 1
    )
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["vue 1.tif"]
    assert "colour.png is a colour picture" in capfd.readouterr().err


def test_the_edge_map_and_the_papers_stages_are_saved(frame, tmp_path):
    succeed(
        "upsample",
        frame,
        tmp_path / "a.png",
        "--model",
        "paper",
        "--scale",
        4,
        "--edge-maps",
        tmp_path / "maps",
    )
    result = Upsampler(4, "paper")(read_depth(frame))
    assert len(result.stages) >= 3
    for name, shares in {"edges": result.edges, **result.stages}.items():
        np.testing.assert_allclose(
            read_array(tmp_path / "maps" / f"vue 1_{name}.png"), 255 * shares, atol=0.51
        )


def test_mistakes_get_one_line_and_change_nothing(frame, tmp_path, capfd):
    taken, cut, grey = tmp_path / "taken.png", tmp_path / "cut.png", tmp_path / "grey.jpg"
    taken.write_text("mine")
    write_map(cut, millimetres(0, (240, 320)))
    cut.write_bytes(cut.read_bytes()[:20000])
    cv2.imwrite(str(grey), np.zeros((8, 8), np.uint8))
    link, hard_link, loop, dangling, pipe = (tmp_path / f"{number}.png" for number in range(5))
    link.symlink_to(frame)
    hard_link.hardlink_to(frame)
    loop.symlink_to(loop)
    dangling.symlink_to("nowhere")
    os.mkfifo(pipe)
    before = sorted(tmp_path.rglob("*"))
    for words, cause in [
        ([frame, taken], "already exists"),
        ([frame, frame, "--overwrite"], "also an input"),
        ([frame.parent, frame.parent, "--overwrite"], "also an input"),
        ([link, frame, "--overwrite"], "also an input"),
        ([frame, link, "--overwrite"], "also an input"),
        ([frame, hard_link, "--overwrite"], "also an input"),
        ([frame, loop, "--overwrite"], "symbolic links"),
        ([frame, loop / "a.png"], "symbolic links"),
        ([frame, dangling], "already exists"),
        ([frame, pipe, "--overwrite"], "pipe"),
        ([frame, tmp_path / "a.png", "--format", "tif"], "contradicts"),
        ([frame, tmp_path / "a.jpg"], "must end in"),
        ([frame, tmp_path / "a.ply"], "--intrinsics"),
        ([frame, tmp_path / "a.png", "--scale", 3], "scale must be"),
        ([frame, tmp_path / "a.png", "--unit", 5000], "1/5000"),
        ([tmp_path / "absent.png", tmp_path / "a.png"], "does not exist"),
        ([cut, tmp_path / "a.png", "--scale", 2], "damaged"),
        ([grey, tmp_path / "a.png", "--scale", 2], "8-bit"),
    ]:
        assert cause in refusal(capfd, "upsample", *words)
    assert sorted(tmp_path.rglob("*")) == before
    assert taken.read_text() == "mine"
