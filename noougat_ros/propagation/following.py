"""Joint tracking and propagation: one object's labels, carried from crop to crop."""

from collections.abc import Mapping, Sequence
from itertools import permutations
from typing import Any, Generic, TypeVar

import numpy as np

from noougat_ros.core import Array
from noougat_ros.propagation.affinity import References
from noougat_ros.propagation.crop_features import CropFeatures
from noougat_ros.propagation.crops import Pursuit, size_of, union
from noougat_ros.propagation.keypoints import KeypointCodec
from noougat_ros.propagation.masks import MaskCodec
from noougat_ros.propagation.recognition import MaskMemory
from noougat_ros.propagation.search import MaskSearch

Codec = TypeVar("Codec", MaskCodec, KeypointCodec)

_CLAIMED = 0.3  # of a cell's label, from which another mask's claim on it is a dispute
_LABEL_WEIGHT = 0.2  # in a claim, beside the similarity
_SURE = 0.75  # a rival's label that leaves nothing of a cell
_ZOOMS = 3  # times that a seed's crop may close in on its body
_BODY = 0.6  # share of a seed's pixels that its crop must keep
_WIDEST_SEARCH = 3.0  # times its size, to which the crop of missing keypoints grows
_PATIENCE = 8  # frames for which a lost mask is also expected on its old course


class Follower(Generic[Codec]):
    """`soft` and `crop` are those of the latest frame."""

    def __init__(self, view: CropFeatures, codec: Codec, box: Array, guide: Array | None) -> None:
        self.codec: Codec = codec
        box = box if guide is None else union(box, guide)
        self.restart(box)
        self.crop = view.region(box)
        self.soft = codec.encode(self.crop)
        self.similarity = np.ones(self.soft.shape[:2], np.float32)
        self.references = References(view.features(self.crop, codec.parts), self.soft, view.settings.context)

    def restart(self, box: Array) -> None:
        """Expect the object in `box`, wherever it was."""
        self.pursuit = Pursuit(box, _WIDEST_SEARCH if self.codec.parts else 1.0)

    def bounds(self) -> Array | None:
        """Where the labels lie in the latest frame, if anywhere."""
        return self.codec.bounds(self.soft, self.crop)

    def look(self, view: CropFeatures, box: Array) -> None:
        self.crop, chosen = view.region(box, self.crop.grid), view.settings
        self.soft, self.similarity = self.references.propagate(
            view.features(self.crop, self.codec.parts),
            chosen.k,
            chosen.radius,
            chosen.temperature,
            chosen.normalisation,
        )

    def clear(self) -> None:
        self.soft = np.zeros_like(self.soft)

    def remember(self, view: CropFeatures, guide: Array | None) -> None:
        bounds = self.bounds()
        if bounds is not None:  # frames that hide the object would push it out of the context
            self.references.add(view.features(self.crop, self.codec.parts), self.soft)
        if (place := bounds if guide is None else guide) is None:
            self.pursuit.missed()
        else:
            self.pursuit.found(place)


class MaskFollower(Follower[MaskCodec]):
    """It has a `search` while it is lost."""

    def __init__(self, view: CropFeatures, mask: Array, guide: Array | None) -> None:
        super().__init__(view, MaskCodec(mask), _body(view, mask), guide)
        self.memory = MaskMemory(view, self.crop, self.soft, mask)
        self.search: MaskSearch | None = None
        self._last_seen = view.image, self.pursuit.latest

    def look(self, view: CropFeatures, box: Array) -> None:
        super().look(view, box)
        self.soft = self.memory.anchored(view, self.crop, self.soft)

    def check(self, view: CropFeatures) -> None:
        """Labels always go to what is least unlike the object. They are dropped unless that is like it."""
        if self.bounds() is None or not self.memory.holds(view, self.crop, self.soft):
            self.clear()

    def recover(self, view: CropFeatures, others: Sequence["MaskFollower"]) -> None:
        """For a mask that is lost in this frame or was in the last. Labels on its old course are only a candidate."""
        if self.search is None:
            self.search = MaskSearch(self.memory, *self._last_seen)
        taken = [box for other in others if not other.search and (box := other.bounds()) is not None]
        self.search.advance(view)
        if (
            (bounds := self.bounds()) is not None
            and self.memory.has_colours(view, self.crop, self.soft)
            and not self.search.is_look_alike(view, bounds)
        ):
            return
        self.clear()
        found = self.search.scan(view, taken)
        if found and not any(
            other.search and other.memory.match(view, found.crop, found.soft) > found.match for other in others
        ):
            self.crop, self.soft = found.crop, found.soft
            self.references = self.memory.references(view.settings.context)
            self.restart(found.box)

    def remember(self, view: CropFeatures, guide: Array | None) -> None:
        super().remember(view, guide)
        if self.bounds() is not None:
            self.memory.add(view, self.crop, self.soft)
            self.search, self._last_seen = None, (view.image, self.pursuit.latest)


def _body(view: CropFeatures, mask: Array) -> Array:
    """A seed's bounds, without parts too thin for a cell. A crop around those would leave the rest only a few cells."""
    codec = MaskCodec(mask)
    box = codec.first_bounds
    for _ in range(_ZOOMS):
        crop = view.around(box)
        held = codec.bounds(codec.encode(crop), crop)
        if held is None or (size_of(held) > size_of(box) - 3 * crop.cell).all():
            break
        if np.count_nonzero(mask[view.around(held).window]) < _BODY * np.count_nonzero(mask):
            break
        box = held
    return box


def advance_masks(masks: Mapping[int, MaskFollower], view: CropFeatures, guides: Mapping[int, Array]) -> set[int]:
    """Propagate into a new frame, and search for what is lost, unless a guide says where that is.

    Returns the ids that were searched for.
    """
    expected = {
        i: mask for i, mask in masks.items() if i in guides or not mask.search or mask.search.frames < _PATIENCE
    }
    _look(expected, view, guides)
    for mask in expected.values():
        mask.check(view)
    missing = {i for i, mask in masks.items() if i not in guides and (mask.search or mask.bounds() is None)}
    for identity, mask in masks.items():
        if identity in missing:
            mask.recover(view, [other for other in masks.values() if other is not mask])
        mask.remember(view, guides.get(identity))
    return missing


def advance_keypoints(
    followers: Mapping[int, Follower[KeypointCodec]], view: CropFeatures, guides: Mapping[int, Array]
) -> None:
    _look(followers, view, guides)
    for identity, follower in followers.items():
        follower.remember(view, guides.get(identity))


def _look(followers: Mapping[int, Follower[Any]], view: CropFeatures, guides: Mapping[int, Array]) -> None:
    """A crop lies around its guide, or else where its labels were heading.

    If they then reach its border, the object was quicker than expected, and gets a second look.
    """
    masks = [follower for follower in followers.values() if not follower.codec.parts]
    for identity, follower in followers.items():
        follower.look(view, guides.get(identity, follower.pursuit.expected()))
    _settle_disputes(masks)
    for identity, follower in followers.items():
        if (
            identity not in guides
            and (bounds := follower.bounds()) is not None
            and follower.crop.cuts(bounds, view.size)
        ):
            follower.look(view, follower.pursuit.centred_on(bounds))
            _settle_disputes(masks)


def _settle_disputes(masks: Sequence[Follower[MaskCodec]]) -> None:
    """To one object's references, another that enters its crop looks more like it than the background does.

    A cell that both claim goes to the one whose references match it better. The other then stores it as background.
    """
    claims = {
        mask: np.dstack([mask.soft, mask.similarity + _LABEL_WEIGHT * mask.soft[..., 0], np.ones_like(mask.soft)])
        for mask in masks
    }
    for own, rival in permutations(masks, 2):
        label, claim, inside = np.moveaxis(own.crop.resampled(claims[rival], rival.crop), 2, 0)
        lost = (label > _CLAIMED) & (claim > inside * claims[own][..., 1])
        own.soft[lost, 0] = np.minimum(own.soft[lost, 0], (1 - label[lost] / _SURE).clip(0))
