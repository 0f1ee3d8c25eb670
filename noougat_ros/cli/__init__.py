"""The `noougat` command. A subcommand is a module here with `add_arguments(parser)` and `run(args) -> int`."""

import argparse
import atexit
import gc
import importlib
import os
import signal
import sys
from collections.abc import Sequence
from types import FrameType

from noougat_ros.cli.console import Exit, explain, say
from noougat_ros.core.interrupts import interruptible

COMMANDS = {
    "track": "Track the detections in a bag, a sequence or a text file, or the objects in a video.",
    "eval": "Score tracking on time and under latency, with or without ground truth.",
    "bag": "Write a MOTChallenge or KITTI sequence or a scene as a bag, or upgrade the messages in a bag of tracks.",
    "propagate": "Follow a mask, keypoints or a box from one marked frame through the rest.",
    "fetch": "Download COCO weights for tracking from images alone.",
    "train": "Train the networks from scratch, or adapt them to your own data.",
    "train-world": "Train the network that judges and corrects objects in metres.",
    "compile": "Compile the tracker ahead of time, so that no later start has to.",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit status."""
    if argv is None:
        atexit.register(gc.freeze)  # Python's last collections, over all of Numba, take a sixth of a short run
    words = list(sys.argv[1:] if argv is None else argv)
    previous = signal.signal(signal.SIGTERM, _terminate)
    try:
        args = parse(words)
        with interruptible():
            return int(args.run(args))
    except KeyboardInterrupt:
        say("interrupted")
        return Exit.INTERRUPTED
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.BROKEN_PIPE
    except (ValueError, OSError, ModuleNotFoundError) as error:
        if "--traceback" in words:
            raise
        say(f"error: {explain(error)}")
        return Exit.MISSING_PACKAGE if isinstance(error, ModuleNotFoundError) else Exit.FAILED
    finally:
        signal.signal(signal.SIGTERM, previous)


def parse(words: list[str]) -> argparse.Namespace:
    """Only the subcommand named in `words` is imported."""
    parser = argparse.ArgumentParser(
        prog="noougat", description="Multi-object tracking and forecasting, from files.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=version() if "--version" in words else "")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if words[:1] == [name]:
            module = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
            module.add_arguments(command)
            command.add_argument("-q", "--quiet", action="store_true", help="Show only warnings and errors.")
            command.add_argument("--traceback", action="store_true", help="Show where in the code an error arose.")
            command.set_defaults(run=module.run, words=words)
    return parser.parse_args(words)


def version() -> str:
    from importlib import metadata
    from pathlib import Path
    from xml.etree import ElementTree

    manifest = Path(__file__).parents[2] / "package.xml"  # in a checkout
    return str(
        ElementTree.parse(manifest).findtext("version") if manifest.exists() else metadata.version("noougat_ros")
    )


def _terminate(number: int, frame: FrameType | None) -> None:
    """Unwind, so that unfinished outputs are removed."""
    raise SystemExit(128 + number)
