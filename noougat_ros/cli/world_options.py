"""The flags with which `track` and `eval` work in metres, as world_node does."""

import argparse
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from noougat_ros.cli import options
from noougat_ros.cli.params import Params, chosen_values
from noougat_ros.pipeline.settings import PipelineSettings
from noougat_ros.pipeline.world_settings import WorldPipelineSettings

NOT_IN_METRES = "is for tracking in pixels, not in metres"

_FOUND = ("sensors", "detections_topic", "camera_info_topic", "depth_topic")  # in the input, or named in a file


def add_world(parser: argparse.ArgumentParser) -> None:
    """A flag for each of world_node's parameters that tracker_node lacks. Those of both serve both."""
    options.add_settings(
        parser, WorldPipelineSettings, "tracking in metres, which --world-frame turns on", _own_flags()
    )
    options.add_metric_parts(parser)


def in_metres(args: argparse.Namespace, params: Params) -> bool:
    """With --world-frame, with a parameter file that is world_node's, or if every input is a scene folder."""
    from noougat_ros.formats.scene import is_scene

    only_worlds = WorldPipelineSettings.specs().keys() - PipelineSettings.specs().keys()
    if hasattr(args, "world_frame") or only_worlds & params.values.keys() or all(map(is_scene, args.inputs)):
        return True
    options.refuse(args, [*_own_flags(), *options.METRIC_PARTS], "needs --world-frame")
    return False


def world_values(
    args: argparse.Namespace, params: Params, place: Callable[[Path], Path] = Path, without: Collection[str] = ()
) -> dict[str, Any]:
    """The checked settings that the flags and the file give, for `world_settings`. Those `without` do not apply."""
    specs = WorldPipelineSettings.with_names(params.values).specs()
    specs = {name: spec for name, spec in specs.items() if name not in without}
    if getattr(args, "use_images", None) is not None:
        args.usage_error(f"--camera {NOT_IN_METRES}")
    options.refuse(args, PipelineSettings.specs().keys() - specs.keys() - {"image_size"}, NOT_IN_METRES)
    flagged = options.given_settings(args, WorldPipelineSettings)
    values = {  # a flag goes before each sensor's own value too
        name: value
        for name, value in chosen_values(args, params, specs).items()
        if name in flagged or name.rpartition(".")[2] not in flagged
    }
    WorldPipelineSettings.of(values)
    return options.with_placed_files(values, place)


def _own_flags() -> list[str]:
    return [name for name in WorldPipelineSettings.specs() if name not in (*PipelineSettings.specs(), *_FOUND)]
