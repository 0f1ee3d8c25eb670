"""From the paths that `track` is given to write, to what is written where for each input."""

import argparse
from collections.abc import Mapping
from pathlib import Path

from noougat_ros.formats.errors import OutputError
from noougat_ros.formats.output import STANDARD_OUTPUT, is_stream
from noougat_ros.formats.video import CODECS

Endings = Mapping[str, tuple[str, ...]]
"""The file endings of each kind of output. A path gets the first kind that fits it; a folder gets the first kind."""

PIXELS: Endings = {
    "mot": (".txt", ".csv"),
    "table": (".csv", ".txt"),
    "kitti": (".txt",),
    "bag": (".mcap",),
    "video": tuple(CODECS),
}
METRES: Endings = {kind: PIXELS[kind] for kind in ("table", "bag", "video")}
_DETECTIONS: Endings = {"detection table": PIXELS["table"], "detection bag": PIXELS["bag"]}
_TEXT = ("mot", "table", "kitti", "detection table")


def planned_outputs(args: argparse.Namespace, endings: Endings, name: Path, inputs: int) -> dict[str, Path]:
    """The path of each kind of output, for the one of several `inputs` that is called `name`."""
    wanted = [(args.output, args.format, endings, name), (args.video, "video", endings, name)]
    wanted.append((args.save_detections, None, _DETECTIONS, Path(f"{name}.detections")))
    targets = [_target(path, kind, ends, stem, inputs) for path, kind, ends, stem in wanted if path]
    if len(dict(targets)) < len(targets):
        raise OutputError("Both -o and --video name a video. Pass one of them")
    if len({path.resolve() for _, path in targets}) < len(targets):
        raise OutputError(f"Two outputs name the same file: {', '.join(str(path) for _, path in targets)}")
    return dict(targets)


def _target(path: Path, kind: str | None, endings: Endings, name: Path, inputs: int) -> tuple[str, Path]:
    path = STANDARD_OUTPUT if str(path) == "-" else path
    fitting = [each for each, ends in endings.items() if path.suffix.lower() in ends]
    fitting.sort(key=lambda each: endings[each][0] != path.suffix.lower())
    if is_stream(path):
        fitting = fitting or [each for each in endings if each in _TEXT]
    if path.is_dir() or (not fitting and (inputs > 1 or not path.suffix)):
        kind = kind or next(iter(endings))
        return kind, Path(f"{path / name}{endings[kind][0]}")
    if inputs > 1:
        raise OutputError(f"There are {inputs} inputs, and {path} can hold one result. Name a folder")
    if not fitting or (kind and kind not in fitting):
        allowed = endings[kind] if kind else dict.fromkeys(end for ends in endings.values() for end in ends)
        raise OutputError(f"{path} must end in one of {', '.join(allowed)}, or be a folder")
    return kind or fitting[0], path
