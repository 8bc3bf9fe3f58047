"""The install script and the private environment. `make test-robots` runs the whole install."""

import importlib.util
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from depth_sr_ros.dependencies import private_environment
from depth_sr_ros.nodes.precompile import forget_outdated_kernels

ROOT = Path(__file__).parents[2]


@pytest.fixture
def installer():
    spec = importlib.util.spec_from_file_location("installer", ROOT / "scripts/install_dependencies.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def test_what_is_new_enough_is_kept_and_known_clashes_are_avoided(installer):
    def asked_of_pip(**present):
        installer.installed_version = present.get
        wanted, _ = installer.plan(installer.declared_requirements([]))
        assert "numba!=0.58.0" in wanted
        return [name for name in wanted if name.startswith(("numpy", "torch", "opencv", "coverage"))]

    assert asked_of_pip(numpy="1.21.5", torch="2.1.0a0+41361538.nv23.06", cv2="4.5.4") == ["numpy==1.21.5"]
    assert asked_of_pip(numpy="1.19.0", torch="1.8.1", coverage="7.4.4") == [
        "numpy>=1.21",
        "opencv-python-headless>=4.5",
        installer.TESTED_TORCH,
        "coverage>=7.6.1",
    ]


def wheel_of(name, version, folder):
    path, info = folder / f"{name}-{version}-py3-none-any.whl", f"{name}-{version}.dist-info"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{name}.py", f"__version__ = '{version}'")
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")
    return str(path)


def test_only_our_executables_see_the_private_environment(installer, tmp_path, monkeypatch):
    monkeypatch.setenv("DEPTH_SR_ENV", str(tmp_path / "é env"))
    monkeypatch.setenv("PIP_USER", "1")  # as a user's pip.conf may say
    python = installer.fill_privately(
        private_environment(), [wheel_of("tqdm", "99", tmp_path)], [], ["--no-index"]
    )

    def tqdm_version(python, first=""):
        code = f"{first}\nimport yaml, tqdm; print(tqdm.__version__)"
        return subprocess.check_output([python, "-c", code], text=True).split()[-1]

    executable = (
        "import sys; from depth_sr_ros.executables import depth_sr; sys.argv[1:] = ['--version']\n"
        "try: depth_sr()\nexcept SystemExit: pass"
    )
    assert tqdm_version(python) == tqdm_version(sys.executable, executable) == "99"
    assert tqdm_version(sys.executable, "import depth_sr_ros.nodes.launch_plan") != "99"


def test_a_folder_of_the_users_is_not_taken_over(installer, tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(SystemExit, match="DEPTH_SR_ENV"):
        installer.make_environment(tmp_path)
    assert list(tmp_path.iterdir()) == [tmp_path / "notes.txt"]


def test_each_python_has_its_own_environment(monkeypatch):
    monkeypatch.delenv("DEPTH_SR_ENV", raising=False)
    monkeypatch.setenv("XDG_DATA_HOME", "/data")
    monkeypatch.setattr(sys, "executable", "/usr/bin/python3")
    assert private_environment() == Path("/data/depth_sr_ros/python{}.{}-usr".format(*sys.version_info))


def test_a_missing_library_names_the_script_to_run():
    code = (
        "import sys; sys.modules['torch'] = None; from depth_sr_ros.executables import depth_sr; depth_sr()"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, "export", "unwritten.pt"], capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "scripts/install_dependencies.py" in done.stderr and "Traceback" not in done.stderr


def test_a_change_to_any_kernel_clears_them_all_and_another_change_none(tmp_path):
    inlined, plain, cached = (tmp_path / name for name in ("inlined.py", "plain.py", "caller.nbi"))
    inlined.write_text("from depth_sr_ros.kernels import inlined\n")
    plain.write_text("import numpy\n")
    cached.touch()
    for changed, is_kept in ((plain, True), (inlined, False)):
        os.utime(changed, (cached.stat().st_mtime + 10,) * 2)
        forget_outdated_kernels(tmp_path)
        assert cached.exists() == is_kept
