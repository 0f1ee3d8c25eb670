"""A planner's side of tracker_node: go only while fresh forecasts show a clear middle and nothing close to contact.

It heeds every object, whatever its existence: a needless stop costs less than a wrong "the road is clear".
"""

import rclpy
from noougat_ros.msg import ForecastArray
from rclpy.duration import Duration
from rclpy.node import Node

LEFT, RIGHT = 540.0, 740.0  # pixels
BRAKING_TIME = 2.0  # seconds


def is_harmless(state):
    """For a Track or a Prediction. The tests ask for safety and not for danger, so that a NaN fails them."""
    aside = state.box.x1 - state.stddev.x1 >= RIGHT or state.box.x2 + state.stddev.x2 <= LEFT
    return aside and state.time_to_contact > BRAKING_TIME  # inf if the object is not closing


def decide(message):
    if message.format != ForecastArray.FORMAT or message.status != ForecastArray.OK:
        return "stop: no fresh view"  # message.cause says why
    hazards = [one.track.id for one in message.forecasts if not all(map(is_harmless, [one.track, *one.predictions]))]
    return f"stop for {hazards}" if hazards else "go"


class Planner(Node):
    def __init__(self):
        super().__init__("planner")
        self.latest, self.heard, self.decision = ForecastArray(), self.get_clock().now(), ""
        self.create_subscription(ForecastArray, "forecasts", self.receive, 1)
        self.create_timer(0.05, self.plan)

    def receive(self, message):
        self.latest, self.heard = message, self.get_clock().now()

    def plan(self):
        fresh = self.get_clock().now() - self.heard < Duration(seconds=0.5)  # the tracker itself may be gone
        decision = decide(self.latest) if fresh else "stop: no fresh view"
        if decision != self.decision:
            self.decision = decision
            self.get_logger().info(decision)


if __name__ == "__main__":
    rclpy.init()
    try:
        rclpy.spin(Planner())
    except KeyboardInterrupt:
        pass
    except Exception:
        if rclpy.ok():  # after Ctrl-C, rclpy raises one of several errors
            raise
