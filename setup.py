"""Files and executables. The name, version and requirements are in setup.cfg."""

import subprocess
import sys
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.develop import develop
from setuptools.command.install_lib import install_lib

PACKAGE = "depth_sr_ros"
NODES = ("depth_sr_node", "stereo_confidence_node", "stereo_matcher_node")


def files_in(folder):
    return sorted(str(path) for path in Path(folder).glob("*.*"))


def compile_kernels(folder):
    """numba's cache holds for one path only, so this runs on the installed files. It may fail harmlessly."""
    subprocess.call([sys.executable, "-m", f"{PACKAGE}.nodes.precompile"], cwd=folder)


class InstallAndCompile(install_lib):
    """Part of `colcon build`."""

    def run(self):
        super().run()
        if not self.get_finalized_command("install").root:  # else the files are on their way into a wheel
            compile_kernels(self.install_dir)


class DevelopAndCompile(develop):
    """Part of `colcon build --symlink-install`."""

    def run(self):
        super().run()
        if not getattr(self, "uninstall", False):
            compile_kernels(Path.cwd())


setup(
    cmdclass={"install_lib": InstallAndCompile, "develop": DevelopAndCompile},
    packages=find_packages(include=[PACKAGE, f"{PACKAGE}.*"]),
    package_data={"": ["weights/*.npz", "*.css"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml", "LICENSE"]),
        (f"share/{PACKAGE}/launch", files_in("launch")),
        (f"share/{PACKAGE}/config", files_in("config")),
    ],
    entry_points={
        "console_scripts": [
            f"depth-sr = {PACKAGE}.executables:depth_sr",
            *(f"{node} = {PACKAGE}.executables:{node}" for node in NODES),
        ]
    },
    python_requires=">=3.10",  # in setup.cfg this becomes an object that colcon cannot read
    zip_safe=False,
)
