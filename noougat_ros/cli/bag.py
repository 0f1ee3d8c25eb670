"""`noougat bag`: a sequence as a bag, or a bag with our messages in the newest format."""

import argparse
from pathlib import Path

from noougat_ros.cli.console import Exit, concluded, progress, say
from noougat_ros.cli.options import add_overwrite


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sequence", type=Path, metavar="INPUT", help="A sequence folder, a detections text file, or a bag to upgrade."
    )
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="BAG", help="A .mcap file, or else a new rosbag2 folder."
    )
    parser.add_argument(
        "--latency", type=float, default=0.0, metavar="SECONDS", help="How late the detections arrive. Default: 0."
    )
    parser.add_argument("--detections", metavar="NAME", help="Use det/NAME.txt in place of det/det.txt.")
    parser.add_argument("--truth", metavar="FILE", help="Ground truth, in place of the sequence's own.")
    parser.add_argument("--rate", type=float, metavar="HZ", help="Frames a second, in place of the sequence's own.")
    parser.add_argument("--no-images", action="store_true", help="Leave the images out.")
    add_overwrite(parser)


def run(args: argparse.Namespace) -> int:
    from noougat_ros.formats.bags import is_bag
    from noougat_ros.formats.bags.writer import BagWriter
    from noougat_ros.formats.conversion import Conversion
    from noougat_ros.formats.errors import OutputError
    from noougat_ros.formats.output import safe_output
    from noougat_ros.formats.recordings import Selection
    from noougat_ros.formats.recordings.sequence import SequenceRecording

    if args.output.suffix.lower() in (".db3", ".bag", ".zstd", ".txt"):
        raise OutputError(f"{args.output}: bags are written as MCAP. Name a .mcap file, or a folder")
    if is_bag(args.sequence):
        return _upgrade(args)
    recording = SequenceRecording(args.sequence, Selection(args.detections, truth=args.truth, rate=args.rate))
    with safe_output(args.output, inputs=recording.files, overwrite=args.overwrite) as draft:
        conversion = Conversion(recording, args.latency, say, images=not args.no_images)
        with BagWriter(draft, conversion.topics) as bag:
            for message in progress(conversion.messages(), recording.name, len(conversion), "message", args.quiet):
                bag.write(*message)
    if not args.quiet:
        rate = recording.sequence.rate
        say(f"{args.output}: {len(recording)} frames at {rate:g} Hz on {', '.join(conversion.topics)}")
    return Exit.OK


def _upgrade(args: argparse.Namespace) -> int:
    from noougat_ros.formats.bags import Bag
    from noougat_ros.formats.bags.upgrade import Upgrade
    from noougat_ros.formats.bags.writer import BagWriter
    from noougat_ros.formats.errors import InputError
    from noougat_ros.formats.messages.tracks import FORMAT
    from noougat_ros.formats.output import Draft

    for name in ("latency", "detections", "truth", "rate", "no_images"):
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
