"""One camera's tracker."""

from launch import LaunchDescription

from noougat_ros.nodes.launching import one_node

INPUTS = {
    "detections": "The detector's vision_msgs/Detection2DArray topic",
    "camera_info": "The camera's sensor_msgs/CameraInfo topic (optional)",
    "image": "The camera's image topic, without /compressed; read only while debug_image has a listener",
}


def generate_launch_description() -> LaunchDescription:
    return one_node("tracker", INPUTS)
