"""One camera's tracker."""

from launch import LaunchDescription

from noougat_ros.nodes.launching import one_node

INPUTS = {
    "detections": "The detector's topic, of any type that docs/detectors.md lists",
    "camera_info": "The camera's sensor_msgs/CameraInfo topic (optional)",
    "image": "The camera's image topic, without /compressed; read only with use_images, or for debug_image",
    "imu": "The sensor_msgs/Imu topic; read only with pose_source imu",
    "odometry": "The nav_msgs/Odometry topic; read only with pose_source odometry",
}
SHORTCUTS = {
    "box_space": "What the detector's boxes are measured in, such as image, letterbox or crop",
    "network_size": "The width and height of the detector's input, such as [640,640]",
    "class_names": "Names for numbered classes, such as [coco] or [voc]",
    "classes": "The classes to track, such as [person,car]",
    "use_images": "true to track with the help of the camera's images",
    "pose_source": "What tells how the camera turns: tf, imu or odometry",
    "image_transport": "raw or compressed",
}


def generate_launch_description() -> LaunchDescription:
    return one_node("tracker", INPUTS, SHORTCUTS)
