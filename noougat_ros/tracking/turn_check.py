"""A sudden turn that the boxes do not show is a jump in the poses, too small or too slow to tell by itself."""

import math

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.rigid import ORIGIN, from_rotation_vector, rotation_vector

from .global_motion import CONFIDENT, VOTERS
from .turns import Turn

SUDDEN = 0.3  # box sizes by which a turn must differ from the one before to be doubted
LEAST_FIT, MARGIN = 0.15, 4.0  # how well the turn before must fit instead, and by what factor better


class TurnCheck:
    def __init__(self) -> None:
        self._rate = ORIGIN

    def steadier(self, turn: Turn, seconds: float, usual_size: float, earlier: Array, boxes: Array) -> Turn | None:
        """The turn before, carried on, if it leads the `earlier` detections to these corners and `turn` does not."""
        (x, y, z), (a, b, c) = rotation_vector(turn.rotation), (rate * seconds for rate in self._rate)
        if math.dist((x, y, z), (a, b, c)) * turn.after.matrix[0, 0] > SUDDEN * usual_size and len(boxes):
            voters = earlier["state"][earlier["relative_score"] >= CONFIDENT, :4]
            voters = voters[:: len(voters) // VOTERS + 1]
            if len(voters) and (fit := _fit(turn, voters, boxes)) < 1 / MARGIN:
                steady = turn._replace(rotation=from_rotation_vector(a, b, c))
                if _fit(steady, voters, boxes) > max(LEAST_FIT, MARGIN * fit):
                    return steady
        self._rate = x / seconds, y / seconds, z / seconds
        return None


def _fit(turn: Turn, voters: Array, boxes: Array) -> float:
    """From 0 to 1, how near the turned voters come to some box."""
    with np.errstate(all="ignore"):  # the boxes have not been screened
        offsets = ((boxes[:, :2] + boxes[:, 2:]) / 2 - turn.moved(voters[:, :2])[:, None]) / voters[:, None, 2:]
        nearest = np.fmin.reduce((offsets**2).sum(axis=2), axis=1, initial=np.inf)
    return float(np.mean(1 / (1 + 16 * nearest)))
