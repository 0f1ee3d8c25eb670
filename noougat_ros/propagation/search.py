"""The search for a lost mask: one window of the image in each frame, and a close look at what that holds."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from noougat_ros.core import Array
from noougat_ros.propagation.colours import colour_bins, colour_overlap, colour_ratios, histogram
from noougat_ros.propagation.crop_features import CropFeatures
from noougat_ros.propagation.crops import Crop, box_at, centre_of, shared_part, size_of, union
from noougat_ros.propagation.masks import MaskCodec, regions_of
from noougat_ros.propagation.recognition import MaskMemory

_WINDOW = 1.8  # times the sides of the object's own crop
_PROMISING = 0.2  # by which a match may fall short of the backbone's least, and still earn a close look
_SIMILAR = 0.1  # and by which that of something seen beside the object may, for it to be a look-alike
_CLOSE_LOOKS = 2
_MAP_DETAIL, _MAP_SIDE = 32, 640  # pixels across the object's crop in the map of colours, and most across the map
_IMPATIENCE = 0.03  # by which a place's priority rises in each frame. The best colours have 1
_SAME_PLACE = 0.5  # share of the smaller of two boxes
_LOOK_ALIKES = 16
_TEMPLATE = 24  # pixels on a side
_REACH, _FURTHEST = 0.5, 3.0  # sizes that a look-alike may move in a frame, and in all before it is noticed


class Candidate(NamedTuple):
    crop: Crop
    soft: Array
    box: Array
    match: float


class MaskSearch:
    """`before` is the last image that showed the object, in `box`. What else resembled it there is not the object."""

    def __init__(self, memory: MaskMemory, before: Array, box: Array) -> None:
        self._memory, self._before = memory, before
        self._known = [box]  # in `before`
        self._look_alikes: list[LookAlike] = []
        self._scale = min(_MAP_DETAIL / np.sqrt(memory.crop_size.prod()), _MAP_SIDE / max(before.shape), 1.0)
        self._map_size = np.maximum(np.multiply(before.shape[1::-1], self._scale).round(), 1).astype(int)
        self._examined = np.zeros(self._map_size[::-1], np.float32)
        self.frames = 0

    def advance(self, view: CropFeatures) -> None:
        self.frames += 1
        self._look_alikes = [each for each in self._look_alikes[-_LOOK_ALIKES:] if each.follow(view.image)]

    def scan(self, view: CropFeatures, taken: Sequence[Array]) -> Candidate | None:
        """The object, if it is in the most promising window and in none of the boxes that are `taken`."""
        taken = [*taken, *(each.box for each in self._look_alikes)]
        found = self._find(view, self._next_place(view.image), taken)
        if found is None or found.match < view.backbone.least_match or self.is_look_alike(view, found.box):
            return None
        return found

    def is_look_alike(self, view: CropFeatures, box: Array) -> bool:
        """Whether what is in `box` was already about while the object was in sight."""
        if any(shared_part(box, each.box) > _SAME_PLACE for each in self._look_alikes):
            return True
        other = self._find(CropFeatures(self._before, view.backbone, view.settings), centre_of(box), self._known)
        if other is None or other.match < view.backbone.least_match - _SIMILAR:
            return False
        self._known = [*self._known[:1], *self._known[1:][-_LOOK_ALIKES:], other.box]
        look_alike = LookAlike(self._before, other)
        if not look_alike.follow(view.image, self.frames):
            look_alike.box = box
        self._look_alikes.append(look_alike)
        return shared_part(box, look_alike.box) > _SAME_PLACE

    def _next_place(self, image: Array) -> Array:
        """Where the object's colours have newly appeared, or else what has waited longest."""
        bins = colour_bins(cv2.resize(image, self._map_size.tolist(), interpolation=cv2.INTER_LINEAR))
        rarity = np.sqrt(colour_ratios(self._memory.keyframes[-1].colours, histogram(bins))).take(bins)
        reach = np.maximum(self._memory.crop_size * self._scale / 2, 1).astype(int)
        evidence: Array = cv2.blur(rarity, reach.tolist())
        evidence /= evidence.max()
        self._examined -= _IMPATIENCE
        y, x = np.unravel_index((evidence - self._examined).argmax(), evidence.shape)
        near = np.s_[max(y - reach[1], 0) : y + reach[1] + 1, max(x - reach[0], 0) : x + reach[0] + 1]
        self._examined[near] = evidence[near]
        return (np.array([x, y]) + 0.5) / self._scale

    def _find(self, view: CropFeatures, centre: Array, taken: Sequence[Array]) -> Candidate | None:
        size = _WINDOW * self._memory.crop_size / (1 + 2 * view.settings.margin)
        found = self._candidate(view, box_at(centre, size), taken)
        for _ in range(_CLOSE_LOOKS):
            if found is None or found.match < view.backbone.least_match - _PROMISING:
                return None
            aim, found = found.box, self._candidate(view, found.box, taken)
            if found and (size_of(union(aim, found.box)) < 1.25 * np.minimum(size_of(aim), size_of(found.box))).all():
                break
        return None if found and any(shared_part(found.box, box) > _SAME_PLACE for box in taken) else found

    def _candidate(self, view: CropFeatures, around: Array, taken: Sequence[Array]) -> Candidate | None:
        """The largest region of a crop that takes the object's label."""
        crop = view.region(around, self._memory.grid)
        soft = self._memory.label(view, crop)
        for other in taken:
            soft[crop.cells_in(other)] = 0
        regions, masses = regions_of(soft)
        soft[(regions > 0) & (regions != masses.argmax())] = 0
        box = MaskCodec.bounds(soft, crop)
        return None if box is None else Candidate(crop, soft, box, self._memory.match(view, crop, soft))


class LookAlike:
    """Something that is known not to be the object. A template follows it, which takes no pass of the backbone."""

    def __init__(self, image: Array, found: Candidate) -> None:
        self.box = found.box
        self._template = _patch(image, self.box, 0)
        place = Crop._make((*self.box[:2], *size_of(self.box), _TEMPLATE, _TEMPLATE))
        weights = place.resampled(found.soft, found.crop)
        self._inside = weights >= 0.5 * weights.max()
        self._colours = histogram(colour_bins(self._template)[self._inside])

    def follow(self, image: Array, frames: int = 1) -> bool:
        """Move to the best match, and say whether that is still the same thing."""
        border = round(_TEMPLATE * min(_REACH * frames, _FURTHEST))
        patch = _patch(image, self.box, border)
        errors = cv2.matchTemplate(patch, self._template, cv2.TM_SQDIFF, mask=self._inside.view(np.uint8))
        x, y = cv2.minMaxLoc(errors)[2]
        seen = patch[y : y + _TEMPLATE, x : x + _TEMPLATE]
        if colour_overlap(histogram(colour_bins(seen)[self._inside]), self._colours) < 0.5:
            return False
        self.box = self.box + np.tile(np.subtract((x, y), border) * size_of(self.box) / _TEMPLATE, 2)
        self._template = cv2.addWeighted(self._template, 0.8, seen, 0.2, 0)
        return True


def _patch(image: Array, box: Array, border: int) -> Array:
    """`box` at the template's size, with `border` more pixels on each side."""
    step = size_of(box) / _TEMPLATE / 2
    mapping, side = np.c_[np.diag(step), box[:2] - 2 * border * step], _TEMPLATE + 2 * border
    fine = cv2.warpAffine(image, mapping, (2 * side, 2 * side), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    return cv2.resize(fine, (side, side), interpolation=cv2.INTER_AREA)
