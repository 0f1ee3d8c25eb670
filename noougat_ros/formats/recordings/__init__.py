"""Any input (bag, sequence folder, text file or video) as one camera's timed detections, pictures and ground truth."""

import os.path
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from noougat_ros.formats.bags import Bag, bag_name, is_bag
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.footage import VIDEO_SUFFIXES, find_footage
from noougat_ros.formats.recordings.base import Labelled, Recording, Selection
from noougat_ros.formats.scene import is_scene
from noougat_ros.formats.sequence import is_sequence, search

__all__ = ["Labelled", "Recording", "Selection", "distinct_names", "find_inputs", "open_recording"]


def open_recording(path: Path, selection: Selection | None = None) -> Recording:
    """Nothing is decoded until it is asked for."""
    from noougat_ros.formats.recordings.bag import BagRecording
    from noougat_ros.formats.recordings.sequence import SequenceRecording
    from noougat_ros.formats.recordings.video import VideoRecording

    selection = selection or Selection()
    if path.is_file() and path.suffix.lower() in VIDEO_SUFFIXES:
        if not selection.detections:
            return VideoRecording(path, selection)
        selection.refuse(f"{path} is a video", "images")
        recording = SequenceRecording(Path(selection.detections), replace(selection, detections=None, images=str(path)))
        recording.name = path.stem
        return recording
    if is_scene(path) and not is_sequence(path):
        raise InputError(f"{path} is a scene in metres. Pass --world-frame odom, or make a bag of it with noougat bag")
    return BagRecording(Bag(path), selection) if is_bag(path) else SequenceRecording(path, selection)


def find_inputs(path: Path, *, footage: bool = False) -> list[Path]:
    """`path` if it is one input, or else every input under it, sorted.

    Text files count only in a folder that holds no other kind of input, since results are often kept beside bags.
    For work on `footage`, such a folder's videos count instead, or else it is a folder of images.
    """
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if not path.is_dir():
        return [path]
    if found := search(path, _inputs_at) or (_footage_in(path) if footage else _text_files(path)):
        return found
    if footage:
        raise InputError(f"{path} holds no bag, sequence folder, video or image")
    if _footage_in(path):
        raise InputError(f"{path} holds pictures, but no detections. Track them with --detector MODEL")
    raise InputError(f"{path} holds no bag, no sequence folder (with seqinfo.ini or det/det.txt) and no .txt file")


def distinct_names(inputs: Sequence[Path]) -> list[Path]:
    """A short name for each input. Those that would share one get the folders and endings that tell them apart."""
    paths = [Path(os.path.abspath(path)) for path in inputs]  # noqa: PTH100 (a link keeps its own name)
    namesakes = defaultdict(list)
    for path in paths:
        if path.is_file() and not is_bag(path):
            namesakes[path.parents[1].name if path.parent.name in ("det", "gt") else path.stem].append(path)
        else:
            namesakes[bag_name(path)].append(path)
    names: dict[Path, Path] = {}
    for name, group in namesakes.items():
        shared = os.path.commonpath([path.parent for path in group])
        names |= {path: path.relative_to(shared) if len(group) > 1 else Path(name) for path in group}
    return [names[path] for path in paths]


def _inputs_at(path: Path) -> list[Path]:
    if is_bag(path) or is_sequence(path) or is_scene(path):
        return [path]
    return _text_files(path / "det_02") or _text_files(path / "label_02")  # KITTI's own layout


def _footage_in(folder: Path) -> list[Path]:
    videos = sorted(file for file in folder.glob("[!.]*") if file.suffix.lower() in VIDEO_SUFFIXES)
    return videos or ([folder] if find_footage(folder) else [])


def _text_files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("[!.]*") if file.suffix.lower() in (".txt", ".csv"))
