"""Other libraries' detections as arrays. They are known by their attributes, so none of those is imported."""

from typing import Any, NamedTuple

import numpy as np


class ForeignDetections(NamedTuple):
    """`image_size` is (0, 0) where the detections do not tell it."""

    boxes: Any
    scores: Any
    classes: Any
    image_size: tuple[int, int] = (0, 0)


def unpacked(detections: Any, classes: Any = None) -> ForeignDetections:
    """supervision's `Detections`, or Ultralytics' `Results`, `Boxes` or `OBB`, in their own order.

    Classes are names where the detections have them, and otherwise numbers. `classes` takes their place.
    """
    detections = one_image(detections)
    if hasattr(detections, "xyxy") and hasattr(detections, "class_id"):
        found = _from_supervision(detections)
    elif hasattr(detections, "orig_shape"):
        found = _from_ultralytics(detections)
    else:
        raise ValueError(
            "scores are missing. Pass boxes and scores, or supervision's Detections or one image's Ultralytics "
            f"result alone; got {type(detections).__name__}"
        )
    return found if classes is None else found._replace(classes=classes)


def one_image(detections: Any) -> Any:
    """An Ultralytics model returns a list, even for one image."""
    if not (isinstance(detections, list) and detections and hasattr(detections[0], "orig_shape")):
        return detections
    if len(detections) > 1:
        raise ValueError(f"These are the results of {len(detections)} images. Pass one at a time, in order")
    return detections[0]


def _from_supervision(detections: Any) -> ForeignDetections:
    scores = np.ones(len(detections.xyxy)) if detections.confidence is None else detections.confidence
    return ForeignDetections(detections.xyxy, scores, detections.data.get("class_name", detections.class_id))


def _from_ultralytics(result: Any) -> ForeignDetections:
    boxes = result
    if hasattr(result, "names"):
        boxes = result.boxes if result.obb is None else result.obb
    if not hasattr(boxes, "xyxy"):
        raise ValueError("This Ultralytics result has no boxes. Use a detect, segment, pose or obb model")
    boxes = boxes.cpu().numpy()
    numbers = boxes.cls.astype(int)
    classes = numbers if not hasattr(result, "names") else [result.names[number] for number in numbers.tolist()]
    height, width = result.orig_shape
    return ForeignDetections(boxes.xyxy, boxes.conf, classes, (int(width), int(height)))
