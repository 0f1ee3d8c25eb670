"""The installed world_node as a process of its own, and the robot that it talks to over DDS."""

import json

from autoware_perception_msgs.msg import PredictedObjects, TrackedObjects
from diagnostic_msgs.msg import DiagnosticArray
from noougat_ros.msg import ObjectArray
from rclpy.qos import DurabilityPolicy, QoSProfile
from ros_rig import Rig, executable, nanoseconds
from sensor_msgs.msg import PointCloud2
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import MarkerArray

from noougat_ros.formats.bags.robot_messages import encode_transforms

OTHER_OUTPUTS = {
    "tracked_detections_3d": Detection3DArray,
    "predicted_detections_3d": Detection3DArray,
    "autoware/tracked_objects": TrackedObjects,
    "autoware/predicted_objects": PredictedObjects,
    "obstacle_cloud": PointCloud2,
    "markers": MarkerArray,
}


class WorldRig(Rig):
    """It listens to `objects`. Unless `command` starts the node, TF is in the rig's own namespace."""

    def __init__(self, *, command=None, **parameters):
        flags = [word for name, value in parameters.items() for word in ("-p", f"{name}:={json.dumps(value)}")]
        own_tf = "-r", "/tf:=tf", "-r", "/tf_static:=tf_static"
        super().__init__(
            command=command
            or (lambda name: [executable("world_node"), "--ros-args", "-r", f"__ns:={name}", *own_tf, *flags])
        )
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._static, self._moving = self.node.create_publisher(TFMessage, "tf_static", latched), None

    def __enter__(self):
        self.ready().listen("objects", kind=ObjectArray)
        return self

    def sensor(self, topic, kind, depth=100):
        """A publisher that the node has found."""
        publisher = self.node.create_publisher(kind, topic, depth)
        self.until(publisher.get_subscription_count)
        return self.matched(publisher)

    def tell(self, publisher, data):
        publisher.publish(data)
        self.spin(0.05)
        self.settle()

    def fix(self, **mounts):
        self._moving = self._moving or self.sensor("tf", TFMessage)
        self.tell(self._static, encode_transforms(0, "base_link", mounts))

    def move(self, stamp, pose):
        self._moving.publish(encode_transforms(stamp, "odom", {"base_link": pose}))

    def answer(self, publisher, data, stamp, sensor):
        """Publish, and wait for the `objects` in which the sensor at that place in its list has reached the stamp."""
        self.clear()
        publisher.publish(data)

        def answered():
            message = self.last("objects")
            return message and nanoseconds(message.sensors[sensor].stamp) == stamp and message

        return self.until(answered)

    def part(self, sensor):
        """A sensor's newest diagnostics, or None."""
        if "/diagnostics" not in self._kinds:
            self.listen("/diagnostics", kind=DiagnosticArray)
        statuses = (status for array in reversed(self.messages("/diagnostics")) for status in array.status)
        for status in statuses:
            if f"/{status.name}" == f"{self.namespace}/world_node: {sensor}":
                return {"level": status.level, "message": status.message} | {p.key: p.value for p in status.values}
        return None
