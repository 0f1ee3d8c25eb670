"""A tracker for each of several cameras. The arguments of tracker.launch.py apply to all of them."""

from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription, OpaqueFunction
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration


def tracker(namespace: str) -> Action:
    source = PythonLaunchDescriptionSource(str(Path(__file__).with_name("tracker.launch.py")))
    return GroupAction([IncludeLaunchDescription(source, launch_arguments={"namespace": namespace}.items())])


def trackers(context: LaunchContext) -> list[Action]:
    return [tracker(name) for name in LaunchConfiguration("namespaces").perform(context).replace(",", " ").split()]


def generate_launch_description() -> LaunchDescription:
    namespaces = DeclareLaunchArgument("namespaces", description="One namespace for each camera, such as front,rear")
    return LaunchDescription([namespaces, OpaqueFunction(function=trackers)])
