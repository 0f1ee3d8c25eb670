"""Which of the objects that have come into sight is the followed one, if any.

Each has three explanations: it is the followed object, or another hidden one, or new. The odds weigh the first against
the other two, by place, velocity, size, class and appearance. Lengths are in box sizes, so that the scale is free.
"""

import math

import numpy as np

from noougat_ros.core import Array

from .appearance import LEAST_DISTANCE
from .boxes import Record
from .chains import picked
from .following_motion import FOLLOWED, size_of, squares

# These were fitted to objects hidden in the training sequences of five kinds of scene, and rounded.
# A hidden object strays from its course at once, and then as seconds ** 1.5, the more the faster it goes.
STRAY, STRAY_RATE, ALONG, ACROSS = 0.15, 0.022, 0.13, 0.018
RESTLESS = 0.34  # and by this many of its usual misses a second
VELOCITY_STRAY, VELOCITY_SHARE = 0.07, 0.07  # sizes a second, and a share of the speed
BEND = 1.7  # an object found off its course is moving away from it, this much faster than it did on average
SIZE_STRAY, SIZE_RATE, SHAPE = 0.06, 0.045, 0.6  # of a size's log, at once and a second; a shape's, as a share of that

NEW = 0.0014  # the density of new objects in mid-image, against that of a hidden object's return
AT_BORDER, FAINT = 300.0, 1000.0  # how much more of them come in over the border, and with the lowest score
NEW_SPEED = 0.5  # sizes a second
RIVAL = 0.8  # another hidden object is less likely to return: it may have left
COINCIDENCE = 0.01  # a stranger may keep the very same course, so that motion alone never settles it
CAUTION = 0.6  # the power taken of the odds by motion, whose parts are not independent
LIKENESS, MOST_LIKENESS = 0.25, 5.0  # appearance's weight, and its limit in log odds
OTHER_CLASS, LINKED = 0.03, 3.0  # what a different class and the network's word do to the odds
ONCOMING = 5.0  # how much it counts against a suspect that it goes the other way

MOST_SUSPECTS = 32  # that are weighed in a frame
TRIAL, VERDICT = 0.3, 1.0  # seconds in sight before an object can be taken, and after which its odds stand
TAKE, LEAD = 0.8, 3.0  # the odds that this takes in a quiet scene, and how far they must exceed the other suspects'
QUIET = 1 / 800  # the share of the image that new objects cover in a second, from which a scene takes higher odds
ENOUGH = 5.0  # the odds that do in any scene
KEEP = 0.7  # the odds from which the network's choice is let stand


def _student(squared: Array, area: Array | float, freedom: float = 2.0) -> Array:
    """Student's density in two dimensions. Its long tails allow for turns and stops."""
    return (1 + squared / freedom) ** (-freedom / 2 - 1) / (2 * math.pi * area)


def _velocity_doubt(movers: Array) -> Array:
    return np.sqrt(movers["unrest"]) / (movers["steady"] + 0.02)


def straying(hidden: Array, seconds: Array | float) -> tuple[Array, Array, Array]:
    """The objects' unit headings, and how many sizes they usually stray along and across them in so long."""
    speeds = np.sqrt(squares(hidden["velocity"]))
    headings = np.where(speeds[:, None] > 1e-6, hidden["velocity"] / (speeds[:, None] + 1e-12), (1.0, 0.0))
    speeds, growth = speeds / size_of(hidden), seconds**1.5
    wandering = np.sqrt(_velocity_doubt(hidden) ** 2 + RESTLESS**2 * hidden["unrest"])
    least = np.hypot(STRAY + STRAY_RATE * growth, wandering * seconds)
    return headings, least + ALONG * speeds * growth, least + ACROSS * speeds * growth


def _returning(suspects: Array, hidden: Array) -> Array:
    """The density of each suspect as each hidden object, (suspects, hidden)."""
    sizes, seconds = size_of(hidden), np.maximum(hidden["unseen"], 0.1)
    headings, along, across = straying(hidden, seconds)
    offsets = (suspects["place"][:, None] - hidden["place"]) / sizes[:, None]
    ahead = offsets[..., 0] * headings[:, 0] + offsets[..., 1] * headings[:, 1]
    density = _student((ahead / along) ** 2 + (squares(offsets) - ahead**2) / across**2, along * across)

    turns = (suspects["velocity"][:, None] - hidden["velocity"]) / sizes[:, None] - BEND * offsets / (seconds + 0.5)[
        :, None
    ]
    variance = (VELOCITY_STRAY + VELOCITY_SHARE * np.sqrt(squares(hidden["velocity"])) / sizes) ** 2
    variance = variance + _velocity_doubt(hidden) ** 2 + _velocity_doubt(suspects)[:, None] ** 2
    density *= _student(squares(turns) / variance, variance)

    wider, taller = np.log(suspects["extent"][:, None] / hidden["extent"]).transpose(2, 0, 1)
    variance = (SIZE_STRAY + SIZE_RATE * seconds) ** 2 + RESTLESS * hidden["unrest"]
    resized = ((wider + taller) ** 2 + ((wider - taller) / SHAPE) ** 2) / 4
    return density * _student(resized / variance, SHAPE * variance, 4.0)


def _arriving(suspects: Array) -> Array:
    """The density of each suspect as a new object."""
    variance = NEW_SPEED**2 + _velocity_doubt(suspects) ** 2
    moving = _student(squares(suspects["velocity"]) / size_of(suspects) ** 2 / variance, variance, 4.0)
    return NEW * moving * (1 + AT_BORDER * suspects["entered"] + FAINT * (1 - suspects["score"]) ** 2)


def likeness(remembered: Array, descriptors: Array, scene: Record) -> Array:
    """The log odds that each descriptor is of the remembered object. 0 where appearance tells no objects apart."""
    selves, strangers = scene["selves"], scene["strangers"]
    if min(selves["count"], strangers["count"]) < 3:
        return np.zeros(len(descriptors))
    contrast = strangers["mean"] - selves["mean"]
    known = min(max(2 * contrast / math.sqrt(selves["variance"] + strangers["variance"] + 0.02) - 1, 0), 1)
    # An object that returns looks less like itself than from one frame to the next.
    own, own_variance = selves["mean"] + 0.3 * contrast, selves["variance"] + min(0.25 * contrast, 0.5) ** 2 + 0.02
    other, other_variance = strangers["mean"], strangers["variance"] + 0.02
    distances = np.log(((descriptors - remembered) ** 2).sum(1) + LEAST_DISTANCE)
    ratio = np.minimum(distances - other, 0) ** 2 / other_variance - np.maximum(distances - own, 0) ** 2 / own_variance
    return known * np.clip(LIKENESS * ratio / 2, -MOST_LIKENESS, MOST_LIKENESS)


def weigh(movers: Array, rows: Array) -> None:
    """Bring the odds of the suspects in these rows up to date."""
    rows = rows[movers["age"][rows] < VERDICT]
    if len(rows) > MOST_SUSPECTS:
        movers["odds"][rows] = 0.0
        distances = squares(movers["place"][rows] - movers["place"][FOLLOWED])
        rows = rows[np.argpartition(distances, MOST_SUSPECTS)[:MOST_SUSPECTS]]
    if len(rows):
        hidden = movers["id"] == 0
        hidden[FOLLOWED] = True
        suspects = picked(movers, rows)
        densities = _returning(suspects, picked(movers, hidden))
        alike, own = suspects["label"][:, None] == movers["label"][hidden], densities[:, FOLLOWED]
        rivals = (densities * alike)[:, FOLLOWED + 1 :].sum(1)
        odds = (own / (_arriving(suspects) + RIVAL * rivals + COINCIDENCE * own)) ** CAUTION
        odds *= np.where(alike[:, FOLLOWED], 1.0, OTHER_CLASS) * np.where(suspects["linked"], LINKED, 1.0)
        opposed = np.maximum(-suspects["velocity"] @ movers["velocity"][FOLLOWED], 0) / size_of(suspects) ** 2
        movers["odds"][rows] = odds * np.exp(suspects["likeness"]) / (1 + ONCOMING * opposed)


def _others(movers: Array, row: int) -> Array:
    return movers["suspect"] & (np.arange(len(movers)) != row)


def _bustle(movers: Array, row: int, image_area: float) -> float:
    """How often other objects have turned up in mid-image during the search. It is under 1 in a quiet scene."""
    arrivals = np.count_nonzero(_others(movers, row) & (movers["age"] >= TRIAL) & ~movers["entered"])
    return float(arrivals / (movers["unseen"][FOLLOWED] + 1) * size_of(movers[row]) ** 2 / image_area / QUIET)


def standing_out(movers: Array, rows: Array, image_area: float) -> int | None:
    """The one of these suspects that is the followed object, if that is clear.

    Where objects keep turning up, one will fit by chance before long, so the odds must be higher there, up to a point.
    """
    best = int(rows[movers["odds"][rows].argmax()])
    if movers["age"][best] < TRIAL:
        return None
    runner_up = movers["odds"][_others(movers, best) & (movers["id"] > 0)].max(initial=0)
    needed = min(TAKE * (1 + _bustle(movers, best, image_area)) ** 2, ENOUGH) + LEAD * runner_up
    return best if movers["odds"][best] >= needed else None


def is_refuted(movers: Array, row: int, image_area: float) -> bool:
    """Whether to overrule the network's choice. The busier the scene, the less the search knows better."""
    return bool(movers["odds"][row] < KEEP / (1 + _bustle(movers, row, image_area) ** 2))
