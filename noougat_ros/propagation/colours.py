"""An object's colours. They show parts that are thinner than a cell, and where a lost object may be."""

import cv2
import numpy as np

from noougat_ros.core import Array

_LEVELS = 32  # of each channel
_BLUR = 0.8  # levels
_RARE = 2e-5  # share of the pixels that every colour is taken to have
_UNTELLING = (-2.5, 0.5)  # log-odds that are ignored. An object often has its background's colours too
_STRONGEST = (-2.0, 3.0)
_TRUST = 0.7  # any more, and a dark car takes in its shadow


def colour_bins(picture: Array) -> Array:
    """For each BGR pixel, its place in a histogram."""
    blue, green, red = cv2.split(picture // (256 // _LEVELS))
    return (blue.astype(np.uint16) * _LEVELS + green) * _LEVELS + red


def histogram(bins: Array) -> Array:
    """Each colour's share of these pixels, smoothed."""
    counts: Array = np.bincount(bins.ravel(), minlength=_LEVELS**3).astype(np.float32)
    counts = cv2.GaussianBlur(counts.reshape(-1, _LEVELS), (5, 1), _BLUR)
    counts = cv2.GaussianBlur(counts.reshape((_LEVELS,) * 3), (5, 5), _BLUR).ravel()
    return counts / max(float(counts.sum()), 1e-6)


def colour_overlap(first: Array, second: Array) -> float:
    """The Bhattacharyya coefficient of two histograms: 1 if they are equal, and 0 if they share no colour."""
    return float(np.sqrt(first * second).sum())


def colour_ratios(own: Array, other: Array) -> Array:
    """How many times more common each colour is in the first histogram."""
    return (own + _RARE) / (other + _RARE)


def colour_odds(bins: Array, own: Array, background: Array) -> Array:
    """Each pixel's log-odds of being the object. They count for less the more alike the two histograms are."""
    odds = np.log(colour_ratios(own, background))
    telling = (odds - odds.clip(*_UNTELLING)).clip(*_STRONGEST)
    return (telling * (_TRUST * (1 - colour_overlap(own, background)))).take(bins)
