"""Objects in metres, from any number of cameras and 3D detectors."""

from launch import LaunchDescription

from noougat_ros.nodes.launching import one_node, rviz

INPUTS = {
    "detections": "The detector's topic, of any type that docs/detectors.md lists. For several, set sensors",
    "camera_info": "The camera's sensor_msgs/CameraInfo topic",
    "depth": "The topic of depth images that are registered to the camera (optional)",
}
SHORTCUTS = {
    "world_frame": "The frame of the objects: one that is fixed to the world, such as odom or map",
    "base_frame": "The robot's frame, such as base_link",
    "sensors": "Names for several sensors, such as [front,lidar], whose topics are NAME/detections and so on",
    "rectified": "true if the detector runs on the rectified image",
    "box_space": "What the detector's boxes are measured in, such as image, letterbox or crop",
    "network_size": "The width and height of the detector's input, such as [640,640]",
    "class_names": "Names for numbered classes, such as [coco] or [voc]",
    "classes": "The classes to track, such as [person,car]",
}


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*one_node("world", INPUTS, SHORTCUTS).entities, *rviz("world.rviz")])
