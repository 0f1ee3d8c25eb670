"""How earlier objects moved on the same line, as a first guess for a new one: lanes, rows of parked cars, groups."""

import math

from noougat_ros.core.compiling import kernel, subroutine
from noougat_ros.tracking.boxes import Record

from .state import PRECEDENTS, STATIONARY, VX, VY, YAW, X, Y

PRECEDENT_SPACING = 0.7  # seconds between two of one track
FLOW_MEMORY = 20.0  # seconds
LANE_WIDTH = 1.2  # metres to either side of a line
LANE_BEND = 0.04  # more, for each metre along it
LANE_LENGTH = 50.0
ROW_LENGTH = 15.0  # of parked vehicles
GROUP_LENGTH = 4.0  # and of what has no wheels
RANGE_DOUBT = 0.07  # of one camera, as a share


@subroutine
def leave_precedent(scene: Record, track: Record, kind: Record) -> None:
    if track.stamp - track.precedent < PRECEDENT_SPACING:
        return
    precedent, mean = scene.precedents[scene.precedent_count % PRECEDENTS], track.estimate.mean
    scene.precedent_count, track.precedent = scene.precedent_count + 1, track.stamp
    precedent.stamp, precedent.family, precedent.stationary = track.stamp, kind.family, track.weights[STATIONARY]
    precedent.x, precedent.y, precedent.vx, precedent.vy = mean[X], mean[Y], mean[VX], mean[VY]
    precedent.yaw = mean[YAW] if kind.wheeled and precedent.stationary > 0.5 else math.atan2(mean[VY], mean[VX])


@kernel
def usual_flow(
    scene: Record, kind: Record, x: float, y: float, sight: tuple[float, float]
) -> tuple[float, float, float, float, float]:
    """The votes for standing still and for moving, the velocity of the likeliest mover, and the likeliest yaw.

    `sight` leads to the place from a camera that knows its distance only roughly, or is 0.
    """
    still = moving = vx = vy = yaw = 0.0
    for precedent in scene.precedents[: min(scene.precedent_count, PRECEDENTS)]:
        if precedent.family != kind.family:
            continue
        cos, sin, east, north = math.cos(precedent.yaw), math.sin(precedent.yaw), x - precedent.x, y - precedent.y
        along, across = abs(east * cos + north * sin), north * cos - east * sin
        length = GROUP_LENGTH if not kind.wheeled else ROW_LENGTH if precedent.stationary > 0.5 else LANE_LENGTH
        variance = (LANE_WIDTH + LANE_BEND * along) ** 2 + (RANGE_DOUBT * (sight[Y] * cos - sight[X] * sin)) ** 2
        vote = math.exp(-(across**2) / (2 * variance) - along / length - (scene.now - precedent.stamp) / FLOW_MEMORY)
        yaw = precedent.yaw if vote > max(still, moving) else yaw
        if vote * (1 - precedent.stationary) > moving:
            moving, vx, vy = vote * (1 - precedent.stationary), precedent.vx, precedent.vy
        still = max(still, vote * precedent.stationary)
    return still, moving, vx, vy, yaw
