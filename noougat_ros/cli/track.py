"""`noougat track`: detections in; rows, a bag or a video out."""

import argparse
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from noougat_ros.cli import options
from noougat_ros.cli.console import Exit, concluded, progress, say, say_failure
from noougat_ros.cli.outputs import METRES, PIXELS, Endings, planned_outputs
from noougat_ros.cli.params import Params, add_params, read_params
from noougat_ros.cli.track_settings import (
    Place,
    pixel_settings,
    warn_of_idle_flags,
    warn_of_idle_world_flags,
    world_settings_of,
)
from noougat_ros.cli.world_options import add_world, in_metres
from noougat_ros.core import Progress, no_progress
from noougat_ros.pipeline.settings import DetectorSettings, PipelineSettings, PlannerSettings
from noougat_ros.tracking.settings import TrackerSettings, WindowSettings
from noougat_ros.tracktor.settings import TracktorSettings
from noougat_ros.vision.detectors.settings import ModelSettings

if TYPE_CHECKING:
    from noougat_ros.cli.track_job import Job, TrackSummary
    from noougat_ros.cli.world_job import WorldJob


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        type=Path,
        nargs="+",
        metavar="INPUT",
        help="A bag, a sequence folder, a file of detections, a scene folder, or a folder of those. "
        "With --detector or --tracktor, also a video or a folder of images.",
    )
    parser.add_argument(
        "-o",
        "--output",
        action=options.Once,
        type=Path,
        metavar="OUT",
        help="FILE.txt for MOTChallenge rows, FILE.csv for a table with a header and stamps, "
        "FILE.mcap for a bag of the node's outputs, FILE.mp4 for a video, "
        "- for rows on standard output, or a folder to hold a file for each input.",
    )
    parser.add_argument("--format", choices=list(PIXELS), help="What to write. Default: as OUT ends, or else mot.")
    parser.add_argument(
        "--video",
        action=options.Once,
        type=Path,
        metavar="FILE",
        help="Also write a video; a folder for several inputs.",
    )
    add_params(parser)
    options.add_camera(parser)
    options.add_overwrite(parser)
    options.add_fleet(parser)
    options.add_selection(parser)
    options.add_settings(parser, PipelineSettings, "doubtful objects", ["min_existence"])
    options.add_settings(parser, WindowSettings, "offline tracking")
    options.add_settings(parser, TrackerSettings, "tracker")
    options.add_settings(parser, DetectorSettings, "detector")
    options.add_poses(parser)
    options.add_settings(parser, PlannerSettings, "forecasts in a bag or video")
    models, specs = parser.add_argument_group("detecting in the images"), TracktorSettings.specs()
    text = ModelSettings.specs()["model"].description
    models.add_argument("--detector", action=options.Once, dest="model", metavar="MODEL", help=text)
    models.add_argument(
        "--save-detections",
        action=options.Once,
        type=Path,
        metavar="FILE",
        help="Keep the detector's boxes in FILE.csv or FILE.mcap, to track them again without it.",
    )
    models.add_argument(
        "--tracktor", metavar="WEIGHTS", help=f"Track in the images. {specs.pop('detector').description}"
    )
    shared = [name for name in specs if name in ModelSettings.specs()]
    options.add_settings(parser, ModelSettings, "with --detector", ["min_score"])
    options.add_settings(parser, TracktorSettings, "with --detector or --tracktor", shared)
    options.add_settings(parser, TracktorSettings, "with --tracktor", [name for name in specs if name not in shared])
    add_world(parser)
    parser.set_defaults(usage_error=parser.error)


def run(args: argparse.Namespace) -> int:
    if not (args.output or args.video or args.save_detections):
        args.usage_error("name an output with -o OUT or --video FILE")
    if args.format and not args.output:
        args.usage_error("--format says what -o gets, so it needs -o OUT")
    jobs = _plan(args)
    here = args.jobs == 1 and not args.cluster
    watch = partial(progress, quiet=args.quiet)
    if len(jobs) == 1 and not args.cluster:
        return _report(jobs[0], jobs[0].run(lambda text: say(f"warning: {text}"), watch), args.quiet)

    from noougat_ros.core.parallel import run_all

    statuses = []
    for outcome in run_all(
        partial(_run, progress=watch if here else no_progress), jobs, jobs=args.jobs, cluster=args.cluster
    ):
        if outcome.value is None:
            say_failure(str(outcome.item.source), str(outcome.error))
        else:
            statuses.append(_report(outcome.item, outcome.value, args.quiet))
    if len(statuses) < len(jobs):
        say(f"{len(jobs) - len(statuses)} of {len(jobs)} inputs failed")
        return Exit.SOME_FAILED if statuses else Exit.FAILED
    return max(statuses)


def _plan(args: argparse.Namespace) -> Sequence["Job | WorldJob"]:
    place = Path.absolute if args.cluster else Path  # workers have a working folder of their own
    (params,) = read_params(args)
    return (_plan_in_metres if in_metres(args, params) else _plan_in_pixels)(args, params, place)


def _plan_in_pixels(args: argparse.Namespace, params: Params, place: Place) -> list["Job"]:
    from noougat_ros.cli.track_job import Job

    settings, tracktor, model = pixel_settings(args, params, place)
    outputs, protected = _files(args, params, place, PIXELS, footage=bool(tracktor or model))
    warn_of_idle_flags(args, next(iter(outputs.values())), settings.windows.window)
    selection = options.given_selection(args, settings.tracker.image_size)
    return [Job(*pair, settings, selection, args.overwrite, protected, tracktor, model) for pair in outputs.items()]


def _plan_in_metres(args: argparse.Namespace, params: Params, place: Place) -> list["WorldJob"]:
    from noougat_ros.cli.world_job import WorldJob

    if args.format not in (None, *METRES):
        args.usage_error(f"--format {args.format} has no place for metres. Choose one of: {', '.join(METRES)}")
    values, model = world_settings_of(args, params, place)
    outputs, protected = _files(args, params, place, METRES)
    warn_of_idle_world_flags(args, next(iter(outputs.values())))
    parts = options.given_selection(args, getattr(args, "image_size", None)), options.given_contents(args)
    return [WorldJob(*pair, values, *parts, args.overwrite, protected, model) for pair in outputs.items()]


def _files(
    args: argparse.Namespace, params: Params, place: Place, endings: Endings, footage: bool = False
) -> tuple[dict[Path, dict[str, Path]], tuple[Path, ...]]:
    """Each input's outputs, and the files that none of those may replace."""
    from noougat_ros.formats.recordings import distinct_names, find_inputs

    found = (source for root in args.inputs for source in find_inputs(root, footage=footage))
    sources = tuple(dict.fromkeys(map(place, found)))
    outputs = {
        source: {kind: place(path) for kind, path in planned_outputs(args, endings, name, len(sources)).items()}
        for source, name in zip(sources, distinct_names(sources), strict=True)
    }
    named = filter(None, [args.tracktor, args.model, params.path, args.detections])
    return outputs, (*sources, *(place(Path(name).expanduser()) for name in named))


def _run(job: "Job | WorldJob", progress: Progress) -> "TrackSummary":
    return job.run(progress=progress)


def _report(job: "Job | WorldJob", summary: "TrackSummary", quiet: bool) -> Exit:
    for text in summary.warnings:
        say(f"warning: {job.source}: {text}")
    written = " and ".join(map(str, summary.written))
    if not quiet:
        notes = "".join(f"; {cause.replace('_', ' ')}: {count}" for cause, count in summary.counts.items())
        if summary.sensors:
            say(f"{job.source}: tracked {summary.sensors}")
        say(f"{written}: {summary.boxes} boxes in {summary.frames} frames{notes}")
    return concluded(written, summary.missing)
