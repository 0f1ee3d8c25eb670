"""What `noougat eval` is to score: one run for each --results and each --params, or else the input as it is."""

import argparse
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from noougat_ros.cli import options
from noougat_ros.cli.params import Params, chosen_values, read_params
from noougat_ros.cli.world_options import NOT_IN_METRES, in_metres, world_values
from noougat_ros.core import Progress
from noougat_ros.evaluation import provenance
from noougat_ros.evaluation.assessment import Assessment, assess
from noougat_ros.evaluation.eval_input import Options
from noougat_ros.evaluation.loading import InputOptions, load
from noougat_ros.evaluation.loading.files import is_one_source
from noougat_ros.pipeline.settings import DetectorSettings, PipelineSettings, PoseSettings
from noougat_ros.pipeline.world_settings import WorldPipelineSettings
from noougat_ros.tracking.settings import TrackerSettings, WindowSettings

_TRACKING = {*TrackerSettings.specs(), *WindowSettings.specs(), *PoseSettings.specs()} - {"image_size"}
_FOR_RESULTS = {*DetectorSettings.specs(), "image_size", "min_existence"}


class PlannedRun(NamedTuple):
    """One way of getting results, to be scored on every input.

    Attributes:
        evaluate: From an input's path and name to its assessment, and the files that were read for it.
        setup: Given whether the tracker ran, the settings for the record.
    """

    label: str
    evaluate: Callable[[Path, str, Progress], tuple[Assessment, list[Path]]]
    setup: Callable[[bool], dict[str, Any]]


def plan(args: argparse.Namespace, paths: list[Path]) -> list[PlannedRun]:
    inputs = len(paths)
    truth = _source("--truth", args.truth, inputs) if args.truth else None
    files, flags = read_params(args), options.given_settings(args, PipelineSettings)
    deciding = max(files, key=lambda params: "world_frame" in params.values)
    if in_metres(argparse.Namespace(**vars(args) | {"inputs": paths}), deciding):
        return _distinct([_run_in_metres(args, params, truth) for params in files])
    tuned = bool(args.use_images or args.processing_time or args.camera_motion or _TRACKING & flags.keys())
    ours = bool(args.retrack or args.params)
    if args.results and tuned and not ours:
        raise ValueError(
            "--results are scored as they are, without --camera, --processing-time or tracker settings. "
            "Add --retrack to score this tracker beside them"
        )
    runs = []
    for params in files if ours or not args.results else []:
        values = options.with_placed_files(chosen_values(args, params, PipelineSettings.specs()), Path.absolute)
        if values.get("pose_source", "off") == "off":
            options.refuse(args, ["pose_topic"], "needs a --pose-source")
        options.check_camera(args, values.get("use_images", False))
        runs.append(_run(args, params, values, truth, None, ours or tuned))
    for text in args.results:
        values = {name: value for name, value in flags.items() if name in _FOR_RESULTS}
        runs.append(_run(args, Params(), values, truth, _source("--results", text, inputs), False)._replace(label=text))
    return _distinct(runs)


def _run(
    args: argparse.Namespace, params: Params, values: Mapping[str, Any], truth: Any, results: Any, retrack: bool
) -> PlannedRun:
    settings = PipelineSettings.of(values)
    selection = options.given_selection(args, settings.tracker.image_size)
    request = InputOptions(selection, truth, results, retrack, args.rules, settings, args.first_frame)
    setup = partial(provenance.setup, settings.values(), settings.specs(), params.path)
    scoring = _scoring(args, settings, 0.0 if results else args.processing_time)
    return PlannedRun(str(params.path or "noougat"), partial(_in_pixels, request, scoring), setup)


def _run_in_metres(args: argparse.Namespace, params: Params, truth: Path | str | None) -> PlannedRun:
    from noougat_ros.evaluation.world.assessment import WorldRequest, assess_world

    options.refuse(args, ["pose_topic"], NOT_IN_METRES)
    flags = {"--results": args.results, "--rules": args.rules != "auto", "--processing-time": args.processing_time}
    for flag, given in (flags | {"--first-frame": args.first_frame is not None}).items():
        if given:
            args.usage_error(f"{flag} {NOT_IN_METRES}")
    values = world_values(args, params, Path.absolute)
    selection = replace(options.given_selection(args), truth=truth if isinstance(truth, str) else None)
    source, scoring = truth if isinstance(truth, Path) else None, _scoring(args, PipelineSettings(), 0.0)
    request = WorldRequest(values, selection, options.given_contents(args), source, scoring)
    specs = WorldPipelineSettings.specs()
    every = {name: spec.default for name, spec in specs.items()} | values
    setup = partial(provenance.setup, every, specs, params.path)
    return PlannedRun(str(params.path or "noougat"), partial(assess_world, request), setup)


def _scoring(args: argparse.Namespace, settings: PipelineSettings, processing_time: float) -> Options:
    scored = [name.lower() for name in args.score_only]
    return Options(
        args.latency, processing_time, settings, args.trackeval, bool(args.report), dict(args.class_map), scored
    )


def _in_pixels(
    request: InputOptions, scoring: Options, path: Path, name: str, progress: Progress
) -> tuple[Assessment, list[Path]]:
    case, files = load(path, name, request, progress)
    return assess(case, scoring, progress), files


def _source(flag: str, text: str, inputs: int) -> Path | str:
    """A path if there is such a file, and otherwise a topic."""
    if not (text and Path(text).exists()):
        return text
    if inputs > 1 and is_one_source(Path(text)):
        raise ValueError(f"{flag} {text} fits one input. For {inputs}, pass a folder with a NAME.txt for each")
    return Path(text).absolute()


def _distinct(runs: list[PlannedRun]) -> list[PlannedRun]:
    """Files go by their last name, unless two share it."""
    for label, count in Counter(run.label for run in runs).items():
        if count > 1:
            raise ValueError(f"{label} is given twice")
    short = [Path(run.label).name or run.label if Path(run.label).exists() else run.label for run in runs]
    return [run._replace(label=name) if short.count(name) == 1 else run for run, name in zip(runs, short, strict=True)]
