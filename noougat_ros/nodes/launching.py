"""What the launch files of the tracking nodes share."""

from collections.abc import Mapping, Sequence

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.substitutions import FindPackageShare


def one_node(name: str, inputs: Mapping[str, str], shortcuts: Sequence[str] = ()) -> LaunchDescription:
    """NAME_node with config/NAME.yaml. `inputs` describe its topics; `shortcuts` are parameters that are arguments."""
    defaults = PathJoinSubstitution([FindPackageShare("noougat_ros"), "config", f"{name}.yaml"])
    arguments = [
        DeclareLaunchArgument("namespace", default_value="", description="Namespace of the node and its topics"),
        DeclareLaunchArgument("params_file", default_value=defaults, description="Parameter file, keyed by /**"),
        DeclareLaunchArgument("use_sim_time", default_value="false", description="Take the time from /clock"),
        DeclareLaunchArgument("log_level", default_value="info", description="debug, info, warn, error or fatal"),
        *(DeclareLaunchArgument(topic, default_value=topic, description=text) for topic, text in inputs.items()),
        *(DeclareLaunchArgument(key, default_value="", description="Overrides params_file") for key in shortcuts),
    ]

    def start(context: LaunchContext) -> list[Node]:
        given = {key: LaunchConfiguration(key).perform(context) for key in shortcuts}
        node = Node(
            package="noougat_ros",
            executable=f"{name}_node",
            namespace=LaunchConfiguration("namespace"),
            remappings=[(topic, LaunchConfiguration(topic)) for topic in inputs],
            # Given as `parameters`, a file that does not exist would be passed over, and defaults would be used.
            ros_arguments=[
                *("--param", ["use_sim_time:=", LaunchConfiguration("use_sim_time")]),
                *("--params-file", LaunchConfiguration("params_file")),
                *(word for key, value in given.items() if value for word in ("--param", f"{key}:={value}")),
                *("--log-level", LaunchConfiguration("log_level")),
            ],
            output="screen",
        )
        return [node]

    return LaunchDescription([*arguments, OpaqueFunction(function=start)])
