"""Online tracking: NOOUGAT with a window of one frame."""

import numpy as np

from noougat_ros.core import Array

from .alt import link_frame
from .detections import SCENE_STATE
from .following import TargetFollower
from .networks import Networks
from .prediction import Prediction, Predictor
from .settings import TrackerSettings
from .tracks import Frame, Tracks
from .turning import turn_ends
from .validation import FrameValidator, ImageCues, StampOrder


class OnlineTracker:
    """`prediction` is that of the newest frame, if there has been one."""

    def __init__(self, settings: TrackerSettings, networks: Networks) -> None:
        self.settings, self.networks, self._link = settings, networks, networks.link
        self.validator = FrameValidator()
        self.predictor = Predictor(networks.predict, networks.physical, self.validator.labels)
        self.follower = TargetFollower(self)
        self.reset()

    def reset(self) -> None:
        self.validator.reset()
        self.predictor.reset()
        self.follower.reset()
        self.prediction: Prediction | None = None
        self._before_leap = self.predictor.snapshot()

    def push(self, frame: Frame, images: ImageCues | None = None, identities: Array | None = None) -> list[Tracks]:
        """The frame's result, alone in a list. `identities` give each box's id, or 0 if new, in the network's place."""
        validator, predictor, follower, settings = self.validator, self.predictor, self.follower, self.settings
        order = validator.admit(frame, settings.image_size, images)
        if order is not StampOrder.NEXT:
            if order is StampOrder.DROPPED and self.prediction:
                return [self.prediction.remembered()]
            self._jump(order)
        if follower.id:
            follower.place_in_time(order)
        if validator.turn:
            turn_ends(*validator.turn.packed, predictor.tails)
            follower.carry(validator.turn.warps)
        scene, detections = validator.scene, validator.detections
        predictor.age(scene, settings)
        if identities is None:
            slots, real, _ = link_frame(self._link, predictor, detections, scene, settings.max_age)
        else:
            slots, real = predictor.slots_of(identities[detections["row"]]), np.ones(len(detections), np.float32)
        predictor.extend(scene, detections, slots, real, settings)
        if follower.id:
            follower.update()
        self.prediction = predictor.report(validator.stamp, scene, settings)
        if validator.labels.overgrown:
            _, earlier_tails = self._before_leap
            validator.labels.keep([predictor.tails["label"], earlier_tails["label"]])
        return [self.prediction.at(validator.stamp)]

    def _jump(self, order: StampOrder) -> None:
        if order is StampOrder.LEAP:
            self._before_leap = self.predictor.snapshot()
        elif order is StampOrder.RETURN:
            self.predictor.restore(*self._before_leap)
        elif order is StampOrder.RESTART:
            self.predictor.reset()

    def flush(self) -> list[Tracks]:
        """No frame ever waits."""
        return []

    def forecast(self, stamp: float) -> Tracks:
        return (self.prediction or self.predictor.report(stamp, np.zeros(1, SCENE_STATE), self.settings)).at(stamp)
