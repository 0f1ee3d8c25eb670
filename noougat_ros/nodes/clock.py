"""The node's clock, read quickly."""

import time

from rcl_interfaces.msg import SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter


class NodeTime:
    """Unless use_sim_time is set, ROS time is the system's, which takes far less to read than rclpy's clock."""

    def __init__(self, node: Node) -> None:
        self._clock = node.get_clock()
        self.simulated: bool = self._clock.ros_time_is_active
        node.add_on_set_parameters_callback(self._follow)

    def now(self) -> int:
        """Nanoseconds; 0 under simulated time until /clock comes."""
        return self._clock.now().nanoseconds if self.simulated else time.time_ns()

    def _follow(self, changes: list[Parameter]) -> SetParametersResult:
        for change in changes:
            if change.name == "use_sim_time":
                self.simulated = change.value is True
        return SetParametersResult(successful=True)
