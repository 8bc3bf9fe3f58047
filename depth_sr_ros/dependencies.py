"""The private environment: where a robot keeps the libraries that only this package needs.

scripts/install_dependencies.py fills it. Nothing imports from it but a process that calls `activate`, so
the robot's other software keeps the versions that apt gave it.
"""

from __future__ import annotations

import os
import sys
from pathlib import Path

VARIABLE = "DEPTH_SR_ENV"
_PYTHON = "python{}.{}".format(*sys.version_info)


def private_environment() -> Path:
    """Its folder. Each Python has its own, since what is in it was chosen to suit that Python's numpy."""
    if os.environ.get(VARIABLE):
        return Path(os.environ[VARIABLE]).expanduser().absolute()
    data_home = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share").expanduser()
    prefix = Path(sys.executable).parent.resolve().parent  # not sys.prefix, which colcon changes in a build
    return data_home / "depth_sr_ros" / "-".join([_PYTHON, *prefix.parts[1:]])


def site_packages(environment: Path) -> Path:
    return environment / "lib" / _PYTHON / "site-packages"


def activate() -> None:
    """Have this process prefer the private environment's libraries, if there is one."""
    folder = site_packages(private_environment())
    if folder.is_dir() and str(folder) not in sys.path:
        sys.path.insert(0, str(folder))


def advice_for(error: ImportError) -> str:
    """What to tell a user for whom a library does not import."""
    return (
        f"{error}; run `{sys.executable} scripts/install_dependencies.py` in the repository to fill "
        f"{private_environment()}, or set {VARIABLE} to the environment that another user made"
    )
