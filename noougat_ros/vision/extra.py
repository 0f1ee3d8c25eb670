"""What the features that run on torch share. Importing this needs no torch."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import torch


def require(feature: str, *packages: str) -> None:
    """Raise a ModuleNotFoundError that names the install command. List torch last, since other extras have it too."""
    for package in packages:
        if not find_spec(package):
            advice = "In the noougat_ros source folder, run: pip install '.[vision]'"
            raise ModuleNotFoundError(f"{feature} needs {package}. {advice}", name=package)


def checked_device(name: str) -> "torch.device":
    """The one that a `device` setting names."""
    import torch

    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    kind, _, number = name.partition(":")
    if name != "cpu" and (kind != "cuda" or not (number or "0").isdecimal()):
        raise ValueError(f"device must be auto, cpu, cuda or cuda:N, got {name!r}")
    if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
        raise ValueError(f"device is {name}, but torch finds {torch.cuda.device_count()} CUDA devices. Choose cpu")
    return torch.device(kind, int(number)) if number else torch.device(kind)
