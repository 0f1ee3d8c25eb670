"""One camera's tracker."""

from launch import LaunchDescription

from noougat_ros.nodes.launching import one_node

INPUTS = {
    "detections": "The detector's vision_msgs/Detection2DArray topic",
    "camera_info": "The camera's sensor_msgs/CameraInfo topic (optional)",
    "image": "The camera's image topic, without /compressed; read only with use_images, or for debug_image",
}


def generate_launch_description() -> LaunchDescription:
    return one_node("tracker", INPUTS, ["use_images", "image_transport"])
