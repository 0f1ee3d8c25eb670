"""A planner's side of world_node: go only while fresh objects show that the way ahead is clear, and will stay so.

It is one file that needs only rclpy and the messages. Copy it, and put your own numbers in.
"""

# docs/planner.py links here, and from there the imports would sort another way.
# isort: skip_file

import cmath
import math
from itertools import accumulate
from typing import Any

import rclpy
from rclpy.duration import Duration
from rclpy.node import Node

from noougat_ros.msg import ObjectArray

REACH, HALF_WIDTH = 12.0, 1.5  # metres: the zone ahead of the base frame, which no object's centre may enter
HORIZON = 2.0  # seconds for which it must stay clear
MARGIN = 0.2  # metres by which the zone grows, for errors in the objects' places
TURN_TIME = 0.5  # seconds in which the car is taken to straighten out
WATCHDOG = 0.5  # seconds of silence, after which world_node itself may be gone

GO, NO_VIEW = "go", "stop: no fresh view"


def own_path(robot_path: Any, times: list[float]) -> list[tuple[complex, complex]]:
    """The car's place and direction at each time, both as x + iy. A real planner would use its own plan.

    robot_path keeps the present rate of turn. This follows it at first, but most turns are soon over.
    """
    start, following = (complex(pose.position.x, pose.position.y) for pose in robot_path[:2])
    facing, next_facing = (direction_of(pose.orientation) for pose in robot_path[:2])
    turn_rate = cmath.phase(next_facing / facing) / times[1]
    velocity = (following - start) / times[1] * cmath.exp(-0.5j * turn_rate * times[1])
    turns = [cmath.exp(1j * turn_rate * TURN_TIME * (1 - math.exp(-time / TURN_TIME))) for time in times]
    steps = (velocity * (turns[i] + turns[i + 1]) / 2 * (times[i + 1] - times[i]) for i in range(len(times) - 1))
    return [(place, facing * turn) for place, turn in zip(accumulate(steps, initial=start), turns, strict=True)]


def direction_of(turn: Any) -> complex:
    return cmath.exp(1j * math.atan2(2 * (turn.w * turn.z + turn.x * turn.y), 1 - 2 * (turn.y**2 + turn.z**2)))


def is_harmless(one: Any, path: list[tuple[complex, complex]], forecasts: bool) -> bool:
    """For a WorldObject, whatever its existence. The tests ask for safety and not for danger, so a NaN fails them."""
    places = [point.position for point in one.path] if forecasts else [one.position] * len(path)
    seen = [(complex(at.x, at.y) - car) / facing for at, (car, facing) in zip(places, path, strict=False)]
    outside = all(at.real < 0 or at.real > REACH + MARGIN or abs(at.imag) > HALF_WIDTH + MARGIN for at in seen)
    # The time to collision counts whole outlines, so it also covers a long vehicle whose centre stays outside.
    return outside and (not forecasts or seen[0].real < 0 or one.time_to_collision > HORIZON / 2)


def decide(message: Any, *, forecasts: bool = True) -> str:
    """For an ObjectArray. Without `forecasts`, for comparison, each object is taken to stay where it was last seen."""
    if message.format != ObjectArray.FORMAT or message.status != ObjectArray.OK or not message.robot_path:
        return NO_VIEW  # message.cause says why
    first = message.stamps[0]
    times = [stamp.sec - first.sec + (stamp.nanosec - first.nanosec) / 1e9 for stamp in message.stamps]
    steps = next((index + 1 for index, time in enumerate(times) if time > HORIZON - 1e-3), 0)
    if not steps:
        return "stop: the paths are too short"  # raise path_duration
    path = own_path(message.robot_path, times[:steps])
    hazards = [one.id for one in message.objects if not is_harmless(one, path, forecasts)]
    return f"stop for {hazards}" if hazards else GO


class BrakingPlanner(Node):
    """Logs each change of its decision. A real one would command the brakes there."""

    def __init__(self) -> None:
        super().__init__("planner")
        self.latest, self.heard, self.decision = NO_VIEW, self.get_clock().now(), ""
        self.create_subscription(ObjectArray, "objects", self.receive, 1)
        self.create_timer(0.05, self.plan)

    def receive(self, message: Any) -> None:
        self.latest, self.heard = decide(message), self.get_clock().now()
        self.plan()

    def plan(self) -> None:
        fresh = Duration() <= self.get_clock().now() - self.heard < Duration(seconds=WATCHDOG)
        decision = self.latest if fresh else NO_VIEW
        if decision != self.decision:
            self.decision = decision
            self.get_logger().info(decision)


if __name__ == "__main__":
    rclpy.init()
    try:
        rclpy.spin(BrakingPlanner())
    except KeyboardInterrupt:
        pass
    except Exception:
        if rclpy.ok():  # after Ctrl-C, rclpy raises one of several errors
            raise
