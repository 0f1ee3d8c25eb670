"""Play a bag into the live tracker under simulated time, record the outputs, and end."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription, RegisterEventHandler, Shutdown
from launch.event_handlers import OnProcessExit
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from noougat_ros.nodes.launching import report_failure
from noougat_ros.nodes.settings import ReplaySettings

INPUTS = ("detections", "camera_info", "image")


def generate_launch_description() -> LaunchDescription:
    specs = ReplaySettings.specs()
    arguments = [
        DeclareLaunchArgument(
            name, default_value=None if name in ("bag", "output") else str(spec.default), description=spec.description
        )
        for name, spec in specs.items()
    ]
    namespace = DeclareLaunchArgument("namespace", default_value="replay", description="Keeps it apart from a robot")
    tracker = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(Path(__file__).with_name("tracker.launch.py"))),
        launch_arguments=[("use_sim_time", "true"), *zip(INPUTS, INPUTS, strict=True)],
    )
    values = {name: ParameterValue(LaunchConfiguration(name), value_type=type(s.default)) for name, s in specs.items()}
    player = Node(
        package="noougat_ros",
        executable="replay_node",
        namespace=LaunchConfiguration("namespace"),
        parameters=[values],
        output="screen",
        on_exit=report_failure,
    )
    end_together = RegisterEventHandler(OnProcessExit(on_exit=[Shutdown()]))
    return LaunchDescription([*arguments, namespace, end_together, player, GroupAction([tracker])])
