"""A planner's side of tracker_node: go only while fresh forecasts keep the middle of the image clear."""

import contextlib

import rclpy
from noougat_ros.msg import ForecastArray
from rclpy.duration import Duration
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node

LEFT, RIGHT = 540.0, 740.0  # pixels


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
        in_the_way = [
            forecast.track.id
            for forecast in self.latest.forecasts
            if any(p.box.x1 - p.stddev.x1 < RIGHT and p.box.x2 + p.stddev.x2 > LEFT for p in forecast.predictions)
        ]
        if not fresh or self.latest.status != ForecastArray.OK:
            decision = "stop: no fresh view"
        else:
            decision = f"stop for {in_the_way}" if in_the_way else "go"
        if decision != self.decision:
            self.decision = decision
            self.get_logger().info(decision)


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Planner())
