"""Masks and keypoints for one camera. Start it in the namespace of that camera's tracker, if there is one."""

from launch import LaunchDescription

from noougat_ros.nodes.launching import one_node

INPUTS = {
    "image": "The camera's image topic, without /compressed",
    "tracks": "The tracker's noougat_ros/TrackArray topic (optional)",
    "seed": "A noougat_ros/Seed topic (optional)",
}
SHORTCUTS = {
    "backbone": "The network that gives the features",
    "device": "auto, cpu or cuda",
    "image_transport": "raw or compressed",
}


def generate_launch_description() -> LaunchDescription:
    return one_node("propagation", INPUTS, SHORTCUTS)
