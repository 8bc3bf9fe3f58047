"""Small inputs that claim to be huge. They are read in a process of their own, under caps."""

import io
import json
import struct
import subprocess
import sys
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

import lz4.frame
import numpy as np
import OpenEXR
import pytest
from bag_support import DEPTH, write_ros2
from driver_messages import box_scene, png, tiff
from recorder_files import NOETIC, mcap_bytes
from rosbags import rosbag1

from depth_sr_ros.files.bags.packing import zstd
from depth_sr_ros.messages.types import IMAGE
from depth_sr_ros.models.store import load_model, model_bytes, shipped

CAPPED_READER = """
import json, math, resource, sys, time
from pathlib import Path
from types import SimpleNamespace
from depth_sr_ros import InputError, Upsampler
from depth_sr_ros.files.bags import topics
sys.path.insert(0, sys.argv[2])
from frame_sources import depth_frames
from depth_sr_ros.messages.depth import decode_depth

def megabytes(field):
    return int(Path("/proc/self/status").read_text().split(field + ":")[1].split()[0]) >> 10

# Generous, so that a failed allocation cannot pass for a refusal. The peak is what is judged.
resource.setrlimit(resource.RLIMIT_DATA, ((megabytes("VmData") + 4000) << 20, -1))
start = megabytes("VmHWM")
for path in sorted(Path(sys.argv[1]).iterdir()):
    resource.setrlimit(resource.RLIMIT_CPU, (math.ceil(time.process_time()) + 3, -1))
    try:
        if path.suffix == ".model":
            Upsampler("auto", path, "cpu")
        elif path.suffix == ".message":
            decode_depth(SimpleNamespace(format=path.stem, data=path.read_bytes(), header=None))
        else:
            list(depth_frames(path))
    except InputError as error:
        print(json.dumps([path.name, [str(error), megabytes("VmHWM") - start]]), flush=True)
"""
CAUSES = {
    "32FC1; compressedDepth png.message": "PNG is damaged",
    "zstd.message": "more than its header says",
    "large.png": "20000x20000, over the limit",
    "large.tif": "20000x20000, over the limit",
    "large.pgm": "over the limit",
    "large.exr": "20000x20000, over the limit",
    "large.npz": "claims the shape",
    "message": "unpacks to over 512 MiB",
    "chunk.mcap": "unpacks to over 512 MiB",
    "unindexed.mcap": "unpacks to over 512 MiB",
    "chunk.bag": "unpacks to over 512 MiB",
    "wide.model": "do not fit",
    "deep.model": "do not fit",
    "hops.model": "do not fit",
    "array.model": "claims the shape",
    "zeros.model": "unpacks to 96 MiB",
}


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def with_member(archive, name, content):
    buffer = io.BytesIO(archive)
    with zipfile.ZipFile(buffer, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as opened:
        opened.writestr(name, content)
    return buffer.getvalue()


def pictures(folder):
    sound, zeros = png(box_scene()), bytes(16 << 20)
    at = sound.index(b"IDAT") - 4
    size = png_chunk(b"IHDR", struct.pack(">IIBBBBB", 20_000, 20_000, 16, 0, 0, 0, 0))
    large_tiff = tiff(box_scene())
    for tag, side in [(256, 32), (257, 24)]:
        large_tiff = large_tiff.replace(*(struct.pack("<HHIH", tag, 3, 1, each) for each in (side, 20_000)))
    OpenEXR.File({"type": OpenEXR.scanlineimage}, {"Z": np.ones((2, 2), "f4")}).write(
        str(folder / "large.exr")
    )
    windows = (struct.pack("<4i", 0, 0, last, last) for last in (1, 19_999))
    return {
        "32FC1; compressedDepth png.message": bytes(12) + sound[:at] + b"\xff\xff\xff\xf0" + sound[at + 4 :],
        "zstd.message": struct.pack("<IIBII", 2, 2, 0, 2**31, 5) + b"16UC1" + zlib.compress(zeros, 1),
        "large.png": sound[:8] + size + sound[33:],
        "large.tif": large_tiff,
        "large.pgm": b"P5 20000 20000 65535\n" + bytes(100),
        "large.exr": (folder / "large.exr").read_bytes().replace(*windows) + bytes(200_000),
    }


def bags(folder):
    zeros = bytes(16 << 20)
    four_gigabytes = zstd.compress(zeros) * 256
    write_ros2(folder / "message", [(DEPTH, (IMAGE, four_gigabytes))])
    writer = rosbag1.Writer(folder / "chunk.bag")
    writer.set_compression(rosbag1.Writer.CompressionFormat.LZ4)
    writer.compressor = lambda _: lz4.frame.compress(zeros) * 64
    with writer:
        writer.write(writer.add_connection(DEPTH, IMAGE, typestore=NOETIC), 1, b"")
    return {
        name: mcap_bytes([(DEPTH, "cdr", IMAGE, "", "")], [[(0, 1, b"")]], indexed, lambda _: four_gigabytes)
        for name, indexed in [("chunk.mcap", True), ("unindexed.mcap", False)]
    }


def archives():
    model, claim = load_model(shipped("clean_x2"), "depth"), io.BytesIO()
    np.lib.format.write_array_header_1_0(claim, {"descr": "<f4", "fortran_order": False, "shape": (3, 2**38)})
    configs = {
        "wide": {"widths": [8000] * 3},
        "deep": {"widths": [190] * 3, "blocks": [64] * 5},
        "hops": {"sweeps": 10**9},
    }
    bare = model_bytes(replace(model, weights={}))
    return {
        **{
            f"{name}.model": model_bytes(replace(model, config=model.config | each))
            for name, each in configs.items()
        },
        "array.model": with_member(bare, "w.npy", claim.getvalue()),
        "zeros.model": with_member(bare, "w.npy", bytes(96 << 20)),
        "large.npz": with_member(b"", "depth.npy", claim.getvalue()),
    }


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("oversize")
    for name, content in (pictures(folder) | bags(folder) | archives()).items():
        (folder / name).write_bytes(content)
    command = [sys.executable, "-c", CAPPED_READER, folder, Path(__file__).parents[1]]
    result = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return dict(map(json.loads, result.stdout.splitlines()))


@pytest.mark.parametrize("name", CAUSES)
def test_it_is_refused_with_its_cause_and_little_memory(refusals, name):
    cause, megabytes = refusals[name]
    assert CAUSES[name] in cause
    assert megabytes < 200
