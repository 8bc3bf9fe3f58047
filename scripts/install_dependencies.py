#!/usr/bin/env python3
"""Install what depth_sr_ros needs and this Python lacks, in a private environment that only we import from.

A torch, numpy or OpenCV that is new enough is kept, wherever it came from, and the rest is chosen to suit
it. Options not listed here go to pip, such as --extra-index-url.
"""

import argparse
import configparser
import os
import re
import site
import subprocess
import sys
import tempfile
import venv
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))
from depth_sr_ros.dependencies import VARIABLE, private_environment, site_packages  # noqa: E402

KEPT_MODULES = {"numpy": "numpy", "torch": "torch", "opencv-python-headless": "cv2"}
TESTED_TORCH = "torch==2.13.0"
BROKEN_NUMBA = "0.58.0"  # claims to work with numpy 1.21, and refuses it on import
COVERAGE_FOR_NUMBA = "7.6.1"  # numba 0.62 and newer fail to import beside an older one
OLDEST_PIP = "23.0"  # Humble's has no --dry-run, and its resolver can crash on installed packages
LINK_TO_SYSTEM = "system_packages.pth"
TRIAL = "import cv2, numba, rosbags, torch; torch.ones(1).numpy()"


def declared_requirements(extras):
    config = configparser.ConfigParser()
    config.read(ROOT / "setup.cfg")
    lists = [
        config["options"]["install_requires"],
        *(config["options.extras_require"][name] for name in extras),
    ]
    return [line for lines in lists for line in lines.splitlines() if line]


def is_older(version, oldest):
    have, need = ([int(number) for number in re.findall(r"\d+", each)[:3]] for each in (version, oldest))
    return have < need


def installed_version(module):
    if not find_spec(module):
        return None
    try:
        return import_module(module).__version__
    except (ImportError, OSError) as error:
        sys.exit(f"{module} is installed but does not import; repair or remove it first: {error}")


def plan(requirements):
    """What to ask of pip, and the names of the packages that are kept as they are."""
    wanted, kept = [f"numba!={BROKEN_NUMBA}"], []
    for requirement in requirements:
        name, _, oldest = requirement.partition(">=")
        version = installed_version(KEPT_MODULES[name]) if name in KEPT_MODULES else None
        if version is None or is_older(version, oldest):
            wanted.append(TESTED_TORCH if name == "torch" else requirement)
            continue
        print(f"keeping {KEPT_MODULES[name]} {version}", flush=True)
        kept.append(name)
        if name == "numpy":
            wanted.append(f"numpy=={version}")  # so that pip picks the others to suit it
    if installed_version("coverage"):
        wanted.append(f"coverage>={COVERAGE_FOR_NUMBA}")
    return wanted, kept


def make_environment(folder):
    """A virtual environment that falls back on this Python's packages, pip among them. Returns its Python."""
    link = site_packages(folder) / LINK_TO_SYSTEM
    if folder.exists() and any(folder.iterdir()) and not link.exists():
        sys.exit(f"{folder} is not an environment that this script made for this Python; set {VARIABLE} anew")
    # venv's own --system-site-packages would skip over this Python if it is a virtual environment itself.
    folders = [site.getusersitepackages()] * bool(site.ENABLE_USER_SITE) + site.getsitepackages()
    link.parent.mkdir(parents=True, exist_ok=True)
    link.write_text("".join(f"import site; site.addsitedir({each!a})\n" for each in folders))
    venv.create(folder, symlinks=True)
    return folder / "bin/python"


def pip(python, *words, **environment):
    status = subprocess.call([python, "-m", "pip", *words], env=os.environ | environment)
    if status:
        sys.exit(status)


def fill_privately(folder, wanted, kept, pip_options, dry_run=False):
    python = make_environment(folder)
    # pip's conflicts would be with the system's tools, which never see this environment.
    install = ["install", "--no-warn-conflicts", "--no-warn-script-location", *pip_options]
    if is_older(installed_version("pip"), OLDEST_PIP):
        pip(python, *install, f"pip>={OLDEST_PIP}", PIP_USER="0")
    for name in kept:  # the system has gained it since the last run, as with a Jetson's torch
        if any(site_packages(folder).glob(f"{name.replace('-', '_')}-*.dist-info")):
            pip(python, "uninstall", "--yes", name)
    pip(python, *install, *["--dry-run"] * dry_run, *wanted, PIP_USER="0")
    return python


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "--current-python",
        action="store_true",
        help="install into the Python that runs this, such as a virtual environment of your own",
    )
    parser.add_argument("--extras", nargs="*", default=[], choices=["forests", "ros", "test", "lint"])
    parser.add_argument("--dry-run", action="store_true", help="show what would be installed")
    for option in ("--user", "--break-system-packages"):
        parser.add_argument(
            option,
            action="append_const",
            const=option,
            dest="placement",
            default=[],
            help="has an effect only with --current-python",
        )
    args, pip_options = parser.parse_known_args()
    if find_spec("rclpy"):
        args.extras = [extra for extra in args.extras if extra != "ros"]
    if "ros" in args.extras and not args.current_python:
        parser.error("ROS's wheels work only in the Python that runs them: add --current-python")
    return args, pip_options


def main():
    args, pip_options = parse_options()
    if not find_spec("pip"):
        sys.exit(f"{sys.executable} has no pip: run rosdep first, or `sudo apt install python3-pip`")
    wanted, kept = plan(declared_requirements(args.extras))
    folder = Path(sys.prefix) if args.current_python else private_environment()
    if args.dry_run:
        with tempfile.TemporaryDirectory() as scratch:
            fill_privately(Path(scratch), wanted, kept, pip_options, dry_run=True)
        print(f"nothing was installed in {folder}")
        return
    if args.current_python:
        python = sys.executable
        pip(python, "install", *args.placement, *pip_options, *wanted)
    else:
        python = fill_privately(folder, wanted, kept, pip_options)
    if subprocess.call([python, "-c", TRIAL]):
        sys.exit(f"the libraries in {folder} do not work together; the error above says why")
    print(f"depth_sr_ros's dependencies are ready in {folder}")


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(str(error))
