"""`noougat propagate`: frames and one marked object in; its masks, keypoints or boxes out."""

import argparse
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from noougat_ros.cli.console import concluded, progress, say
from noougat_ros.cli.options import add_overwrite, add_settings, given_settings
from noougat_ros.core.settings import Settings
from noougat_ros.formats.existence import existence_setting
from noougat_ros.propagation.settings import PRESETS, PropagationSettings


@dataclass(frozen=True)
class _TrackFlags(Settings):
    min_existence: float = existence_setting("They guide no crop from a bag in --tracks, and get no forecasts.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("frames", type=Path, metavar="FRAMES", help="A folder of images, a video, a sequence folder or a bag.")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="A new or empty folder for the results.")
    seed = parser.add_argument_group("seed").add_mutually_exclusive_group(required=True).add_argument
    seed("--mask", type=Path, metavar="FIRST.png", help="A palette or grey PNG. Each value but 0 is an object.")
    seed("--keypoints", type=Path, metavar="FIRST.csv", help="Rows of frame,joint,x,y. It starts at their frame.")
    seed(
        "--box",
        type=float,
        nargs=4,
        metavar=("LEFT", "TOP", "WIDTH", "HEIGHT"),
        help="A box in pixels. It is followed, and gets masks and forecasts.",
    )
    seed("--discover", action="store_true", help="Take the most salient object, by the backbone's self-attention.")
    add(
        "--start",
        type=int,
        metavar="N",
        help="The seed's frame, from 0. Default: the one that it is named after, or 0.",
    )
    add("--tracks", type=Path, metavar="FILE", help="Rows or a bag from `noougat track`, whose boxes the crops follow.")
    add(
        "--truth",
        type=Path,
        action="extend",
        nargs="+",
        default=[],
        metavar="PATH",
        help="Score against a folder of masks, a file of keypoints or boxes, or both.",
    )
    add(
        "--processing-time",
        type=float,
        default=0.0,
        metavar="SECONDS",
        help="Model a live run that needs this long for each frame and skips to the newest. Boxes then get e-LAE.",
    )
    add("--video", type=Path, metavar="FILE", help="Also write the labels over the frames, as a video.")
    add_overwrite(parser)
    add("--images", metavar="TOPIC", help="A bag's image topic.")
    add("--rate", type=float, metavar="HZ", help="Frames a second. Default: the input's own, or else 30.")
    add("--preset", choices=list(PRESETS), help="Use the settings that Waldmann et al. report for a task.")
    add_settings(parser, PropagationSettings, "propagation")
    add_settings(parser, _TrackFlags, "doubtful objects")
    parser.set_defaults(usage_error=parser.error)


def run(args: argparse.Namespace) -> int:
    if not 0 <= args.processing_time <= 10:
        args.usage_error(f"--processing-time must be from 0 to 10 seconds, got {args.processing_time}")
    if (args.start or 0) < 0:
        args.usage_error(f"--start must be 0 or more, got {args.start}")

    from noougat_ros.propagation.files.job import PropagationJob
    from noougat_ros.propagation.files.run import propagate

    same = ("mask", "keypoints", "box", "start", "images", "rate", "tracks", "video", "processing_time", "overwrite")
    settings = PRESETS.get(args.preset, {}) | given_settings(args, PropagationSettings)
    values = {name: getattr(args, name) for name in same} | given_settings(args, _TrackFlags)
    job = PropagationJob(args.frames, args.output, settings, truth=tuple(args.truth), **values)
    summary = propagate(job, lambda text: say(f"warning: {text}"), partial(progress, quiet=args.quiet))
    written = " and ".join(summary.written)
    if not args.quiet:
        say(f"{written}: {summary.frames} frames, {summary.seconds / max(summary.frames - 1, 1):.3f} s for each")
    for identity, loss in summary.lost.items():
        say(
            f"warning: Object {identity} was lost in {loss.frames} of {summary.frames} frames, "
            f"from frame {loss.first} to frame {loss.last}. They are listed in lost.csv"
        )
    for name, value in summary.scores.items():
        print(f"{name:<26}{value:5.1f}")
    return concluded(written, summary.missing)
