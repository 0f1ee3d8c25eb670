"""The flags that make `noougat track` work from images alone."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from noougat_ros.cli import options
from noougat_ros.pipeline.tracktor_settings import ProposalSettings, TracktorPipelineSettings
from noougat_ros.vision.detectors import published, require_vision
from noougat_ros.vision.tracktor.settings import NetworkSettings, TracktorSettings


@dataclass(frozen=True)
class _Flags(TracktorSettings, ProposalSettings, NetworkSettings):
    pass


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--tracktor", metavar="WEIGHTS", help="Track in the images. " + NetworkSettings.specs()["detector"].description
    )
    options.add_settings(parser, _Flags, "with --tracktor", skip=["detector"])


def given_settings(
    args: argparse.Namespace, others: dict[str, Any], place: Callable[[Path], Path]
) -> TracktorPipelineSettings | None:
    """None without --tracktor. `others` are the rest of the pipeline's settings."""
    values = options.given_settings(args, _Flags)
    if args.tracktor is None:
        if values:
            args.usage_error(f"--{next(iter(values)).replace('_', '-')} needs --tracktor")
        return None
    if args.camera_motion:
        args.usage_error("Tracktor measures the camera's motion itself, so leave out --camera-motion")
    if args.detections:
        values.setdefault("proposals", "outside")
    require_vision()
    detector = args.tracktor if args.tracktor in published.NAMES else place(Path(args.tracktor).expanduser())
    return TracktorPipelineSettings.of(others | values | {"detector": detector, "use_images": False})
