"""`noougat track`: detections in; rows, a bag or a video out."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from noougat_ros.cli import options
from noougat_ros.cli.console import Exit, concluded, progress, say, say_failure
from noougat_ros.cli.params import add_params, chosen_values, read_params
from noougat_ros.core import no_progress
from noougat_ros.formats.errors import OutputError
from noougat_ros.formats.output import STANDARD_OUTPUT, is_stream
from noougat_ros.formats.video import CODECS
from noougat_ros.pipeline.settings import DetectorSettings, PipelineSettings, PlannerSettings
from noougat_ros.tracking.settings import TrackerSettings, WindowSettings
from noougat_ros.tracktor.settings import TracktorSettings
from noougat_ros.vision.detectors import published, require_vision

if TYPE_CHECKING:
    from noougat_ros.cli.track_job import Job, TrackSummary

_ENDINGS = {"mot": (".txt", ".csv"), "kitti": (".txt",), "bag": (".mcap",), "video": tuple(CODECS)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        type=Path,
        nargs="+",
        metavar="INPUT",
        help="A bag, a sequence folder, a MOTChallenge or KITTI text file, or a folder of those. "
        "With --tracktor, also a video.",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="OUT",
        help="FILE.txt for rows, FILE.mcap for a bag of the node's outputs, FILE.mp4 for a video, "
        "- for rows on standard output, or a folder to hold a file for each input.",
    )
    parser.add_argument("--format", choices=list(_ENDINGS), help="What to write. Default: as OUT ends, or else mot.")
    parser.add_argument("--video", type=Path, metavar="FILE", help="Also write a video; a folder for several inputs.")
    add_params(parser)
    options.add_camera(parser)
    options.add_overwrite(parser)
    options.add_fleet(parser)
    options.add_selection(parser)
    options.add_settings(parser, PipelineSettings, "doubtful objects", ["min_existence"])
    options.add_settings(parser, WindowSettings, "offline tracking")
    options.add_settings(parser, TrackerSettings, "tracker")
    options.add_settings(parser, DetectorSettings, "detector")
    options.add_settings(parser, PlannerSettings, "forecasts in a bag or video")
    specs = TracktorSettings.specs()
    parser.add_argument(
        "--tracktor", metavar="WEIGHTS", help=f"Track in the images. {specs.pop('detector').description}"
    )
    options.add_settings(parser, TracktorSettings, "with --tracktor", specs)
    parser.set_defaults(usage_error=parser.error)


def run(args: argparse.Namespace) -> int:
    if not (args.output or args.video):
        args.usage_error("name an output with -o OUT or --video FILE")
    jobs = _plan(args)

    from noougat_ros.cli.track_job import run_job

    here = args.jobs == 1 and not args.cluster
    watch = partial(progress, quiet=args.quiet)
    if len(jobs) == 1 and not args.cluster:
        return _report(jobs[0], run_job(jobs[0], lambda text: say(f"warning: {text}"), watch), args.quiet)

    from noougat_ros.core.parallel import run_all

    statuses = []
    for outcome in run_all(
        partial(run_job, progress=watch if here else no_progress), jobs, jobs=args.jobs, cluster=args.cluster
    ):
        if outcome.value is None:
            say_failure(str(outcome.item.source), str(outcome.error))
        else:
            statuses.append(_report(outcome.item, outcome.value, args.quiet))
    if len(statuses) < len(jobs):
        say(f"{len(jobs) - len(statuses)} of {len(jobs)} inputs failed")
        return Exit.SOME_FAILED if statuses else Exit.FAILED
    return max(statuses)


def _plan(args: argparse.Namespace) -> list["Job"]:
    from noougat_ros.cli.track_job import Job
    from noougat_ros.formats.recordings import distinct_names, find_inputs

    place = Path.absolute if args.cluster else Path  # workers have a working folder of their own
    (params,) = read_params(args)
    args.tracktor = args.tracktor or params.values.get("detector")
    values = chosen_values(args, params, PipelineSettings.specs() | (TracktorSettings.specs() if args.tracktor else {}))
    own = options.with_placed_files({name: values[name] for name in values.keys() & PipelineSettings.specs()}, place)
    settings = PipelineSettings.of(own | ({"use_images": False} if args.tracktor else {}))
    if not args.tracktor:
        options.check_camera(args, settings.use_images)
    tracktor = _tracktor(args, {name: values[name] for name in values.keys() - own.keys()}, settings, place)
    sources = tuple(dict.fromkeys(place(source) for root in args.inputs for source in find_inputs(root)))
    jobs, protected = [], (*sources, *([Path(args.tracktor)] if args.tracktor else []))
    for source, name in zip(sources, distinct_names(sources), strict=True):
        wanted = filter(lambda pair: pair[0], [(args.output, args.format), (args.video, "video")])
        targets = [_target(path, kind, name, len(sources)) for path, kind in wanted]
        if len(dict(targets)) < len(targets):
            raise OutputError("Both -o and --video name a video. Pass one of them")
        outputs = {kind: place(path) for kind, path in targets}
        jobs.append(Job(source, outputs, settings, options.given_selection(args), args.overwrite, protected, tracktor))
    return jobs


def _tracktor(
    args: argparse.Namespace, values: dict[str, Any], pipeline: PipelineSettings, place: Callable[[Path], Path]
) -> TracktorSettings | None:
    if args.tracktor is None:
        for name in options.given_settings(args, TracktorSettings):
            args.usage_error(f"--{name.replace('_', '-')} needs --tracktor")
        return None
    if args.camera_motion:
        args.usage_error("Tracktor measures the camera's motion itself, so leave out --camera-motion")
    require_vision()
    detector = args.tracktor if args.tracktor in published.NAMES else place(Path(args.tracktor).expanduser())
    settings = TracktorSettings.of(
        {"proposals": "outside" if args.detections else "own", **values, "detector": detector}
    )
    settings.check(pipeline)
    return settings


def _target(path: Path, kind: str | None, name: Path, inputs: int) -> tuple[str, Path]:
    """What to write for the input called `name`, and where."""
    path = STANDARD_OUTPUT if str(path) == "-" else path
    fitting = [each for each, endings in _ENDINGS.items() if path.suffix.lower() in endings]
    if is_stream(path):
        fitting = fitting or ["mot", "kitti"]
    if path.is_dir() or (not fitting and (inputs > 1 or not path.suffix)):
        return kind or "mot", Path(f"{path / name}{_ENDINGS[kind or 'mot'][0]}")
    if inputs > 1:
        raise OutputError(f"There are {inputs} inputs, and {path} can hold one result. Name a folder")
    if not fitting or (kind and kind not in fitting):
        endings = _ENDINGS[kind] if kind else dict.fromkeys(end for ends in _ENDINGS.values() for end in ends)
        raise OutputError(f"{path} must end in one of {', '.join(endings)}, or be a folder")
    return kind or fitting[0], path


def _report(job: "Job", summary: "TrackSummary", quiet: bool) -> Exit:
    for text in summary.warnings:
        say(f"warning: {job.source}: {text}")
    written = " and ".join(map(str, summary.written))
    if not quiet:
        notes = "".join(f"; {cause.replace('_', ' ')}: {count}" for cause, count in summary.counts.items())
        say(f"{written}: {summary.boxes} boxes in {summary.frames} frames{notes}")
    return concluded(written, summary.missing)
