"""`noougat train-world`: the network that judges and corrects objects in metres."""

import argparse
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from noougat_ros.cli.console import Exit, progress, say
from noougat_ros.cli.options import add_settings, given_settings
from noougat_ros.core.settings import Settings, setting
from noougat_ros.tracking.settings import TrackerSettings


@dataclass(frozen=True)
class WorldPlan(Settings):
    drives: int = setting(160, "Generated drives of 20 s to learn from, beside any DATA.", bounds=(1, 10_000))
    steps: int = setting(7000, "Steps of the optimiser.", bounds=(100, 100_000))
    seed: int = setting(0, "Of all that is random.", bounds=(0, 2**31 - 1))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", nargs="*", type=Path, metavar="DATA", help="A scene, or a folder of scenes or paths.")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="A new folder of weights.")
    add_settings(parser, WorldPlan, "training")
    add_settings(parser, TrackerSettings, "the other networks, which are copied", ["weights"])


def run(args: argparse.Namespace) -> int:
    from noougat_ros.formats.errors import InputError
    from noougat_ros.learning.world.training import train_world
    from noougat_ros.tracking.weights import MANIFEST, MODELS, TENSORS, find_weights
    from noougat_ros.world.network import MODEL

    plan = WorldPlan.of(given_settings(args, WorldPlan))
    weights = given_settings(args, TrackerSettings).get("weights", "")
    source = find_weights(weights).folder
    if args.output.exists() and (not args.output.is_dir() or any(args.output.iterdir())):
        raise InputError(f"{args.output} exists. Name a new folder")
    for data in args.data:
        if not data.is_dir():
            raise InputError(f"{data} is not a folder")
    args.output.mkdir(parents=True, exist_ok=True)
    model, losses = train_world(
        args.data, weights, **plan.values(), progress=partial(progress, unit="it", quiet=args.quiet)
    )
    (args.output / MODEL).write_bytes(model.serialized())
    for name in (*MODELS, TENSORS, MANIFEST):  # the manifest goes last, so a folder that has one is whole
        shutil.copyfile(source / name, args.output / name)
    if not args.quiet:
        summary = "".join(f", {name} loss {loss:.4f}" for name, loss in losses.items())
        say(f"{args.output}: trained{summary}. Use it as the `weights` setting")
    return Exit.OK
