"""--params: a node's parameter file as the settings of `track` and `eval`. Flags go before the file."""

import argparse
import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from noougat_ros.cli.console import say
from noougat_ros.core.settings import Spec
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.parameter_file import read_parameters, setting_value
from noougat_ros.pipeline.settings import PipelineSettings
from noougat_ros.tracktor.settings import TracktorSettings

_LIVE_ONLY = ("autostart", "image_transport", "use_sim_time", "qos_overrides", "start_type_description_service")
"""Parameters on how a node meets ROS, which change no result."""


class Params(NamedTuple):
    """What a parameter file gives our node, not yet checked. Without a file there are no values."""

    path: Path | None = None
    values: Mapping[str, Any] = {}


def add_params(parser: argparse.ArgumentParser, *, several: bool = False) -> None:
    """`args.params` is a list of paths. Unless there may be `several`, it holds one at most."""

    class Listed(argparse.Action):
        def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
            if namespace.params and not several:
                parser.error("--params is given twice. Pass one file")
            namespace.params = [*namespace.params, values]

    text = "A node's ROS parameter file, to use the settings that you deploy. Flags go before it."
    text += " Give it again to compare files." if several else ""
    parser.add_argument("--params", action=Listed, type=Path, default=[], metavar="FILE", help=text)
    parser.add_argument("--node", metavar="NAME", help="Whose parameters to use, if the file has several trackers'.")


def read_params(args: argparse.Namespace) -> list[Params]:
    """One for each --params, or one without values if there is none."""
    if args.node and not args.params:
        args.usage_error("--node needs --params")
    known = {*PipelineSettings.specs(), *TracktorSettings.specs(), "world_frame"}
    return [Params(path, read_parameters(path, known, args.node)) for path in args.params] or [Params()]


def chosen_values(args: argparse.Namespace, params: Params, specs: Mapping[str, Spec]) -> dict[str, Any]:
    """The checked values of `specs` that a flag or else the file gives. Its other names get a warning."""
    values: dict[str, Any] = {}
    unknown: list[str] = []
    for name, value in params.values.items():
        if name in specs:
            try:
                values[name] = specs[name].checked(name, setting_value(specs[name], value))
            except ValueError as error:
                raise InputError(f"{params.path}: {error}") from error
        elif name.partition(".")[0] not in _LIVE_ONLY:
            guess = difflib.get_close_matches(name, specs, 1, cutoff=0.75) if len(unknown) < 100 else []
            unknown.append(f"{name} (did you mean {guess[0]}?)" if guess else name)
    if unknown:
        say(f"warning: {params.path}: these parameters are unknown here and have no effect: {', '.join(unknown)}")
    return values | {name: getattr(args, name) for name in specs if getattr(args, name, None) is not None}
