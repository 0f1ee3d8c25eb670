"""`noougat eval`: scores on time and under latency, as tables, JSON and a report."""

import argparse
import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from noougat_ros.cli import options
from noougat_ros.cli.console import Exit, explain, progress, say, say_failure
from noougat_ros.pipeline.settings import DetectorSettings, PipelineSettings
from noougat_ros.tracking.settings import TrackerSettings, WindowSettings

if TYPE_CHECKING:
    from noougat_ros.evaluation.assessment import Assessment
    from noougat_ros.evaluation.eval_input import Options
    from noougat_ros.evaluation.loading import InputOptions

_MAX_SECONDS = 10.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="A bag, a sequence, a folder of those, or a text file.")
    add(
        "--truth",
        metavar="PATH",
        help="Ground truth: a text file, a sequence, a bag, a folder with one for each input, or a topic. "
        "Default: the input's own. Without any, forecasts are scored against the later detections.",
    )
    add("--results", metavar="PATH", help="Score another tracker's results, given in the same ways as --truth.")
    add(
        "--retrack",
        action="store_true",
        help="Track the detections even if the input holds results. --camera and tracker settings imply this.",
    )
    add(
        "--latency",
        type=_seconds,
        metavar="SECONDS",
        help="From capture to the detections' arrival. Default: the bag's own, or else 0.1.",
    )
    add(
        "--processing-time",
        type=_seconds,
        default=0.0,
        metavar="SECONDS",
        help="Model a pipeline that then needs this long for each frame, and skips to the newest. Default: 0.",
    )
    add(
        "--rules",
        choices=("auto", "mot17", "mot20", "kitti", "plain"),
        default="auto",
        help="Which labelled boxes count. Default: recognised from the ground truth.",
    )
    add("--trackeval", action="store_true", help="Have TrackEval itself compute the on-time scores, more slowly.")
    add("--report", type=Path, metavar="FILE.html", help="Write a self-contained report.")
    add("--json", type=Path, metavar="FILE", help="Write every figure as JSON.")
    options.add_camera(parser)
    options.add_overwrite(parser)
    options.add_fleet(parser)
    options.add_selection(parser)
    options.add_settings(parser, PipelineSettings, "doubtful objects", ["min_existence"])
    options.add_settings(parser, DetectorSettings, "detector")
    options.add_settings(
        parser, TrackerSettings, "tracker", [name for name in TrackerSettings.specs() if name != "forecaster"]
    )
    options.add_settings(parser, WindowSettings, "window (for the on-time scores; forecasts stay online)")
    parser.set_defaults(usage_error=parser.error)


def run(args: argparse.Namespace) -> int:
    from noougat_ros.core.parallel import run_all
    from noougat_ros.evaluation.summary import summarise
    from noougat_ros.evaluation.tables import as_text
    from noougat_ros.formats.output import check_output, safe_output
    from noougat_ros.formats.recordings import distinct_names

    options.check_camera(args)
    if args.trackeval and not args.cluster:
        from noougat_ros.evaluation.reference import import_trackeval

        try:
            import_trackeval()
        except ImportError as absence:
            say(f"error: {absence}")
            return Exit.MISSING_PACKAGE
    paths, failures = _inputs(args.inputs)
    request, scoring = _plan(args, len(paths))
    outputs = [path for path in (args.json, args.report) if path]
    if len(outputs) > len({path.resolve() for path in outputs}):
        raise ValueError("--json and --report name the same file")
    for output in outputs:
        check_output(output, inputs=paths, overwrite=args.overwrite)
    task = partial(_evaluate, request=request, scoring=scoring, quiet=args.quiet or args.jobs != 1)
    items = [(path.absolute(), str(name)) for path, name in zip(paths, distinct_names(paths), strict=True)]
    if len(paths) == 1 and not failures and not args.cluster:
        done = {str(paths[0]): task(items[0])}
    else:
        outcomes = run_all(partial(_explained, task), items, jobs=args.jobs, cluster=args.cluster, quiet=args.quiet)
        done = {str(path): outcome.value for path, outcome in zip(paths, outcomes, strict=True) if outcome.value}
        failures |= {str(path): outcome.error for path, outcome in zip(paths, outcomes, strict=True) if outcome.error}
    for path, error in failures.items():
        say_failure(path, error)
    if not done:
        return Exit.FAILED

    assessments = {path: assessment for path, (assessment, _) in done.items()}
    summary = summarise(assessments, failures)
    for one in summary["inputs"]:
        for note in one["notes"]:
            say(f"warning: {one['name']}: {note}")
    read = [file for _, files in done.values() for file in files]
    if not args.quiet:
        print(as_text(summary), flush=True)
    if args.json:
        with safe_output(args.json, inputs=read, overwrite=args.overwrite) as draft:
            draft.write_text(json.dumps(summary, allow_nan=False) + "\n")
    if args.report:
        from noougat_ros.evaluation.report.page import render

        with safe_output(args.report, inputs=read, overwrite=args.overwrite) as draft:
            draft.write_text(render(summary, [m for one in assessments.values() for m in one.moments]), "utf-8")
    partial_input = any(one["partial"] for one in summary["inputs"])
    return Exit.SOME_FAILED if failures else Exit.PARTIAL if partial_input else Exit.OK


def _seconds(text: str) -> float:
    try:
        if 0 <= float(text) <= _MAX_SECONDS:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected seconds from 0 to {_MAX_SECONDS:g}, such as 0.08 for 80 ms; got {text}")


def _inputs(given: list[Path]) -> tuple[list[Path], dict[str, str]]:
    """Each input once, and why any of several arguments names none."""
    from noougat_ros.formats.recordings import find_inputs

    found: dict[Path, Path] = {}
    failures = {}
    for argument in given:
        try:
            found |= {path.resolve(): path for path in find_inputs(argument)}
        except (ValueError, OSError) as error:
            if len(given) == 1:
                raise
            failures[str(argument)] = explain(error)
    return list(found.values()), failures


def _plan(args: argparse.Namespace, inputs: int) -> tuple["InputOptions", "Options"]:
    from noougat_ros.evaluation.eval_input import Options
    from noougat_ros.evaluation.loading import InputOptions
    from noougat_ros.evaluation.loading.files import is_one_source

    sources: list[Any] = []
    for flag, text in (("--truth", args.truth), ("--results", args.results)):
        path = Path(text).absolute() if text and Path(text).exists() else None
        if path and inputs > 1 and is_one_source(path):
            raise ValueError(f"{flag} {text} fits one input. For {inputs}, pass a folder with a NAME.txt for each")
        sources.append(path or text)
    given = options.with_placed_files(options.given_settings(args, PipelineSettings), Path.absolute)
    settings, tracking = (
        PipelineSettings.of(given),
        {*TrackerSettings.specs(), *WindowSettings.specs()} - {"image_size"},
    )
    retrack = bool(args.retrack or args.use_images or args.processing_time or tracking & given.keys())
    if retrack and args.results:
        raise ValueError(
            "--results are scored as they are, without --retrack, --camera, --processing-time or tracker settings"
        )
    request = InputOptions(options.given_selection(args), sources[0], sources[1], retrack, args.rules, settings)
    return request, Options(args.latency, args.processing_time, settings, args.trackeval, bool(args.report))


def _evaluate(
    item: tuple[Path, str], request: "InputOptions", scoring: "Options", quiet: bool
) -> tuple["Assessment", list[Path]]:
    from noougat_ros.evaluation.assessment import assess
    from noougat_ros.evaluation.loading import load

    def bar(items: Any, label: str, total: int | None) -> Any:
        return progress(items, f"{item[1]}: {label}", total, "", quiet)

    case, files = load(*item, request, bar)
    return assess(case, scoring, bar), files


def _explained(task: Any, item: tuple[Path, str]) -> Any:
    try:
        return task(item)
    except (OSError, ModuleNotFoundError) as error:
        raise ValueError(explain(error)) from error
