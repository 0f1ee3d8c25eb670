"""`noougat bag`: a sequence or a scene as a bag, or a bag with our messages in the newest format."""

import argparse
from pathlib import Path

from noougat_ros.cli.console import Exit, concluded, progress, say
from noougat_ros.cli.options import METRIC_PARTS, Once, add_metric_parts, add_overwrite, given_contents
from noougat_ros.core import SECOND
from noougat_ros.tracking.settings import TrackerSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sequence",
        type=Path,
        metavar="INPUT",
        help="A sequence folder, a detections text file, a scene folder in metres, or a bag to upgrade.",
    )
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="BAG", help="A .mcap file, or else a new rosbag2 folder."
    )
    parser.add_argument(
        "--latency", type=float, default=0.0, metavar="SECONDS", help="How late the detections arrive. Default: 0."
    )
    parser.add_argument(
        "--detections",
        action=Once,
        metavar="NAME",
        help="Use det/NAME.txt in place of det/det.txt, or a scene's boxes2d/NAME.csv. none leaves them out.",
    )
    parser.add_argument("--truth", action=Once, metavar="FILE", help="Ground truth, in place of the sequence's own.")
    parser.add_argument("--rate", type=float, metavar="HZ", help="Frames a second, in place of the sequence's own.")
    parser.add_argument("--no-images", action="store_true", help="Leave the images out.")
    add_metric_parts(parser)
    add_overwrite(parser)
    parser.add_argument(
        "--image-size", type=int, nargs=2, metavar="N", help="Width and height, where nothing else gives them."
    )


def run(args: argparse.Namespace) -> int:
    from noougat_ros.formats.bags import is_bag
    from noougat_ros.formats.bags.writer import BagWriter
    from noougat_ros.formats.conversion import LIDAR, Conversion
    from noougat_ros.formats.errors import OutputError
    from noougat_ros.formats.output import check_output, safe_output
    from noougat_ros.formats.recordings import Selection
    from noougat_ros.formats.scene import detector_names

    if args.output.suffix.lower() in (".db3", ".bag", ".zstd", ".txt"):
        raise OutputError(f"{args.output}: bags are written as MCAP. Name a .mcap file, or a folder")
    if is_bag(args.sequence):
        return _upgrade(args)
    size = TrackerSettings(image_size=args.image_size).image_size if args.image_size else None
    contents = given_contents(args)._replace(latency=args.latency, images=not args.no_images)
    selection = Selection(args.detections, truth=args.truth, rate=args.rate, image_size=size)
    check_output(args.output, inputs=[args.sequence], overwrite=args.overwrite)  # before any image is read
    conversion = Conversion(args.sequence, selection, contents, say)
    with (
        safe_output(args.output, inputs=conversion.files, overwrite=args.overwrite) as draft,
        BagWriter(draft, {name: topic.type for name, topic in conversion.topics.items()}) as bag,
    ):
        for message in progress(conversion.messages(), conversion.name, len(conversion), "message", args.quiet):
            bag.write(*message)
    if not args.quiet:
        stamps = conversion.stamps
        rate = f" at {(len(stamps) - 1) * SECOND / (stamps[-1] - stamps[0]):.5g} Hz" if stamps[-1] > stamps[0] else ""
        say(f"{args.output}: {len(stamps)} frames{rate} on {', '.join(conversion.topics)}")
        if LIDAR not in conversion.topics and (names := detector_names(args.sequence / "boxes3d")):
            say(f"To add 3D detections, pass --detections-3d with one of: {', '.join(names)}")
    return Exit.OK


def _upgrade(args: argparse.Namespace) -> int:
    from noougat_ros.formats.bags import Bag
    from noougat_ros.formats.bags.upgrade import Upgrade
    from noougat_ros.formats.bags.writer import BagWriter
    from noougat_ros.formats.errors import InputError
    from noougat_ros.formats.messages.tracks import FORMAT
    from noougat_ros.formats.output import Draft

    for name in ("latency", "detections", "truth", "rate", "no_images", "image_size", *METRIC_PARTS):
        if getattr(args, name):
            raise InputError(f"{args.sequence} is a bag already, and --{name.replace('_', '-')} is for sequences")
    source = Bag(args.sequence)
    upgrade = Upgrade(source)
    with Draft(args.output, inputs=[source.path, *source.files], overwrite=args.overwrite) as draft:
        with BagWriter(draft.path, upgrade.topics, upgrade.definitions) as bag:
            for message in progress(upgrade.messages(), source.name, len(upgrade), "message", args.quiet):
                bag.write(*message)
            if missing := upgrade.missing():
                bag.note("noougat_ros", {"partial": "; ".join(missing)})
        written = draft.publish(partial=bool(missing))
    if not args.quiet:
        say(f"{written}: {', '.join(upgrade.upgraded)} in message format {FORMAT}")
    return concluded(str(written), missing)
