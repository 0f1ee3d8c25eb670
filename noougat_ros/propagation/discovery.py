"""First masks that nobody drew: from the backbone's self-attention, or from a box."""

import cv2
import numpy as np
from torch import Tensor

from noougat_ros.core import Array
from noougat_ros.propagation.crop_features import CropFeatures
from noougat_ros.propagation.crops import Crop, bounds_of
from noougat_ros.propagation.masks import Likeness, probability

_ATTENTION_SHARE = 0.5  # each head votes for the cells that hold this much of its attention
_FITS, _FIT_LEVEL = 3, 0.6
_KIN, _STEPS, _WALK_LEVEL = 30, 6, 0.65


def salient_mask(view: CropFeatures) -> Array:
    """The one object that the class token attends to most, as (height, width) booleans. It may be empty."""
    crop = view.whole()
    attention = view.backbone.attention(crop.picture(view.image, view.backbone.stride))
    soft = _generalised(view.features(crop), _votes(attention) >= 0.5)
    count, regions = cv2.connectedComponents((soft > 0.5).astype(np.uint8))
    if count == 1:
        return np.zeros(view.image.shape[:2], bool)
    chosen = 1 + np.bincount(regions.ravel().astype(int), attention.mean(axis=0).ravel())[1:].argmax()
    soft[(regions != chosen) & (regions > 0)] = 0
    rough = _mask(view, soft, crop)
    if (box := bounds_of(rough)) is None:
        return rough
    close = mask_in_box(view, box)  # a second look, at the resolution of a crop
    return close if (close & rough).sum() > 0.5 * rough.sum() else rough


def mask_in_box(view: CropFeatures, box: Array) -> Array:
    """What the box holds and its surroundings do not. If nothing stands out, the whole box."""
    x1, y1, x2, y2 = np.r_[np.floor(box[:2]), np.ceil(box[2:])].clip(0).astype(int)
    filled = np.zeros(view.image.shape[:2], bool)
    filled[y1:y2, x1:x2] = True
    crop = view.around(box)
    shares = crop.coverage(filled).ravel()
    features = view.features(crop).flatten(0, 1)
    kin = (features @ features.T).topk(_KIN).indices.cpu().numpy()
    inside = shares > 0.3 * shares.max()
    for _ in range(_STEPS):  # the chance that a walk from cell to similar cell stays in the box
        shares = shares[kin].mean(axis=1) * inside
    soft = shares / max(np.percentile(shares[inside], 90), 1e-9) + 0.5 - _WALK_LEVEL
    mask = _mask(view, soft.reshape(crop.rows, crop.columns), crop) & filled
    return mask if mask.sum() > 0.1 * filled.sum() else filled


def _votes(attention: Array) -> Array:
    """For each cell, the share of the heads that vote for it."""
    heads = attention.reshape(len(attention), -1)
    order = np.argsort(-heads, axis=1)
    held = np.take_along_axis(heads, order, axis=1).cumsum(axis=1)
    chosen = np.zeros(heads.shape, bool)
    np.put_along_axis(chosen, order, held <= _ATTENTION_SHARE * held[:, -1:], axis=1)
    return chosen.mean(axis=0).reshape(attention.shape[1:])


def _generalised(features: Tensor, marked: Array) -> Array:
    """Attention marks an object's striking parts. This finds the cells that are like them."""
    for _ in range(_FITS):
        if marked.all() or not marked.any():
            return np.zeros(marked.shape)
        score = Likeness(features, marked)(features)
        marked = score > _FIT_LEVEL
    return score + 0.5 - _FIT_LEVEL


def _mask(view: CropFeatures, soft: Array, crop: Crop) -> Array:
    mask = np.zeros(view.image.shape[:2], bool)
    mask[crop.window] = probability(soft.astype(np.float32), crop, view.image, refine=True) > 0.5
    return mask
