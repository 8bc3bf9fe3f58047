#!/usr/bin/env python3
"""Follow the README's install on stand-ins for robots, and run a frame through each installed node.

A stand-in is a virtual environment that plays Ubuntu's Python. It holds colcon, ROS's wheels, and what apt
and rosdep would have installed, at Ubuntu's versions. Nothing of ours is in it, or pinned.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from install_dependencies import ROOT, declared_requirements

PYTHONS = {"humble": "3.10", "jazzy": "3.12", "lyrical": "3.14"}
# By apt's name: PyPI's name, then the version for each robot above, or the nearest that has a wheel.
SYSTEM_PACKAGES = {
    "python3-coverage": ("coverage", "6.2", "7.4.4", "7.13.1"),
    "python3-matplotlib": ("matplotlib", "3.5.1", "3.7.3", "3.10.7"),
    "python3-numpy": ("numpy", "1.21.5", "1.26.4", "2.3.5"),
    "python3-opencv": ("opencv-python-headless", "4.5.4.60", "4.6.0.66", "4.10.0.84"),
    "python3-packaging": ("packaging", "21.3", "24.0", "25.0"),
    "python3-pil": ("pillow", "9.0.1", "10.2.0", "12.0.0"),
    "python3-pip": ("pip", "22.0.2", "24.0", "25.1.1"),
    "python3-pytest": ("pytest", "6.2.5", "7.4.4", "9.0.2"),
    "python3-scipy": ("scipy", "1.8.0", "1.11.4", "1.16.3"),
    "python3-setuptools": ("setuptools", "59.6.0", "68.1.2", "78.1.1"),
    "python3-tqdm": ("tqdm", "4.57.0", "4.66.2", "4.67.1"),
    "python3-typing-extensions": ("typing_extensions", "3.10.0.2", "4.10.0", "4.15.0"),
    "python3-yaml": ("PyYAML", "6.0", "6.0.1", "6.0.3"),
}
EXECUTABLES = "install/depth_sr_ros/lib/depth_sr_ros"
WRITE_A_FRAME = "import cv2, numpy; cv2.imwrite('wall.png', numpy.full((24, 32), 2000, 'uint16'))"
WHAT_OTHERS_IMPORT = """
import importlib.metadata, sys
print(sys.path, sorted(f"{each.name} {each.version}" for each in importlib.metadata.distributions()))
"""


class Robot:
    def __init__(self, name, folder):
        self.name, self.system, self.home = name, folder / "system", folder / "home"
        self.workspace = self.home / "ws"
        ours = ("PYTHON", "XDG_DATA", "DEPTH_SR", "NUMBA", "ROS_", "_ROS", "AMENT", "COLCON", "LD_LIBRARY")
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.environment.setdefault("PIP_CACHE_DIR", str(Path("~/.cache/pip").expanduser()))
        self.environment |= {"HOME": str(self.home), "PATH": f"{self.system}/bin:/usr/bin:/bin"}

    def shell(self, *lines):
        """Run lines in the workspace, and return what they print."""
        command = ["bash", "-o", "pipefail", "-ec", "\n".join(lines)]
        done = subprocess.run(
            command,
            cwd=self.workspace,
            env=self.environment,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        self.require(done.returncode == 0, f"this failed: {'; '.join(lines)}\n{done.stdout}")
        return done.stdout

    def require(self, holds, complaint):
        if not holds:
            sys.exit(f"{self.name}: {complaint}")

    def build(self, python):
        subprocess.run([python, "-m", "venv", self.system], check=True, env=self.environment)
        leftovers = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "install", "log")
        shutil.copytree(ROOT, self.workspace / "src/depth_sr_ros", ignore=leftovers)
        column = 1 + list(PYTHONS).index(self.name)
        pins = [f"{row[0]}=={row[column]}" for row in SYSTEM_PACKAGES.values()]
        ros = [line for line in declared_requirements(["ros"]) if line.startswith("ros-")]
        self.shell(f"python3 -m pip install colcon-common-extensions {shlex.join([*pins, *ros])}")
        for metadata in self.system.glob("lib/*/site-packages/opencv*.dist-info"):
            shutil.rmtree(metadata)  # pip cannot see apt's OpenCV

    def state(self):
        """The system's files, any in the user's own site, and what another program would import."""
        files = [path for top in (self.system, self.home / ".local/lib") for path in top.rglob("*")]
        changed = {
            path: path.stat().st_mtime_ns for path in files if path.is_file() and path.suffix != ".pyc"
        }
        return changed, self.shell(f"python3 -c {shlex.quote(WHAT_OTHERS_IMPORT)}")

    def serve_frames(self):
        """A frame goes through each installed node, and none has to compile a kernel."""
        printed = self.shell(
            "source install/setup.bash",
            f"python3 -c {shlex.quote(WRITE_A_FRAME)}",
            f"{EXECUTABLES}/depth-sr upsample --overwrite wall.png sharper.png",
            f"NUMBA_DEBUG_CACHE=1 python3 src/depth_sr_ros/scripts/try_nodes.py {EXECUTABLES}",
        )
        self.require("data loaded from" in printed, f"no kernel came from the cache:\n{printed}")
        compiled = re.findall("data saved to .*", printed)
        self.require(not compiled, "the first launch compiled kernels:\n" + "\n".join(compiled))


def readme_lines():
    """The README's lines for a robot, from the script on, but for those that need the `ros2` command."""
    block = re.search(
        r"^python3 \S+install_dependencies.py.*?(?=^```)", (ROOT / "README.md").read_text(), re.M | re.S
    )
    return [line for line in block[0].splitlines() if not line.startswith("ros2 ")]


def try_robot(robot, python):
    print(f"{robot.name}: building the stand-in with {python}", flush=True)
    robot.build(python)
    keys = {
        each.text for each in ElementTree.parse(ROOT / "package.xml").iter("exec_depend") if not each.attrib
    }
    lacking = {key for key in keys if key.startswith("python3-")} - SYSTEM_PACKAGES.keys()
    robot.require(not lacking, f"package.xml asks for {lacking}, which may not be in every Ubuntu")
    before = robot.state()

    robot.shell("python3 src/depth_sr_ros/scripts/install_dependencies.py --user --dry-run")
    robot.require(not (robot.home / ".local").exists(), "--dry-run installed something")
    print(f"{robot.name}: following the README", flush=True)
    printed = robot.shell(*readme_lines())
    print(*re.findall(r"\b(?:torch|numba)-[\d.]+\d(?= )", printed), flush=True)
    robot.serve_frames()

    print(f"{robot.name}: building with --symlink-install", flush=True)
    robot.shell("rm -r build install", "colcon build --symlink-install")
    robot.require(any(robot.workspace.glob("install/**/*.egg-link")), "--symlink-install made a copy")
    robot.serve_frames()
    robot.require(robot.state() == before, "the system's packages have changed")
    print(f"{robot.name}: passed, and the system's packages are untouched", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "robots", nargs="*", default=list(PYTHONS), metavar="NAME[=PYTHON]", help=f"of {', '.join(PYTHONS)}"
    )
    parser.add_argument("--keep", type=Path, help="a new folder to leave the stand-ins in, 6 GB each")
    args = parser.parse_args()
    pythons = {}
    for name, _, given in (word.partition("=") for word in args.robots):
        if name not in PYTHONS:
            parser.error(f"there is no stand-in called {name}")
        pythons[name] = shutil.which(given or f"python{PYTHONS[name]}")
        version = pythons[name] and subprocess.getoutput(shlex.join([pythons[name], "-V"]))
        if not (version and version.startswith(f"Python {PYTHONS[name]}.")):
            parser.error(f"{name} needs Python {PYTHONS[name]}: put it on the path, or pass {name}=PYTHON")
    for name, python in pythons.items():
        with tempfile.TemporaryDirectory() as scratch:
            try_robot(Robot(name, Path(args.keep or scratch).absolute() / name), python)


if __name__ == "__main__":
    main()
