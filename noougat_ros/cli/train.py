"""`noougat train`: weights from scratch, or the shipped ones adapted to a user's own data."""

import argparse
import math
from pathlib import Path

from noougat_ros.cli.console import Exit, progress, say
from noougat_ros.cli.options import add_selection, add_settings, given_selection, given_settings
from noougat_ros.learning.plan import ADAPTING, Plan
from noougat_ros.pipeline.settings import DetectorSettings, PipelineSettings
from noougat_ros.tracking.settings import TrackerSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", nargs="+", type=Path, metavar="DATA", help="A sequence, a bag, or a folder of them.")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="A new folder, or that of a run to resume."
    )
    parser.add_argument("--shares", nargs="+", type=float, metavar="X", help="How often each DATA is drawn from.")
    labels = parser.add_mutually_exclusive_group()
    labels.add_argument(
        "--ignore-labels", action="store_true", help="Leave the ground truth out, and adapt forecasts only."
    )
    labels.add_argument(
        "--labels-only", action="store_true", help="Use the ground truth alone: no detections, camera motion or images."
    )
    parser.add_argument(
        "--footage", type=Path, metavar="DIR", help="Sequences whose first frames belong to those of the same names."
    )
    parser.add_argument("--device", choices=("cpu", "cuda"), help="Default: cuda if there is a GPU.")
    add_settings(parser, Plan, "training")
    add_selection(parser)
    add_settings(parser, DetectorSettings, "detector, for data without ground truth")
    add_settings(parser, TrackerSettings, "tracker", ["image_size", "weights"])


def run(args: argparse.Namespace) -> int:
    import torch

    from noougat_ros.formats.errors import InputError
    from noougat_ros.formats.recordings import find_inputs
    from noougat_ros.learning.holdout import holdout_scores, split
    from noougat_ros.learning.run import check_folder, train
    from noougat_ros.learning.scenes import Source
    from noougat_ros.learning.sources import SHORTEST, SceneReader
    from noougat_ros.tracking.networks import Networks

    shares = args.shares or [1.0] * len(args.data)
    if len(shares) != len(args.data) or not all(0 < share < math.inf for share in shares):
        raise ValueError(f"--shares needs a number above 0 for each DATA, {len(args.data)} in all")
    if args.device == "cuda" and not torch.cuda.is_available():
        raise ValueError("torch finds no CUDA device. Pass --device cpu")
    if args.footage and not args.footage.is_dir():
        raise InputError(f"{args.footage} is not a folder")
    check_folder(args.output)

    settings = PipelineSettings.of(given_settings(args, PipelineSettings))
    reader = SceneReader(settings, given_selection(args), args.ignore_labels, args.footage, say, args.labels_only)
    sources, weights = [], settings.tracker.weights
    for data, share in zip(args.data, shares, strict=True):
        paths = progress(find_inputs(data), f"reading {data.name}", unit="input", quiet=args.quiet)
        if not (scenes := [scene for path in paths for scene in reader.scenes(path)]):
            raise InputError(f"{data} holds no run of {SHORTEST} frames with objects in it")
        sources.append(Source(scenes, share))

    given = given_settings(args, Plan)
    if given.get("adapt", bool(reader.model_labelled or weights)):
        anew = {"filmed_clips": Plan.filmed_clips} if given.get("new_predictors") else {}
        given = {**ADAPTING, **anew, **given, "adapt": True}
    plan = Plan.of(given)
    sources, held_out = map(list, zip(*(split(source, plan.hold_out) for source in sources), strict=True))
    if plan.hold_out and not any(held_out):
        raise InputError("--hold-out needs a DATA with two scenes or more")
    if not args.quiet:
        labels = (
            f", {reader.model_labelled} of the inputs model-labelled, for forecasts only"
            if reader.model_labelled
            else ""
        )
        count = sum(len(source.scenes) for source in sources)
        say(f"{'adapting trained weights' if plan.adapt else 'training from scratch'} on {count} scenes{labels}")
    losses = train(
        sources,
        plan,
        args.output,
        lambda steps, unit: progress(steps, "training", unit=unit, quiet=args.quiet),
        weights=weights,
        device=args.device or ("cuda" if torch.cuda.is_available() else "cpu"),
    )
    if plan.motion_clips and "motion" not in losses:
        say("The forecasts did not get clearly better on the last quarter of the recordings, so they stay as they were")
    if not args.quiet:
        summary = "".join(f", {name} loss {loss:.4f}" for name, loss in losses.items())
        say(f"{args.output}: {'trained' if losses else 'written'}{summary}. Use it as the `weights` setting")
    if plan.hold_out:
        contenders = {"new": str(args.output.resolve()), weights or "shipped": weights}
        print("held out of", "scenes", "weights", "HOTA", "HOTA 0.1 s ahead", sep="\t")
        for data, scenes in zip(args.data, held_out, strict=True):
            for name, weights in contenders.items() if scenes else ():
                scores = holdout_scores(Networks.load(weights), scenes)
                print(data, len(scenes), name, f"{scores.now:.1f}", f"{scores.ahead:.1f}", sep="\t")
    return Exit.OK
