"""Files and executables. The name, version and requirements are in setup.cfg."""

from pathlib import Path

from setuptools import find_packages, setup

PACKAGE = "depth_sr_ros"
NODES = ("depth_sr_node", "stereo_confidence_node", "stereo_matcher_node")


def files_in(folder):
    return sorted(str(path) for path in Path(folder).glob("*.*"))


setup(
    packages=find_packages(include=[PACKAGE, f"{PACKAGE}.*"]),
    package_data={"": ["weights/*.npz", "*.css"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
        (f"share/{PACKAGE}/launch", files_in("launch")),
        (f"share/{PACKAGE}/config", files_in("config")),
    ],
    entry_points={
        "console_scripts": [
            f"depth-sr = {PACKAGE}.cli.main:main",
            *(f"{node} = {PACKAGE}.nodes.main:{node}" for node in NODES),
        ]
    },
    python_requires=">=3.10",  # in setup.cfg this becomes an object that colcon cannot read
    zip_safe=False,
)
