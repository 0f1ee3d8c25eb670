"""What every subcommand shows the user: messages, progress and exit statuses."""

import sys
from collections.abc import Iterable
from enum import IntEnum
from typing import TypeVar

from noougat_ros.formats.errors import printable

T = TypeVar("T")

_EXTRAS = {
    "eval": ("trackeval", "dask", "distributed"),
    "train": ("torch", "torch_geometric", "onnx", "onnxscript", "safetensors"),
    "vision": ("torchvision", "timm", "transformers", "huggingface_hub", "PIL"),
}


class Exit(IntEnum):
    OK = 0
    FAILED = 1  # an input or output was at fault, and there is no result
    USAGE = 2  # argparse's own
    PARTIAL = 3  # there is a result, but messages were missing from an input
    SOME_FAILED = 4  # of several inputs, some have no result
    MISSING_PACKAGE = 5
    INTERRUPTED = 130
    BROKEN_PIPE = 141


def say(message: str) -> None:
    """One line on standard error."""
    print(f"noougat: {printable(message)}", file=sys.stderr)


def say_failure(source: str, cause: str) -> None:
    """Of one among several inputs."""
    say(f"error: {cause if source in cause else f'{source}: {cause}'}")


def concluded(written: str, missing: list[str]) -> Exit:
    """The status of a run that wrote its result, after saying what that lacks."""
    if missing:
        say(f"partial result in {written}: {'; '.join(missing)}")
    return Exit.PARTIAL if missing else Exit.OK


def explain(error: BaseException) -> str:
    """An error as one line for the user."""
    if isinstance(error, ModuleNotFoundError):
        package = (error.name or "").partition(".")[0]
        extra = next((f"[{extra}]" for extra, packages in _EXTRAS.items() if package in packages), "")
        return f"{package or error} is not installed. In the noougat_ros source folder, run: pip install '.{extra}'"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return " ".join(str(error).splitlines())


def progress(
    items: Iterable[T], label: str, total: int | None = None, unit: str = "frame", quiet: bool = False
) -> Iterable[T]:
    """`items`, with a bar if standard error is a terminal and the work takes over half a second."""
    if quiet or not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, desc=label, total=total, unit=unit, leave=False, delay=0.5, dynamic_ncols=True)
