"""One object that is kept under its id for longer than the others, also out of sight. See docs/following.md."""

import copy
import math
from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple, Protocol

import numpy as np

from noougat_ros.core import Array

from .chains import picked
from .following_motion import FIRST_UNREST, FOLLOWED, MOVER, Traffic, size_of
from .following_search import TRIAL, is_refuted, likeness, standing_out, straying, weigh
from .prediction import Predictor
from .settings import SLACK, TrackerSettings
from .validation import FrameValidator, StampOrder

SPREAD = 1.3  # a standard deviation, in usual strays


class FollowedBox(NamedTuple):
    """`state` is tracked, coasting or lost. The arrays are of x1, y1, x2, y2, in pixels and pixels a second."""

    state: str
    box: Array
    velocity: Array
    stddev: Array


class FollowingEngine(Protocol):
    settings: TrackerSettings
    validator: FrameValidator
    predictor: Predictor


class TargetFollower:
    """`id`, `label` and `last_seen` are those of the followed object. The id is None while there is none.

    While there is one, each frame calls `place_in_time` and then `update`.
    """

    def __init__(self, engine: FollowingEngine) -> None:
        self._engine = engine
        self.reset()

    def reset(self) -> None:
        self.id: int | None = None
        self.label: Any = None
        self.last_seen = self._stamp = self._clock = -math.inf
        self._lost = True
        self._traffic = Traffic(np.zeros(0, MOVER))
        self._descriptor: Array | None = None
        self._before_leap: TargetFollower | None = None

    def follow(self, track_id: int | None) -> None:
        if track_id is None:
            self.reset()
            return
        ids = self._engine.predictor.tracks["id"]
        known = [*ids[ids > 0].tolist(), *([] if self._lost else [self.id])]
        if isinstance(track_id, bool) or not isinstance(track_id, Real) or track_id not in known:
            raise ValueError(f"There is no track with id {track_id!r} to follow; pass one of the newest `ids`")
        if track_id != self.id or self._lost:
            self.reset()
            self.id = int(track_id)
            self._begin()

    def carry(self, warp_at: Callable[[Array], Array]) -> None:
        """Follow the camera. `warp_at` takes (n, 2) points and gives the affine map at each, (n, 2, 3)."""
        if not self._lost:
            self._traffic.carry(warp_at)

    def update(self) -> None:
        """Take in the frame that the tracks have just been extended by. This may change their ids."""
        validator, tracks = self._engine.validator, self._engine.predictor.tracks
        scene, self._stamp = validator.scene[0], validator.stamp
        elapsed, self._clock = float(scene["stamp"]) - self._clock, float(scene["stamp"])
        if scene["has_camera"]:
            self.carry(lambda points: np.broadcast_to(scene["warp"].reshape(2, 3), (len(points), 2, 3)))
        if not self._lost and (elapsed <= 0 or self._is_overdue(self._stamp)):
            self._give_up()
        slots = np.flatnonzero(tracks["row"] >= 0)
        if not self._lost:
            self._traffic.forget()
            rows = self._traffic.advance(elapsed, float(scene["ground"]["slope"]), self._movers(slots))
            self._search(slots, rows)
        elif self.id in tracks["id"][slots]:
            self._begin()

    def estimate(self, stamp: float) -> FollowedBox:
        """In the newest frame's pixels. This changes nothing."""
        stamp, follow_time = max(stamp, self._stamp), self._engine.settings.follow_time
        ahead = 0.0 if self._lost else max(min(stamp, self.last_seen + follow_time) - self._stamp, 0.0)
        followed = self._traffic.movers[: FOLLOWED + 1]
        velocity = followed["velocity"][0] + self._traffic.drift
        place, half = followed["place"][0] + ahead * velocity, followed["extent"][0] / 2
        (heading,), along, across = straying(followed, followed["unseen"] + ahead)
        stddev = SPREAD * size_of(followed) * np.hypot(along * heading, across * heading[::-1])
        state = "tracked" if self.last_seen == self._stamp else "coasting"
        motion = np.array([[place - half, place + half], [velocity, velocity], [stddev, stddev]]).reshape(3, 4)
        return FollowedBox("lost" if self._lost or self._is_overdue(stamp) else state, *motion)

    def _is_overdue(self, stamp: float) -> bool:
        return stamp - self.last_seen > self._engine.settings.follow_time + SLACK

    def place_in_time(self, order: StampOrder) -> None:
        """Begin a frame. A leap in time may be a stray stamp, and is then undone."""
        before, self._before_leap = self._before_leap, None
        if order is StampOrder.LEAP:
            before = copy.copy(self)
            self._before_leap, self._traffic = before, copy.deepcopy(self._traffic)
        elif order is StampOrder.RETURN and before:
            vars(self).update(vars(before))
        elif order in (StampOrder.RETURN, StampOrder.RESTART):
            self._give_up()

    def _give_up(self) -> None:
        self._lost, self._traffic.movers = True, self._traffic.movers[: FOLLOWED + 1]

    def _movers(self, slots: Array) -> Array:
        """These tracks, at their last boxes."""
        predictor, movers = self._engine.predictor, np.zeros(len(slots), MOVER)
        tails = predictor.tails
        boxes = tails["last"]["state"][slots]
        movers["id"] = movers["last_id"] = predictor.tracks["id"][slots]
        movers["label"] = tails["label"][slots]
        movers["place"], movers["extent"] = boxes[:, :2], boxes[:, 2:4]
        movers["velocity"] = tails["slow"]["slope"][slots, :2]
        movers["cut"], movers["score"] = tails["last"]["cut"][slots].any(1), tails["usual_score"][slots]
        return movers

    def _begin(self) -> None:
        """Start from what the tracks know."""
        validator, predictor = self._engine.validator, self._engine.predictor
        self._stamp, self._clock = validator.stamp, float(validator.scene["stamp"][0])
        ids = predictor.tracks["id"]
        slots = np.r_[np.flatnonzero(ids == self.id), np.flatnonzero((ids > 0) & (ids != self.id))]
        movers, tails = self._movers(slots), picked(predictor.tails, slots)
        trend, unseen = tails["slow"], self._clock - tails["last"]["stamp"]
        movers["place"] = trend["mean"][:, :2] + (trend["lag"] + unseen)[:, None] * movers["velocity"]
        movers["unseen"], movers["age"] = unseen, tails["span"]
        movers["steady"] = np.minimum(tails["span"], 2 * trend["lag"])
        movers["unrest"] = np.where(tails["hits"] > 2, (tails["slow_miss"][:, :2] ** 2).sum(1), FIRST_UNREST)
        movers["suspect"] = unseen + tails["span"] < unseen[FOLLOWED] - SLACK
        self._traffic = Traffic(movers)
        self._lost = False
        self._note_sighting(int(slots[FOLLOWED]))
        self.last_seen -= float(movers["unseen"][FOLLOWED])

    def _note_sighting(self, slot: int) -> None:
        tails = self._engine.predictor.tails
        self.last_seen = self._stamp
        self.label = self._engine.validator.labels.decode(tails["label"][slot : slot + 1]).tolist()[0]
        if tails["descriptor_weight"][slot]:
            self._descriptor = tails["descriptor"][slot].copy()

    def _search(self, slots: Array, rows: Array) -> None:
        """`slots` are the tracks that this frame shows, and `rows` their movers."""
        traffic, predictor = self._traffic, self._engine.predictor
        movers = traffic.movers
        if not movers["unseen"][FOLLOWED]:
            movers["suspect"], movers["odds"] = False, 0.0
            self._note_sighting(int(slots[rows == FOLLOWED][0]))
            return
        suspect = movers["suspect"][rows]
        if not suspect.any():
            return
        slots, rows = slots[suspect], rows[suspect]
        linked = movers["id"][rows] == self.id
        movers["linked"][rows[linked]] = True
        self._compare_looks(slots, rows)
        weigh(movers, rows)
        scene = self._engine.validator.scene[0]
        area = float(scene["image_size"].prod() or max(scene["extent"].prod(), 1.0))
        found = standing_out(movers, rows, area)
        if found is None and linked.any():
            row = int(rows[linked][0])
            if is_refuted(movers, row, area):
                movers["id"][row] = predictor.renumber(int(slots[linked][0]))
                self.last_seen = self._stamp - float(movers["unseen"][FOLLOWED])
            elif movers["age"][row] < TRIAL:
                self.last_seen = self._stamp
            else:
                found = row
        if found is not None:
            self._take(int(slots[rows == found][0]), found)

    def _compare_looks(self, slots: Array, rows: Array) -> None:
        """A suspect's likeness is its mean over the frames, which are too alike to count as separate evidence."""
        if self._descriptor is not None:
            last, movers = self._engine.predictor.tails["last"], self._traffic.movers
            described = last["has_descriptor"][slots] > 0
            slots, rows = slots[described], rows[described]
            fresh = likeness(self._descriptor, last["descriptor"][slots], self._engine.validator.scene[0])
            movers["looks"][rows] += 1
            movers["likeness"][rows] += (fresh - movers["likeness"][rows]) / movers["looks"][rows]

    def _take(self, slot: int, row: int) -> None:
        """Give the followed object's id to the track in `slot`, and take it from any other."""
        assert self.id
        predictor, movers = self._engine.predictor, self._traffic.movers
        self._note_sighting(slot)
        holders = predictor.tracks["id"] == self.id
        holders[slot] = False
        for holder in np.flatnonzero(holders & (predictor.tracks["row"] >= 0)).tolist():
            movers["id"][movers["id"] == self.id], holders[holder] = predictor.renumber(holder), False
        predictor.tracks["id"][slot] = self.id
        if holders.any():
            predictor.keep(~holders)
        self._traffic.take(row, self.id)
