"""One camera's tracker that needs no detector node."""

from launch import LaunchDescription

from noougat_ros.nodes.launching import one_node

INPUTS = {
    "image": "The camera's image topic, without /compressed",
    "camera_info": "The camera's sensor_msgs/CameraInfo topic (optional)",
    "detections": "Another detector's topic; read only if proposals is outside",
}
SHORTCUTS = {
    "detector": "The detector's name, or its weights file",
    "device": "auto, cpu or cuda",
    "image_transport": "raw or compressed",
}


def generate_launch_description() -> LaunchDescription:
    return one_node("tracktor", INPUTS, SHORTCUTS)
