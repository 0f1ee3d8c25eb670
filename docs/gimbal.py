"""An example controller that keeps a gimbal on the object that tracker_node follows. See drone.md.

It reads `target`, and publishes on `gimbal_rates` how fast the camera should turn, in radians a second.
"""

import contextlib
import math

import rclpy
from geometry_msgs.msg import Twist
from noougat_ros.msg import ForecastArray, Target
from rclpy.duration import Duration
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node

GAIN = 12.0  # radians a second, for each radian that the camera is off
CAUTIOUS_GAIN = 3.0  # a loop around late boxes alone would oscillate at the full gain
MAX_RATE = 1.5
MAX_STDDEV = 0.3  # radians; a vaguer prediction is not worth turning for
PATIENCE = Duration(seconds=0.2)  # without a message, until the gimbal is stopped
STATES = {Target.NONE: "Idle", Target.TRACKED: "Tracked", Target.COASTING: "Coasting", Target.LOST: "Lost"}


def rates(target: Target) -> tuple[float, float]:
    """To the left and upwards. The gimbal holds still unless the tracker can see and knows where the object is."""
    if (
        target.state not in (Target.TRACKED, Target.COASTING)
        or target.status != ForecastArray.OK
        or not (target.bearing_stddev < MAX_STDDEV and target.elevation_stddev < MAX_STDDEV)
    ):
        return 0.0, 0.0
    if target.stabilized:
        wanted = GAIN * target.bearing + target.bearing_rate, GAIN * target.elevation + target.elevation_rate
    else:
        wanted = CAUTIOUS_GAIN * target.bearing, CAUTIOUS_GAIN * target.elevation
    left, up = (max(-MAX_RATE, min(rate, MAX_RATE)) if math.isfinite(rate) else 0.0 for rate in wanted)
    return left, up


class GimbalController(Node):
    def __init__(self) -> None:
        super().__init__("gimbal_controller")
        self._heard, self._said = self.get_clock().now(), ""
        self._commands = self.create_publisher(Twist, "gimbal_rates", 1)
        self.create_subscription(Target, "target", self._steer, 1)
        self.create_timer(0.1, self._watch)

    def _steer(self, target: Target) -> None:
        self._heard = self.get_clock().now()
        self._command(*rates(target), f"{STATES[target.state]} (object {target.id})")

    def _watch(self) -> None:
        if self.get_clock().now() - self._heard > PATIENCE:
            self._command(0.0, 0.0, "No target message comes, so the gimbal is stopped")

    def _command(self, left: float, up: float, why: str) -> None:
        command = Twist()  # in the camera's body frame, where a turn about +y is downwards
        command.angular.z, command.angular.y = left, -up
        self._commands.publish(command)
        if why != self._said:
            self._said = why
            self.get_logger().info(why)


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(GimbalController())
