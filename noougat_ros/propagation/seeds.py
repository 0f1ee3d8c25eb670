"""Checks of what callers pass in. Each gives clean data, or a ValueError that says what to change. No torch here."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from noougat_ros.core import Array
from noougat_ros.propagation.settings import MAX_JOINTS, MAX_OBJECTS

Size = tuple[int, int]


def checked_image(image: Any) -> Array:
    """As (height, width, 3)."""
    image = np.asarray(image)
    if image.dtype != np.uint8 or not image.size or image.ndim < 2 or image.shape[2:] not in ((), (3,)):
        raise ValueError(f"An image must be (height, width, 3) BGR or grey, of uint8; got {image.shape} {image.dtype}")
    return image if image.ndim == 3 else np.repeat(image[..., None], 3, axis=2)


def checked_id(identity: Any) -> int:
    if not isinstance(identity, Integral) or not 0 < int(identity) < 2**63:
        raise ValueError(f"An object's id must be a whole number from 1, got {identity!r}")
    return int(identity)


def checked_masks(mask: Any, size: Size, identity: int | None = None) -> dict[int, Array]:
    """A boolean mask for each value but 0, or one of them all under `identity`."""
    mask = np.asarray(mask)
    if mask.ndim != 2 or mask.dtype.kind not in "biu":
        raise ValueError(f"A mask must be (height, width) booleans or whole numbers, got {mask.shape} {mask.dtype}")
    if mask.shape != size[::-1]:
        raise ValueError(
            f"The mask is {mask.shape[1]}x{mask.shape[0]}, but the image is {size[0]}x{size[1]}. They must be one size"
        )
    values = np.unique(mask[mask != 0])
    if not len(values):
        raise ValueError("The mask is empty: every pixel is 0. Mark each object with a value of its own")
    if identity is not None:
        return {checked_id(identity): mask != 0}
    if len(values) > MAX_OBJECTS:
        raise ValueError(
            f"The mask has {len(values)} different values, and each is an object; the limit is {MAX_OBJECTS}. "
            "If its edges are soft or it was once a JPEG, threshold it"
        )
    return {checked_id(int(value)): mask == value for value in values}


def checked_keypoints(points: Any, joints: Sequence[Any] | None, size: Size) -> tuple[tuple[str, ...], Array]:
    points = np.array(points, float)
    if not points.size:
        raise ValueError("There are no keypoints. Give at least one")
    if points.ndim != 2 or points.shape[1] != 2 or len(points) > MAX_JOINTS:
        raise ValueError(f"Keypoints must be up to {MAX_JOINTS} rows of x, y; got the shape {points.shape}")
    names = tuple(map(str, range(len(points)) if joints is None else joints))
    if len(names) != len(points) or len(set(names)) < len(names):
        raise ValueError(f"{len(points)} keypoints need as many different joints, got {len(set(names))}")
    for name, point in zip(names, points, strict=True):
        if not ((point >= -0.5) & (point <= size)).all():
            raise ValueError(
                f"Joint {name} is at ({point[0]:g}, {point[1]:g}), outside the {size[0]}x{size[1]} image. "
                "Give x and y in pixels, and leave out joints that are not in view"
            )
    if len(points) > 1 and (points <= 1).all():
        raise ValueError("All keypoints lie between 0 and 1. Give x and y in pixels, not as shares of the image")
    return names, points


def checked_box(box: Any, size: Size) -> Array:
    corners = np.array(box, float)
    if (visible := _visible(corners, size)) is None:
        raise ValueError(
            f"The box x1, y1, x2, y2 = {corners.tolist()} has no area inside the {size[0]}x{size[1]} image"
        )
    return visible


def checked_guides(boxes: Mapping[int, Any] | None, size: Size) -> dict[int, Array]:
    """A box with nothing inside the image guides nothing."""
    guides = {identity: _visible(np.array(box, float), size) for identity, box in (boxes or {}).items()}
    return {identity: box for identity, box in guides.items() if box is not None}


def _visible(box: Array, size: Size) -> Array | None:
    if box.shape != (4,):
        raise ValueError(f"A box must be x1, y1, x2, y2, got the shape {box.shape}")
    inside = box.clip(0, size * 2)
    return inside if (inside[2:] - inside[:2] >= 1).all() else None
