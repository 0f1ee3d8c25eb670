"""COCO JSON: a detector's list of results, or a data set's images and annotations."""

import json
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from noougat_ros.formats.box_file import BoxFile
from noougat_ros.formats.boxes import NO_CLASS, Boxes
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.frame_names import frames_named
from noougat_ros.formats.table import read_text

_ID_KEYS = ("track_id", "tracker_id", "instance_id")


def read_coco(path: Path, images: Sequence[str] = ()) -> BoxFile:
    """`images` are the stems of the sequence's images, if it has any. A crowd annotation gets a score of 0."""
    try:
        content = json.loads(read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}") from error
    content = {"annotations": content} if isinstance(content, list) else content
    if not (isinstance(content, dict) and isinstance(content.get("annotations"), list)):
        raise InputError(f"{path} is not COCO JSON: that is a list of results, or an object with annotations")
    entries = _each(path, "entry", content["annotations"], _entry)
    listed = dict(_each(path, "image", content.get("images", []), _image))
    names = dict(_each(path, "category", content.get("categories", []), _category))
    if len(videos := {video for *_, video in [*entries, *listed.values()]} - {None}) > 1:
        raise InputError(f"{path} holds {len(videos)} videos. Keep each in a file of its own")

    stems = {key: stem for key, (stem, *_) in listed.items()} or {key: stem for key, stem, *_ in entries}
    if unlisted := [key for key, *_ in entries if key not in stems]:
        raise InputError(f"{path}: image_id {unlisted[0][:80]} is not among its images")
    numbers, from_zero = frames_named(list(stems.values()), path, images)
    frame_of = dict(zip(stems, numbers, strict=True))
    values = np.array([row for _, _, row, _ in entries], float).reshape(-1, 7)
    ids, classes = values[:, 5:].T.astype(np.int64)
    with np.errstate(invalid="ignore", over="ignore"):  # the tracker drops and counts boxes that are not finite
        boxes = np.hstack([values[:, :2], values[:, :2] + values[:, 2:4]])
    frames = np.array([frame_of[key] for key, *_ in entries], np.int64)
    rows = Boxes.of(boxes, names, frames=frames, ids=ids, scores=values[:, 4], classes=classes)
    size, from_zero = next((size for _, size, _ in listed.values() if size), None), from_zero or 0 in numbers
    length = max(numbers, default=0) + from_zero if listed else 0
    return BoxFile(path, rows, "coco", from_zero, guessed_columns=True, size=size, length=length)


def _each(path: Path, what: str, items: Any, read: Any) -> list[Any]:
    found: list[Any] = []
    try:
        for item in items:
            if not isinstance(item, dict):
                raise TypeError(f"expected an object, found {item!r:.40}")
            found.append(read(item))
    except KeyError as error:
        raise InputError(f"{path}, {what} {len(found) + 1}: it has no {error}") from error
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{path}, {what} {len(found) + 1}: {error}") from error
    return found


def _entry(entry: dict[str, Any]) -> tuple[str, str, list[float], str | None]:
    """Its image's key and name, its row, and its video. CVAT puts the track's id among the attributes."""
    box, key = entry["bbox"], _key(entry["image_id"])
    if not isinstance(box, list) or len(box) != 4:
        raise ValueError(f"bbox should be left, top, width and height, found {box!r:.60}")
    more = entry.get("attributes")
    fields = {**more, **entry} if isinstance(more, dict) else entry
    identity = next((_whole(fields, name) for name in _ID_KEYS if fields.get(name) is not None), -1)
    if "score" not in entry and (other := entry.keys() & {"confidence", "conf", "Score", "scores"}):
        raise ValueError(f"it has {min(other)!r} where COCO has 'score'")
    score = 0.0 if entry.get("iscrowd") in (1, "1") else _number(entry.get("score", 1), "score")
    category = _whole(entry, "category_id") if "category_id" in entry else NO_CLASS
    row = [*(_number(value, "bbox") for value in box), score, identity, category]
    return key, _stem(entry.get("file_name"), key), row, _video(entry)


def _image(image: dict[str, Any]) -> tuple[str, tuple[str, tuple[int, int] | None, str | None]]:
    key, sized = _key(image["id"]), image.get("width") and image.get("height")
    size = (_whole(image, "width"), _whole(image, "height")) if sized else None
    return key, (_stem(image.get("file_name"), key), size, _video(image))


def _category(category: dict[str, Any]) -> tuple[int, str]:
    return _whole(category, "id"), str(category["name"])


def _key(value: Any) -> str:
    if isinstance(value, str) and not value.strip().startswith("-"):
        return value.strip()
    if type(value) not in (int, float) or value < 0 or value % 1:
        raise ValueError(f"an image's id should be a name or a whole number from 0 up, found {value!r:.40}")
    return str(int(value))


def _stem(file_name: Any, key: str) -> str:
    return PureWindowsPath(file_name).stem if isinstance(file_name, str) else key


def _video(item: dict[str, Any]) -> str | None:
    return str(item["video_id"]) if "video_id" in item else None


def _number(value: Any, name: str) -> float:
    try:
        if not isinstance(value, bool):
            return float(value)
    except (TypeError, ValueError):
        pass
    raise ValueError(f"{name} should hold a number, found {value!r:.40}")


def _whole(item: dict[str, Any], name: str) -> int:
    if not (abs(value := _number(item[name], name)) <= 2**53 and value % 1 == 0):
        raise ValueError(f"{name} should be a whole number, found {item[name]!r:.40}")
    return int(value)
