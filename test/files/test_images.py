import cv2
import numpy as np
import OpenEXR
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from depth_sr_ros.errors import InputError
from depth_sr_ros.files.arrays import read_array
from depth_sr_ros.files.depth_sets import read_depth_set
from depth_sr_ros.files.formats import MAP_SUFFIXES, image_files
from depth_sr_ros.files.images import read_depth, read_disparity, read_grey, read_map, write_map

SHAPES = array_shapes(min_dims=2, max_dims=2, max_side=9)
COUNTS = np.array([[0, 1500, 65535], [250, 5000, 65534]], np.uint16)
METRES = np.array([[np.nan, 1.5, np.nan], [0.25, 5, 65.534]], np.float32)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("images") / "caméra avant"


@given(arrays(np.uint16, SHAPES), st.sampled_from([".png", ".pgm", ".tif", ".TIFF", ".npy", ".npz"]))
def test_integers_survive_a_round_trip(folder, values, suffix):
    write_map(folder / f"a{suffix}", values, overwrite=True)
    read = read_map(folder / f"a{suffix}", "depth")
    assert (read.dtype, read.shape) == (values.dtype, values.shape)
    np.testing.assert_array_equal(read, values)


@given(arrays(np.float32, SHAPES), st.sampled_from([".pfm", ".tif", ".exr", ".npy", ".npz"]))
def test_floats_survive_a_round_trip(folder, values, suffix):
    write_map(folder / f"a{suffix}", values, overwrite=True)
    read = read_map(folder / f"a{suffix}", "depth")
    assert (read.dtype, read.shape) == (values.dtype, values.shape)
    np.testing.assert_array_equal(read, values)


@pytest.mark.parametrize(
    ("stored", "unit"),
    [
        (COUNTS, None),
        (COUNTS.astype(">u2"), None),
        (COUNTS.astype(np.int64), None),
        (COUNTS[..., None], None),
        (COUNTS[None], None),
        (COUNTS[None, None], None),
        (COUNTS[None, ..., None], None),
        (np.asfortranarray(COUNTS), None),
        (np.dstack([COUNTS] * 3), None),
        (COUNTS.astype(np.float32), 0.001),
        (np.array([[0, 1.5, -np.inf], [0.25, 5, 65.534]]), None),
    ],
)
def test_every_way_to_save_a_frame_gives_its_metres(tmp_path, stored, unit):
    np.save(tmp_path / "frame.npy", stored)
    np.testing.assert_allclose(read_depth(tmp_path / "frame.npy", unit), METRES, rtol=1e-6)


def test_a_pgm_is_not_rescaled_by_its_maximum(tmp_path):
    (tmp_path / "a.pgm").write_bytes(
        b"P5\n# from a camera\n2 1\n4095\n" + np.array([1000, 4095], ">u2").tobytes()
    )
    np.testing.assert_allclose(read_depth(tmp_path / "a.pgm"), [[1, 4.095]], rtol=1e-6)


@pytest.mark.parametrize(("scale", "order", "newline"), [("-0.004", "<f4", "\n"), ("1.0", ">f4", "\r\n")])
def test_a_pfm_scale_gives_only_the_byte_order(tmp_path, scale, order, newline):
    header = newline.join(["Pf", "1 2", scale, ""])
    (tmp_path / "a.pfm").write_bytes(header.encode() + np.array([1, 2], order).tobytes())
    assert read_array(tmp_path / "a.pfm").tolist() == [[2], [1]]


@pytest.mark.parametrize(
    ("name", "picture", "cause"),
    [
        ("a.png", np.full((4, 6), 9, np.uint8), "8-bit"),
        ("a.png", np.full((4, 6, 3), 9, np.uint8), "8-bit"),
        ("a.png", np.full((4, 6, 3), (9, 0, 200), np.uint8), "colour"),
        ("a.tif", np.full((4, 6), 1500, np.float32), "--unit mm"),
    ],
)
def test_a_picture_that_is_not_depth_is_explained(tmp_path, name, picture, cause):
    cv2.imwrite(str(tmp_path / name), picture)
    with pytest.raises(InputError, match=cause):
        read_depth(tmp_path / name)


@given(st.sampled_from([".png", ".pgm", ".tif", ".pfm", ".exr", ".npy", ".npz"]), st.floats(0, 0.9))
def test_a_cut_off_file_is_refused_by_name(folder, suffix, share):
    path = folder / f"cut{suffix}"
    write_map(path, np.tile(COUNTS, (8, 8)), overwrite=True)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=f"cut{suffix}"):
        read_depth(path)


def test_an_npy_file_is_never_unpickled(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[{"depth": 1}]], object))
    with pytest.raises(InputError, match="numbers"):
        read_depth(tmp_path / "a.npy")


def test_disparity_and_grey_images(tmp_path):
    write_map(tmp_path / "a.png", np.array([[0, 640, 2560]], np.uint16))
    np.testing.assert_array_equal(read_disparity(tmp_path / "a.png"), [[np.nan, 2.5, 10]])
    np.testing.assert_array_equal(read_disparity(tmp_path / "a.png", 1 / 16), [[np.nan, 40, 160]])
    assert read_grey(tmp_path / "a.png").tolist() == [[0, 64, 255]]


def test_a_folder_is_listed_in_counting_order(tmp_path):
    for name in ("f10.png", "f2.PNG", "._f2.png", "notes.txt"):
        (tmp_path / name).touch()
    assert [path.name for path in image_files(tmp_path)] == ["f2.PNG", "f10.png"]


WALL = np.linspace(1, 3, 48, dtype=np.float32).reshape(6, 8)
OTHER = np.ones_like(WALL)


def write_exr(path, channels):
    OpenEXR.File({"type": OpenEXR.scanlineimage}, dict(channels)).write(str(path))
    return path


@pytest.mark.parametrize(
    "channels",
    [
        {"Z": WALL},
        {"Y": WALL.astype(np.float16)},
        {"R": WALL, "G": WALL, "B": WALL, "A": OTHER},
        {"R": WALL, "G": 0 * OTHER, "B": 0 * OTHER},
        {"R": OTHER, "G": 2 * OTHER, "B": OTHER, "Z": WALL},
        {"ViewLayer.Combined.R": OTHER, "ViewLayer.Depth.Z": WALL},
    ],
)
def test_depth_is_found_among_an_exr_files_channels(tmp_path, channels):
    np.testing.assert_allclose(read_depth(write_exr(tmp_path / "a.exr", channels)), WALL, rtol=1e-3)


@pytest.mark.parametrize(
    "arrays",
    [
        {"arr_0": WALL},
        {"x": WALL, "K": np.eye(3), "stamp": np.array(5.0)},
        {"rgb": np.zeros((6, 8, 3), np.uint8), "depth_map": WALL},
        {"depth": WALL, "depth_mask": OTHER, "notes": np.array([{}], object)},
    ],
)
def test_depth_is_found_among_an_npz_files_arrays(tmp_path, arrays):
    np.savez_compressed(tmp_path / "a.npz", **arrays)
    np.testing.assert_array_equal(read_depth(tmp_path / "a.npz"), WALL)


def test_an_ambiguous_file_is_refused_with_what_is_missing(tmp_path):
    np.savez(tmp_path / "a.npz", first=WALL, second=OTHER)
    write_exr(tmp_path / "a.exr", {"left.Z": WALL, "right.Z": OTHER})
    write_exr(tmp_path / "colour.exr", {"R": WALL, "G": OTHER, "B": OTHER})
    (tmp_path / "a.raw").write_bytes(COUNTS.tobytes())
    causes = {"a.npz": "first, second", "a.exr": "left.Z, right.Z", "colour.exr": "colour", "a.raw": "width"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            read_depth(tmp_path / name)


def test_the_content_tells_the_format_whatever_the_name(tmp_path):
    for suffix in (".npy", ".pfm", ".tif"):
        write_map(tmp_path / f"a{suffix}", WALL)
        np.testing.assert_array_equal(read_depth((tmp_path / f"a{suffix}").replace(tmp_path / "a.png")), WALL)


def test_poses_beside_images_are_not_taken_for_one(tmp_path):
    (tmp_path / "poses.npz").touch()
    assert image_files(tmp_path) == [tmp_path / "poses.npz"]
    (tmp_path / "a.png").touch()
    assert image_files(tmp_path) == [tmp_path / "a.png"]


@settings(max_examples=200)
@given(st.sampled_from(MAP_SUFFIXES), st.integers(0, 400), st.binary(min_size=1, max_size=4))
def test_a_damaged_file_gives_depth_or_one_line(folder, suffix, at, noise):
    path = folder / f"damaged{suffix}"
    write_map(path, COUNTS, overwrite=True)
    whole = path.read_bytes()
    at %= len(whole)
    path.write_bytes(whole[:at] + noise + whole[at + len(noise) :])
    try:
        assert read_depth(path).ndim == 2
    except InputError as error:
        assert path.name in str(error) and "\n" not in str(error)


def test_a_middlebury_calibration_may_be_in_scientific_notation(tmp_path):
    write_map(tmp_path / "scene/disp0GT.pfm", np.float32([[40]]))
    (tmp_path / "scene/calib.txt").write_text("cam0=[1.0e+3 0 320]\r\ndoffs = 10\r\nbaseline=1E2\r\n")
    assert read_depth_set(tmp_path).metres["scene"].tolist() == [[2]]
