"""The library and the `noougat` command, for pip. colcon builds the ROS package from CMakeLists.txt."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

HERE = Path(__file__).parent
MANIFEST = ElementTree.parse(HERE / "package.xml")
DEFINITIONS = "noougat_ros.formats.messages.msg"  # where msg/ is installed, for bags


def requirements(name: str) -> list[str]:
    return [line for line in (HERE / name).read_text().splitlines() if not line.startswith("#")]


EXTRAS = {
    "eval": ["trackeval>=1.1", "distributed>=2024.1"],
    # torch-geometric 2.8.1 needs torch.jit.script, which torch 2.16 lacks. 2.14 is the newest that has been tested.
    "train": ["torch>=2.9,<2.15", "torch-geometric>=2.6", "onnx>=1.17", "onnxscript>=0.3", "safetensors>=0.4"],
    "vision": requirements("requirements-vision.txt"),
}

setup(
    name="noougat_ros",
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=[*find_packages(include=["noougat_ros*"]), DEFINITIONS],
    package_dir={DEFINITIONS: "msg"},
    package_data={
        "noougat_ros": ["py.typed", "weights/*", "weights/*/*", "evaluation/report/*.css"],
        DEFINITIONS: ["*.msg"],
    },
    install_requires=requirements("requirements.txt"),
    extras_require={**EXTRAS, "all": sorted({need for needs in EXTRAS.values() for need in needs})},
    entry_points={"console_scripts": ["noougat = noougat_ros.cli:main"]},
)
