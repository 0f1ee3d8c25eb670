"""What is known of each class beforehand: its size, and how it moves."""

import math
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from noougat_ros.core import Array
from noougat_ros.tracking.chains import joined
from noougat_ros.tracking.class_codes import encoded

from .state import CLASS

UNKNOWN, PERSON, VEHICLE, CYCLE, ANIMAL, FIXTURE, FLYER = range(7)
SPARE_LABELS = 1000  # beyond it, labels that no track has are forgotten


class ClassPrior(NamedTuple):
    family: int
    size: tuple[float, float, float]
    spread: tuple[float, float, float]
    size_doubt: float
    wheeled: bool
    grounded: bool
    roundness: float
    speed: float
    agility: float


_OTHER = ClassPrior(UNKNOWN, (1.2, 1.2, 1.3), (0.5, 0.5, 0.3), 0.7, False, True, 1.0, 5.0, 1.0)
_PERSON = ClassPrior(PERSON, (0.6, 0.6, 1.7), (0.25, 0.25, 0.055), 0.04, False, True, 1.0, 1.1, 0.15)
_CAR = ClassPrior(VEHICLE, (4.2, 1.75, 1.52), (0.1, 0.07, 0.07), 0.045, True, True, 0.5, 10.0, 1.0)
_TRUCK = _CAR._replace(size=(7.0, 2.4, 2.8), spread=(0.35, 0.12, 0.22), size_doubt=0.15, roundness=0.2)
_CYCLE = ClassPrior(CYCLE, (1.8, 0.65, 1.7), (0.12, 0.25, 0.08), 0.06, True, True, 0.8, 4.5, 0.7)
_ANIMAL = _OTHER._replace(family=ANIMAL, speed=2.0)
_FIXTURE = _OTHER._replace(family=FIXTURE, spread=(0.3, 0.3, 0.25), size_doubt=0.2, speed=0.5, agility=0.1)
_FLYER = _OTHER._replace(family=FLYER, size=(0.4, 0.4, 0.25), size_doubt=0.5, grounded=False, agility=4.0)

_NAMED = {
    "person pedestrian people human walker adult": _PERSON,
    "child": _PERSON._replace(size=(0.45, 0.45, 1.25), spread=(0.25, 0.25, 0.17)),
    "sitting personsitting": _PERSON._replace(size=(0.7, 0.7, 1.27), spread=(0.25, 0.25, 0.1)),
    "car vehicle regularvehicle automobile taxi": _CAR,
    "van suv pickup": _CAR._replace(size=(5.0, 1.9, 2.05), spread=(0.12, 0.07, 0.14)),
    "truck lorry boxtruck largevehicle trailer constructionvehicle": _TRUCK,
    "bus": _TRUCK._replace(size=(11.5, 2.7, 3.2), spread=(0.2, 0.07, 0.08), size_doubt=0.06),
    "tram train": _TRUCK._replace(size=(16.0, 2.6, 3.5), spread=(0.5, 0.1, 0.1)),
    "forklift": _TRUCK._replace(size=(2.8, 1.2, 2.1), spread=(0.2, 0.15, 0.12), speed=2.0),
    "cyclist rider bicyclist": _CYCLE,
    "bicycle bike": _CYCLE._replace(size=(1.75, 0.6, 1.15), spread=(0.12, 0.25, 0.2), size_doubt=0.15),
    "motorcycle motorbike motorcyclist": _CYCLE._replace(size=(2.1, 0.8, 1.35), spread=(0.12, 0.2, 0.17), speed=10.0),
    "animal": _ANIMAL,
    "dog": _ANIMAL._replace(size=(0.6, 0.6, 0.55), size_doubt=0.2),
    "cat": _ANIMAL._replace(size=(0.35, 0.35, 0.3), size_doubt=0.2),
    "horse cow": _ANIMAL._replace(size=(1.6, 1.6, 1.7), spread=(0.4, 0.4, 0.15), size_doubt=0.15),
    "cone trafficcone": _FIXTURE._replace(size=(0.35, 0.35, 0.65)),
    "chair": _FIXTURE._replace(size=(0.55, 0.55, 0.9)),
    "trafficlight stopsign trafficsign": _FIXTURE._replace(size=(0.5, 0.5, 0.85), grounded=False),
    "bird drone uav": _FLYER,
    "airplane aeroplane": _FLYER._replace(size=(15.0, 15.0, 5.0), speed=50.0),
}
BUILT_IN = {name: prior for names, prior in _NAMED.items() for name in names.split()}


def _plain(label: Any) -> str:
    return re.sub(r"[\s_-]", "", str(label)).casefold()


def _own_prior(entry: str) -> tuple[str, ClassPrior]:
    name, _, value = (_plain(part) for part in entry.rpartition("="))
    if name and value in BUILT_IN:
        return name, BUILT_IN[value]
    try:
        length, width, height = map(float, entry.rpartition("=")[2].casefold().split("x"))
    except ValueError:
        length = width = height = math.nan
    if not (name and all(0.001 <= side <= 1000 for side in (length, width, height))):
        raise ValueError(
            f"class_sizes has {entry!r}. Write NAME=LENGTHxWIDTHxHEIGHT in metres, such as pallet=1.2x0.8x0.15, "
            f"or NAME=CLASS with one of: {', '.join(BUILT_IN)}"
        )
    prior = BUILT_IN.get(name, _OTHER._replace(spread=(0.15, 0.15, 0.1), roundness=0.5))
    return name, prior._replace(size=(length, width, height), size_doubt=0.03)


class ClassTable:
    """Numbers the labels, and keeps a `CLASS` record for each in `records`."""

    def __init__(self, class_sizes: Iterable[str]) -> None:
        self._priors = BUILT_IN | dict(map(_own_prior, class_sizes))
        self.records, self.labels = np.zeros(0, CLASS), np.zeros(0, object)
        self._rows: dict[Any, int] = {}
        self._free: list[int] = []
        self._limit = SPARE_LABELS

    def encode(self, classes: Any, count: int) -> Array:
        return encoded([0] * count if classes is None else classes, count, self._rows, self._add)

    def _add(self, label: Any) -> int:
        if label != label:
            raise TypeError("one is NaN")
        if not self._free:
            count = len(self.labels)
            self._free = list(range(2 * count + 7, count - 1, -1))
            self.records = joined([self.records, np.zeros(count + 8, CLASS)])
            self.labels = np.concatenate([self.labels, np.zeros(count + 8, object)])
        row = self._rows[label] = self._free.pop()
        self.labels[row], prior = label, self._priors.get(_plain(label), _OTHER)
        for name, value in (prior._asdict() | {"first_size": prior.size, "size_evidence": 0.0}).items():
            self.records[name][row] = value
        return row

    @property
    def overgrown(self) -> bool:
        return len(self._rows) > self._limit

    def keep(self, in_use: Array) -> None:
        used = set(in_use.tolist())
        self._free += [row for row in self._rows.values() if row not in used]
        self._rows = {label: row for label, row in self._rows.items() if row in used}
        self._limit = 2 * len(self._rows) + SPARE_LABELS
