"""The first output of a network that Ultralytics exported, as scored boxes in the network's pixels.

| Layout | Shape | A candidate is |
|---|---|---|
| anchors: YOLOv8 and later | (values, n) | centre x, y, width, height, a score for each class, extras |
| objectness: YOLOv5 | (n, values) | centre x, y, width, height, objectness, a score for each class, extras |
| final: end to end, or with NMS | (n, values) | x1, y1, x2, y2, score, class, extras |
| queries: RT-DETR | (n, values) | centre x, y, width, height from 0 to 1, then either kind of scores |

Extras are mask coefficients, keypoints or, for a rotated box, its angle. A rotated box is given by centre and size.
"""

import ast
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np

from noougat_ros.core import Array
from noougat_ros.vision.detectors import Found

DUPLICATE_OVERLAP = 0.7
"""IoU above which two candidates of one class are one object. It is Ultralytics' default, which its models expect."""

_CANDIDATES = 10_000  # the strongest, that go into suppression
_MOST = 1000  # detections of an image, and so rows of a final output without metadata
_BOX_TASKS = ("detect", "segment", "pose", "obb")


def literal(metadata: Mapping[str, str], key: str, default: Any) -> Any:
    """The exporter stores each value as Python prints it."""
    try:
        return ast.literal_eval(metadata[key]) if key in metadata else default
    except (ValueError, SyntaxError, MemoryError, RecursionError) as error:
        raise ValueError(f"its metadata has a {key} that cannot be read") from error


class OutputLayout:
    """Told from the file's metadata and from what the network gives for a plain image.

    Attributes:
        kind: A layout's name, as in the table above.
        classes: Their names, or else their numbers. A final output without names has none listed.
    """

    def __init__(self, metadata: Mapping[str, str], outputs: Sequence[Array]) -> None:
        task = metadata.get("task", "")
        if task and task not in _BOX_TASKS:
            raise ValueError(f"its task is {task}, which gives no boxes")
        if outputs[0].ndim != 3 or min(outputs[0].shape[1:]) < 1:
            raise ValueError(f"its first output has the shape {outputs[0].shape}, not (batch, values, boxes)")
        table, names = outputs[0][0], literal(metadata, "names", [])
        names = [names[key] for key in sorted(names, key=int)] if isinstance(names, dict) else names
        masks = next((output.shape[1] for output in outputs[1:2] if output.ndim == 4), 0)
        self._rotated = task == "obb"
        self._extras = 1 if self._rotated else masks or math.prod(literal(metadata, "kpt_shape", [0]))
        self.kind = self._kind(metadata, table, len(names))
        values = table.shape[self.kind != "anchors"] - self._extras
        self._chosen = self.kind == "final" or (self.kind == "queries" and values == 6 and _is_whole(table[:, 5]))
        count = values - (5 if self.kind == "objectness" else 4)
        if (values != 6) if self._chosen else (count < 1 or len(names) not in (0, count)):
            raise ValueError(f"its first output has the shape {outputs[0].shape}, which fits no known layout")
        self.classes = [str(name) for name in names or range(0 if self._chosen else count)]

    def read(self, table: Array, size: tuple[int, int], min_score: float) -> Found:
        """One image's output. `size` is the network's width and height."""
        rows = table.T if self.kind == "anchors" else table
        if self._chosen:
            scores, kept = rows[:, 4], np.flatnonzero(rows[:, 4] >= min_score)
            classes = rows[kept, 5].astype(np.int64)
        else:
            by_class = rows[:, 4 + (self.kind == "objectness") : rows.shape[1] - self._extras]
            scores = by_class.max(axis=1) * (rows[:, 4] if self.kind == "objectness" else 1)
            kept = np.flatnonzero(scores >= min_score)
            classes = by_class[kept].argmax(axis=1)
        if not scores.max() <= 1.001 or not np.isfinite(rows[kept, :4]).all():
            raise ValueError("its scores do not lie from 0 to 1, or its boxes are not finite. Is its metadata lost?")
        boxes, scores = rows[kept, :4].astype(float), scores[kept].astype(float).clip(max=1)
        if self.kind == "queries":
            boxes *= size * 2
        elif self.kind == "final" and not self._rotated:
            boxes = np.hstack([(boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]])
        angles = rows[kept, -1].astype(float) if self._rotated else np.zeros(len(kept))
        best = np.argsort(-scores, kind="stable")[:_CANDIDATES]
        if self.kind in ("anchors", "objectness"):
            best = best[_distinct(boxes[best], angles[best], scores[best], classes[best])]
        return Found(_enclosing(boxes, angles), scores, classes).rows(best[:_MOST])

    def _kind(self, metadata: Mapping[str, str], table: Array, classes: int) -> str:
        """Only the ultralytics package states a task; YOLOv5's own exporter states a stride and names."""
        if metadata.get("head") == "RTDETRDecoder" or re.search(
            r"(?i)\brt-?detr", metadata.get("description", "")[:24]
        ):
            return "queries"
        if literal(metadata, "end2end", False) or literal(metadata, "args", {}).get("nms"):
            return "final"
        if table.shape[0] == 4 + classes + self._extras if classes else table.shape[0] < table.shape[1]:
            return "anchors"
        if "stride" in metadata and "task" not in metadata:
            return "objectness"
        if np.abs(table[:, :4]).max() <= 1 and table[:, :4].any():
            return "queries"
        if "task" in metadata or (len(table) <= _MOST and table.shape[1] > 5 and _is_whole(table[:, 5])):
            return "final"
        return "objectness"


def _is_whole(values: Array) -> bool:
    return bool((values == np.round(values)).all())


def _distinct(boxes: Array, angles: Array, scores: Array, classes: Array) -> Array:
    """Non-maximum suppression within each class: the rows that are kept, in order. Boxes are by centre and size."""
    kept: list[int] = []
    for label in np.unique(classes):
        rows = np.flatnonzero(classes == label)
        centres, sizes = boxes[rows, :2], boxes[rows, 2:]
        if angles.any():
            turned: Any = list(zip(centres.tolist(), sizes.tolist(), np.degrees(angles[rows]).tolist(), strict=True))
            best = cv2.dnn.NMSBoxesRotated(turned, scores[rows].tolist(), 0.0, DUPLICATE_OVERLAP)
        else:
            upright = np.hstack([centres - sizes / 2, sizes]).tolist()
            best = cv2.dnn.NMSBoxes(upright, scores[rows].tolist(), 0.0, DUPLICATE_OVERLAP)
        kept += rows[np.array(best, np.int64)].tolist()
    return np.array(sorted(kept), np.int64)


def _enclosing(boxes: Array, angles: Array) -> Array:
    """The corners of the upright box around each."""
    cos, sin = np.abs(np.cos(angles))[:, None], np.abs(np.sin(angles))[:, None]
    half = (boxes[:, 2:] * cos + boxes[:, :1:-1] * sin) / 2
    return np.hstack([boxes[:, :2] - half, boxes[:, :2] + half])
