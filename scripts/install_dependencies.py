#!/usr/bin/env python3
"""Install what depth_sr_ros needs into this Python, keeping a torch, numpy or OpenCV that is new enough.

Plain `pip install .` cannot see an OpenCV that came from apt or under another name, and lets other
packages upgrade numpy. Options not listed here go to pip, such as --user or --dry-run.
"""

import argparse
import configparser
import re
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

KEPT_MODULES = {"numpy": "numpy", "torch": "torch", "opencv-python-headless": "cv2"}
TESTED_TORCH = "torch==2.13.0"


def declared_requirements(extras):
    config = configparser.ConfigParser()
    config.read(Path(__file__).resolve().parents[1] / "setup.cfg")
    if find_spec("rclpy"):
        extras = [extra for extra in extras if extra != "ros"]
    lists = [
        config["options"]["install_requires"],
        *(config["options.extras_require"][name] for name in extras),
    ]
    return " ".join(lists).split()


def release(version):
    return tuple(int(number) for number in re.findall(r"\d+", version)[:2])


def installed_version(module):
    try:
        return import_module(module).__version__
    except ModuleNotFoundError:
        return None


def what_to_install(requirements):
    for requirement in requirements:
        name, _, oldest = requirement.partition(">=")
        version = installed_version(KEPT_MODULES[name]) if name in KEPT_MODULES else None
        if version is None or release(version) < release(oldest):
            yield TESTED_TORCH if name == "torch" else requirement
            continue
        print(f"keeping {KEPT_MODULES[name]} {version}", flush=True)
        if name == "numpy":
            yield f"numpy=={version}"  # so that pip picks the others to suit it


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--extras", nargs="*", default=[], choices=["forests", "ros", "test", "lint"])
    args, pip_options = parser.parse_known_args()
    wanted = list(what_to_install(declared_requirements(args.extras)))
    return subprocess.call([sys.executable, "-m", "pip", "install", *pip_options, *wanted])


if __name__ == "__main__":
    sys.exit(main())
