"""Several objects' masks and keypoints, followed through one camera's frames."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from noougat_ros.core import Array
from noougat_ros.propagation import seeds
from noougat_ros.propagation.backbones import load_backbone
from noougat_ros.propagation.crop_features import CropFeatures
from noougat_ros.propagation.crops import bounds_of
from noougat_ros.propagation.discovery import mask_in_box, salient_mask
from noougat_ros.propagation.following import Follower, MaskFollower, advance_keypoints, advance_masks
from noougat_ros.propagation.keypoints import KeypointCodec
from noougat_ros.propagation.masks import decode_masks, trimmed
from noougat_ros.propagation.results import Labels, Mask, frozen
from noougat_ros.propagation.settings import MAX_OBJECTS, PropagationSettings

Boxes = Mapping[int, Any] | None


class Propagator:
    """The keyword arguments are the fields of `PropagationSettings`, and whether a backbone may be downloaded.

    Images are BGR. An object may be seeded at any frame, and may have both a mask and keypoints; seeding it again
    replaces the one or the other. Each `seed_` method returns the labels that it made. A bad seed is a ValueError and
    changes nothing. `boxes` are a tracker's, x1, y1, x2, y2 by id: an object's crop follows its box where there is
    one, and its own labels otherwise. A propagator is for one thread at a time.
    """

    def __init__(self, *, download: bool = True, **settings: Any) -> None:
        self.settings = chosen = PropagationSettings.of(settings)
        self._backbone = load_backbone(chosen.backbone, chosen.device, chosen.precision, chosen.layer, download)
        self._masks: dict[int, MaskFollower] = {}
        self._keypoints: dict[int, Follower[KeypointCodec]] = {}
        self._box_offsets: dict[int, Array] = {}  # from a mask's bounds to its seed box, in sizes of the bounds
        self._size = (0, 0)

    @property
    def ids(self) -> list[int]:
        return sorted({*self._masks, *self._keypoints})

    def discover(self, image: Any) -> Array:
        """A boolean mask of the most salient object, from the backbone's self-attention, to pass to `seed_mask`."""
        if not (mask := salient_mask(self._view(image))).any():
            raise ValueError("No object stands out in the image. Seed it with a mask or a box")
        return mask

    def seed_mask(self, image: Any, mask: Any, id: int | None = None, *, boxes: Boxes = None) -> Labels:
        """Follow each value but 0 in `mask` as the object of that id; or, given `id`, all of them as that object."""
        view = self._view(image)
        return self._seed_masks(view, seeds.checked_masks(mask, view.size, id), boxes)

    def seed_box(self, image: Any, box: Any, id: int = 1, *, boxes: Boxes = None) -> Labels:
        """Follow the object in x1, y1, x2, y2. It gets a mask, and its box moves and scales with that."""
        view, id = self._view(image), seeds.checked_id(id)
        box = seeds.checked_box(box, view.size)
        labels = self._seed_masks(view, {id: mask_in_box(view, box)}, boxes)
        self._box_offsets[id] = (box - labels.boxes[id]) / _sides(labels.boxes[id])
        return Labels(view.size, labels.masks, {}, {id: frozen(box)})

    def seed_keypoints(
        self, image: Any, points: Any, joints: Sequence[Any] | None = None, id: int = 1, *, boxes: Boxes = None
    ) -> Labels:
        """Follow (n, 2) x, y in pixels. `joints` name them, and are "0", "1"... if left out."""
        view, id = self._view(image), seeds.checked_id(id)
        codec = KeypointCodec(*seeds.checked_keypoints(points, joints, view.size), view.size)
        self._make_room([id])
        self._keypoints[id] = Follower(view, codec, codec.first_bounds, seeds.checked_guides(boxes, view.size).get(id))
        return Labels(view.size, {}, {id: codec.first}, {id: frozen(codec.first_bounds.copy())})

    def update(self, image: Any, boxes: Boxes = None) -> Labels:
        """Carry every object's labels into the next frame."""
        view = self._view(image)
        guides = seeds.checked_guides(boxes, view.size)
        searched = advance_masks(self._masks, view, guides)
        soft = {id: (each.soft, each.crop, each.memory.colours) for id, each in self._masks.items()}
        masks = decode_masks(soft, view.image, self.settings.refine)
        for id in self._keypoints.keys() & masks.keys():  # joints are lost and found with their object's mask
            if masks[id].lost:
                self._keypoints[id].clear()
            elif id in searched:
                self._keypoints[id].restart(self._masks[id].pursuit.latest)
        visible = {id: each for id, each in self._keypoints.items() if id not in masks or not masks[id].lost}
        advance_keypoints(visible, view, guides)
        keypoints = {id: each.codec.decode(each.soft, each.crop) for id, each in self._keypoints.items()}
        around = {id: frozen(box) for id, each in self._keypoints.items() if (box := each.bounds()) is not None}
        return Labels(view.size, masks, keypoints, around | self._boxes(masks))

    def forget(self, id: int) -> None:
        for table in (self._masks, self._keypoints, self._box_offsets):
            table.pop(id, None)

    def reset(self) -> None:
        for id in self.ids:
            self.forget(id)

    def _view(self, image: Any) -> CropFeatures:
        view = CropFeatures(seeds.checked_image(image).copy(), self._backbone, self.settings)  # masks keep it
        if self.ids and view.size != self._size:
            sizes = ["x".join(map(str, size)) for size in (view.size, self._size)]
            raise ValueError(f"The image is {sizes[0]}, but the objects were seeded on one of {sizes[1]}")
        self._size = view.size
        return view

    def _make_room(self, ids: Iterable[int]) -> None:
        if (count := len({*self.ids, *ids})) > MAX_OBJECTS:
            raise ValueError(f"That would make {count} objects, and the limit is {MAX_OBJECTS}. Forget some first")

    def _seed_masks(self, view: CropFeatures, pixels: Mapping[int, Array], boxes: Boxes) -> Labels:
        self._make_room(pixels)
        guides = seeds.checked_guides(boxes, view.size)
        for id, mask in pixels.items():
            self._masks[id] = MaskFollower(view, mask, guides.get(id))
            self._box_offsets.pop(id, None)
        masks = {id: trimmed(mask, 1.0) for id, mask in pixels.items()}
        return Labels(view.size, masks, {}, self._boxes(masks))

    def _boxes(self, masks: Mapping[int, Mask]) -> dict[int, Array]:
        boxes = {}
        for id, mask in masks.items():
            if (bounds := bounds_of(mask.pixels)) is not None:
                shift = np.tile([mask.left, mask.top], 2) + self._box_offsets.get(id, 0) * _sides(bounds)
                boxes[id] = frozen(bounds + shift)
        return boxes


def _sides(box: Array) -> Array:
    return np.tile(box[2:] - box[:2], 2)
