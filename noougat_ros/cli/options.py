"""Flags that several subcommands share, and flags made from `Settings` classes."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from noougat_ros.core.settings import Settings, Spec
from noougat_ros.pipeline.settings import PoseSettings

if TYPE_CHECKING:
    from noougat_ros.formats.conversion import BagContents
    from noougat_ros.formats.recordings import Selection

METRIC_PARTS = ("detections_3d", "depths", "calib", "oxts")


class Once(argparse.Action):
    """For a flag that names an input or output, where a second one would drop the first in silence."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        if getattr(namespace, self.dest) not in (None, values):
            parser.error(f"{option_string} is given twice. Pass it once")
        setattr(namespace, self.dest, values)


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def given(args: argparse.Namespace, names: Iterable[str]) -> list[str]:
    """Those whose flags are on the command line. The rest are absent, None, or False for a plain switch."""
    return [name for name in sorted(names) if (value := getattr(args, name, None)) is not None and value is not False]


def refuse(args: argparse.Namespace, names: Iterable[str], reason: str) -> None:
    for name in given(args, names):
        args.usage_error(f"{flag_of(name)} {reason}")


def add_settings(
    parser: argparse.ArgumentParser, settings: type[Settings], title: str, names: Iterable[str] = ()
) -> None:
    """A flag for each setting, or for those in `names`: `max_age` becomes --max-age. A bad value is a usage error."""
    group, specs = parser.add_argument_group(title), settings.specs()
    for name in names or specs:
        group.add_argument(flag_of(name), default=argparse.SUPPRESS, **_flag(specs[name]))


def given_settings(args: argparse.Namespace, settings: type[Settings]) -> dict[str, Any]:
    """The settings that the command line names, as keyword arguments. Those left at their defaults are absent."""
    return {name: getattr(args, name) for name in settings.specs() if getattr(args, name, None) is not None}


def add_selection(parser: argparse.ArgumentParser) -> None:
    """Flags that choose among the parts of an input."""
    group = parser.add_argument_group("input")
    group.add_argument(
        "--detections",
        action=Once,
        metavar="NAME",
        help="A bag's detection topic, NAME for a sequence's det/NAME.txt, or a video's file of detections.",
    )
    group.add_argument(
        "--images",
        action=Once,
        metavar="NAME",
        help="A bag's image topic, or the video or folder of images of a text file.",
    )
    group.add_argument("--camera-info", action=Once, metavar="TOPIC", help="The topic that gives the image's size.")
    group.add_argument(
        "--rate",
        type=float,
        metavar="HZ",
        help="Frames a second of text input. Default: as in seqinfo.ini, or else 30, or 10 for KITTI. "
        "For a bag, frames are numbered by their stamps at this rate, instead of by counting messages.",
    )
    group.add_argument("--camera-motion", action="store_true", help="Use the camera's motion in a sequence's gmc.txt.")


def given_selection(args: argparse.Namespace, image_size: tuple[int, int] | None = None) -> "Selection":
    """`image_size` is the setting's, which text in shares of the image needs."""
    from noougat_ros.formats.recordings import Selection

    parts = args.detections, args.images, args.camera_info
    return Selection(
        *parts,
        rate=args.rate,
        camera_motion=args.camera_motion,
        image_size=image_size,
        poses=getattr(args, "pose_topic", None),
    )


def add_metric_parts(parser: argparse.ArgumentParser) -> None:
    """Flags that choose the parts in metres of a scene folder or a KITTI sequence."""
    add = parser.add_argument_group("input in metres").add_argument
    add(
        "--detections-3d",
        action=Once,
        metavar="NAME",
        help="NAME for a scene's boxes3d/NAME.csv, or for a KITTI sequence a file of 3D boxes.",
    )
    add("--depths", action="store_true", help="Use the depth readings of a scene's boxes in pixels.")
    add("--calib", action=Once, type=Path, metavar="FILE", help="KITTI's calibration, if it is not found.")
    add("--oxts", action=Once, type=Path, metavar="FILE", help="KITTI's GPS and IMU readings, if they are not found.")


def given_contents(args: argparse.Namespace) -> "BagContents":
    from noougat_ros.formats.conversion import BagContents

    return BagContents(**{name: getattr(args, name) for name in METRIC_PARTS})


def add_poses(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, PoseSettings, "the camera's motion, from a bag")
    parser.add_argument(
        "--pose-topic", action=Once, metavar="TOPIC", help="The topic of --pose-source, if several fit."
    )


def add_camera(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--camera",
        action=argparse.BooleanOptionalAction,
        dest="use_images",
        help="Use the input's images, for the camera's motion, for appearance and for forecasts from the newest one.",
    )


def check_camera(args: argparse.Namespace, use_images: bool = False) -> None:
    """Flags on the use of images would do nothing without --camera, or a parameter file's `use_images`."""
    for name in ("camera_compensation", "appearance", "catch_up"):
        if hasattr(args, name) and not (args.use_images or use_images):
            args.usage_error(f"{flag_of(name)} needs --camera")


def with_placed_files(values: dict[str, Any], place: Callable[[Path], Path]) -> dict[str, Any]:
    """The settings, with `place` applied to those that name a file. Anything else may be a built-in choice's name."""
    from noougat_ros.tracking.weights import folder_of

    files = [name for name in ("weights", "appearance") if values.get(name, "") not in ("", "colour", "off")]
    paths = {name: Path(values[name]).expanduser() for name in files}
    if "weights" in paths and folder_of(values["weights"]) != paths["weights"]:
        del paths["weights"]
    return values | {name: str(place(path)) for name, path in paths.items() if path.exists()}


def add_fleet(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-j", "--jobs", type=int, default=1, metavar="N", help="Inputs worked on at once; 0 for one a core. Default: 1."
    )
    parser.add_argument("--cluster", metavar="ADDRESS", help="A Dask scheduler whose workers see the same files.")


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="Replace output files that exist, but never an input.")


def _flag(spec: Spec) -> dict[str, Any]:
    class Checked(argparse.Action):
        def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
            if many and not spec.length:  # a list that is given twice grows
                values = [*getattr(namespace, self.dest, ()), *values]
            try:
                setattr(namespace, self.dest, spec.checked(str(option_string), values))
            except ValueError as error:
                parser.error(str(error))

    many = isinstance(spec.default, tuple)
    shown = " ".join(map(str, spec.default)) if many else str(spec.default)
    text = (spec.description + (f" Default: {shown}." if shown else "")).replace("%", "%%")
    if isinstance(spec.default, bool):
        return {"action": argparse.BooleanOptionalAction, "help": text}
    kind = spec.items if many else type(spec.default)
    metavar = "{" + ",".join(spec.choices) + "}" if spec.choices else {int: "N", float: "X"}.get(kind, "TEXT")
    nargs = (spec.length or "+") if many else None
    return {"action": Checked, "type": kind, "nargs": nargs, "metavar": metavar, "help": text}
