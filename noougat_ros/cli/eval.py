"""`noougat eval`: scores on time and under latency, as tables, JSON and a report."""

import argparse
import json
import shlex
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from noougat_ros.cli import options
from noougat_ros.cli.console import Exit, explain, progress, say, say_failure
from noougat_ros.cli.params import add_params
from noougat_ros.cli.world_options import add_world
from noougat_ros.pipeline.settings import DetectorSettings, PipelineSettings
from noougat_ros.tracking.settings import TrackerSettings, WindowSettings

if TYPE_CHECKING:
    from noougat_ros.cli.eval_runs import PlannedRun
    from noougat_ros.evaluation.assessment import Assessment
    from noougat_ros.evaluation.tables import Summary

_MAX_SECONDS = 10.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "inputs",
        nargs="+",
        type=Path,
        metavar="INPUT",
        help="A bag, a sequence, a scene, a file of boxes, or a folder of those.",
    )
    add(
        "--truth",
        action=options.Once,
        metavar="PATH",
        help="Ground truth: a file, YOLO labels, a sequence, a bag, a folder with one for each input, or a topic. "
        "Default: the input's own. Without any, forecasts are scored against the later detections.",
    )
    add(
        "--results",
        action="append",
        default=[],
        metavar="PATH",
        help="Score another tracker's results, given in the same ways as --truth. Give it again to compare several.",
    )
    add_params(parser, several=True)
    add(
        "--retrack",
        action="store_true",
        help="Track the detections even if the input holds results, or beside --results. --params implies this, "
        "and without --results so do --camera and tracker settings.",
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
    add(
        "--class-map",
        nargs="+",
        action="extend",
        type=_class_pair,
        default=[],
        metavar="TRACKED=LABELLED",
        help="The ground truth's class that a tracked class stands for, such as 0=person 2=car.",
    )
    add("--score-only", nargs="+", action="extend", default=[], metavar="CLASS", help="The labelled classes to score.")
    add(
        "--first-frame",
        type=int,
        metavar="N",
        help="The number that a file of results, or else of detections, gives to the first frame. "
        "Default: 0 or 1, as the files show.",
    )
    add("--trackeval", action="store_true", help="Have TrackEval itself compute the on-time scores, more slowly.")
    add("--report", action=options.Once, type=Path, metavar="FILE.html", help="Write a self-contained report.")
    add("--json", action=options.Once, type=Path, metavar="FILE", help="Write every figure as JSON.")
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
    options.add_poses(parser)
    add_world(parser)
    parser.set_defaults(usage_error=parser.error)


def run(args: argparse.Namespace) -> int:
    from noougat_ros.cli.eval_runs import plan
    from noougat_ros.formats.output import check_output

    if args.trackeval and not args.cluster:
        from noougat_ros.evaluation.reference import import_trackeval

        try:
            import_trackeval()
        except ImportError as absence:
            say(f"error: {absence}")
            return Exit.MISSING_PACKAGE
    paths, failures = _inputs(args.inputs)
    runs = plan(args, paths)
    outputs = [path for path in (args.json, args.report) if path]
    if len(outputs) > len({path.resolve() for path in outputs}):
        raise ValueError("--json and --report name the same file")
    for output in outputs:
        check_output(output, inputs=[*paths, *args.params], overwrite=args.overwrite)
    done = _evaluate_all(args, runs, paths, failures)
    for path, error in failures.items():
        say_failure(path, error)
    if not done:
        return Exit.FAILED
    assessments = [{path: each[index][0] for path, each in done.items()} for index in range(len(runs))]
    summaries = [_summary(planned, own, failures) for planned, own in zip(runs, assessments, strict=True)]
    read = [*args.params, *(file for each in done.values() for _, files in each for file in files)]
    _present(args, summaries, [list(own.values()) for own in assessments], read)
    partial_input = any(one["partial"] for summary in summaries for one in summary["inputs"])
    return Exit.SOME_FAILED if failures else Exit.PARTIAL if partial_input else Exit.OK


def _evaluate_all(
    args: argparse.Namespace, runs: list["PlannedRun"], paths: list[Path], failures: dict[str, str]
) -> dict[str, list[tuple["Assessment", list[Path]]]]:
    """Every run's outcome for each input. An input that fails in one run is left out of all, so that they compare."""
    from noougat_ros.core.parallel import run_all
    from noougat_ros.formats.recordings import distinct_names

    task = partial(_evaluate, quiet=args.quiet or args.jobs != 1)
    named = zip(paths, distinct_names(paths), strict=True)
    items = [(planned, path.absolute(), str(name)) for path, name in named for planned in runs]
    if len(items) == 1 and not failures and not args.cluster:
        return {str(paths[0]): [task(items[0])]}
    outcomes = run_all(partial(_explained, task), items, jobs=args.jobs, cluster=args.cluster, quiet=args.quiet)
    done = {}
    for index, path in enumerate(paths):
        own = outcomes[index * len(runs) : (index + 1) * len(runs)]
        if failed := next((outcome for outcome in own if outcome.error), None):
            failures[str(path)] = f"with {failed.item[0].label}: " * (len(runs) > 1) + str(failed.error)
        else:
            done[str(path)] = [outcome.value for outcome in own if outcome.value]
    return done


def _summary(planned: "PlannedRun", assessments: dict[str, "Assessment"], failures: dict[str, str]) -> "Summary":
    from noougat_ros.evaluation.summary import summarise

    summary = summarise(assessments, failures)
    tracked = any(one["results"] is None for one in summary["inputs"])
    label = planned.label if tracked or planned.label != "noougat" else summary["inputs"][0]["results"]
    return {"label": label, **planned.setup(tracked), **summary}


def _present(
    args: argparse.Namespace, runs: list["Summary"], assessments: list[list["Assessment"]], read: list[Path]
) -> None:
    from noougat_ros.cli import version
    from noougat_ros.evaluation.comparison import notes_of, tables_of
    from noougat_ros.evaluation.provenance import versions
    from noougat_ros.evaluation.summary import document
    from noougat_ros.evaluation.tables import as_text
    from noougat_ros.evaluation.verdict import verdict
    from noougat_ros.formats.output import safe_output

    for note in notes_of(runs):
        say(f"warning: {note}")
    if not args.quiet:
        print(as_text(tables_of(runs), verdict(runs)), flush=True)
    if not (args.json or args.report):
        return
    origin = {"command": shlex.join(["noougat", *args.words]), "versions": versions(version())}
    if args.json:
        with safe_output(args.json, inputs=read, overwrite=args.overwrite) as draft:
            draft.write_text(json.dumps(document(runs, origin), allow_nan=False) + "\n")
    if args.report:
        from noougat_ros.evaluation.report.page import render

        with safe_output(args.report, inputs=read, overwrite=args.overwrite) as draft:
            draft.write_text(render(runs, assessments, origin), "utf-8")


def _class_pair(text: str) -> tuple[str, str]:
    tracked, sign, labelled = (part.strip() for part in text.lower().partition("="))
    if not (sign and labelled):
        raise argparse.ArgumentTypeError(f"expected a tracked class and a labelled one, such as 0=person; got {text}")
    return tracked, labelled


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


def _evaluate(item: tuple["PlannedRun", Path, str], quiet: bool) -> tuple["Assessment", list[Path]]:
    planned, path, name = item

    def bar(items: Any, label: str, total: int | None) -> Any:
        return progress(items, f"{name}: {label}", total, "", quiet)

    return planned.evaluate(path, name, bar)


def _explained(task: Any, item: Any) -> Any:
    try:
        return task(item)
    except (OSError, ModuleNotFoundError) as error:
        raise ValueError(explain(error)) from error
