"""`noougat fetch`: a detector's published weights, for Tracktor."""

import argparse
import sys

from noougat_ros.cli.console import Exit
from noougat_ros.vision.detectors import published


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name",
        nargs="?",
        default=published.MOBILENET,
        choices=published.NAMES,
        metavar="NAME",
        help=f"From the quickest to the most accurate: {', '.join(published.NAMES)}. Default: %(default)s.",
    )
    parser.add_argument("--mirror", metavar="URL", help="A folder that holds the same file, in place of PyTorch's.")


def run(args: argparse.Namespace) -> int:
    print(published.fetch(args.name, args.mirror, progress=sys.stderr.isatty() and not args.quiet))
    return Exit.OK
