"""What the launch files share. `ros2 launch` runs outside any virtual environment, so this imports only ROS."""

from collections.abc import Mapping
from pathlib import Path
from typing import NoReturn

from ament_index_python import get_package_share_directory
from launch import Action, Event, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, EmitEvent, OpaqueFunction, RegisterEventHandler
from launch.conditions import IfCondition
from launch.event_handler import EventHandler
from launch.event_handlers import OnShutdown
from launch.events.process import ProcessExited
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node


def one_node(name: str, inputs: Mapping[str, str], shortcuts: Mapping[str, str]) -> LaunchDescription:
    """NAME_node with config/NAME.yaml. `inputs` describe its topics, and `shortcuts` parameters that are arguments."""
    examples = Path(get_package_share_directory("noougat_ros"), "config")
    arguments = [
        DeclareLaunchArgument("namespace", default_value="", description="Namespace of the node and its topics"),
        DeclareLaunchArgument(
            "params_file",
            default_value=str(examples / f"{name}.yaml"),
            description="Parameter file, keyed by /**: a path, or the name of one in the package's config/",
        ),
        DeclareLaunchArgument("use_sim_time", default_value="false", description="Take the time from /clock"),
        DeclareLaunchArgument("log_level", default_value="info", description="debug, info, warn, error or fatal"),
        *(DeclareLaunchArgument(topic, default_value=topic, description=text) for topic, text in inputs.items()),
        *(
            DeclareLaunchArgument(key, default_value="", description=f"{text}. Overrides params_file")
            for key, text in shortcuts.items()
        ),
    ]

    def start(context: LaunchContext) -> list[Node]:
        given = {key: LaunchConfiguration(key).perform(context) for key in shortcuts}
        node = Node(
            package="noougat_ros",
            executable=f"{name}_node",
            namespace=LaunchConfiguration("namespace"),
            remappings=[(topic, LaunchConfiguration(topic)) for topic in inputs],
            ros_arguments=[
                *("--param", ["use_sim_time:=", LaunchConfiguration("use_sim_time")]),
                *("--params-file", str(_parameter_file(LaunchConfiguration("params_file").perform(context), examples))),
                *(word for key, value in given.items() if value for word in ("--param", f"{key}:={value}")),
                *("--log-level", LaunchConfiguration("log_level")),
            ],
            output="screen",
            on_exit=report_failure,
        )
        return [node]

    return LaunchDescription([*arguments, OpaqueFunction(function=start)])


def rviz(configuration: str) -> list[Action]:
    """The argument `rviz`, and RViz in the node's namespace with a file of config/ and the `world_frame`."""

    def start(context: LaunchContext) -> list[Node]:
        path = Path(get_package_share_directory("noougat_ros"), "config", configuration)
        frame = LaunchConfiguration("world_frame").perform(context)
        node = Node(
            package="rviz2",
            executable="rviz2",
            namespace=LaunchConfiguration("namespace"),
            arguments=["-d", str(path), *(["-f", frame] if frame else [])],
            ros_arguments=["--param", ["use_sim_time:=", LaunchConfiguration("use_sim_time")]],
        )
        return [node]

    return [
        DeclareLaunchArgument("rviz", default_value="false", description=f"Open RViz with config/{configuration}"),
        OpaqueFunction(function=start, condition=IfCondition(LaunchConfiguration("rviz"))),
    ]


def _parameter_file(name: str, examples: Path) -> Path:
    """The user's own file comes before an example of the same name."""
    own = Path(name).expanduser().absolute()
    for path in (own, examples / name):
        if path.is_file():
            return path
    shipped = ", ".join(sorted(path.name for path in examples.glob("*.yaml")))
    raise ValueError(f"params_file: {own} does not exist. Give a path, or one of the package's own: {shipped}")


class _NodeFailed(Event):
    name = "noougat_ros.NodeFailed"


def report_failure(exited: ProcessExited, context: LaunchContext) -> list[Action]:
    """A node's `on_exit`. If the node failed, the launch's status is 1 when it ends; its other nodes go on till then.

    Only an exception sets that status. It gets an event of its own, or it would cut short the other shutdown handlers.
    """

    def fail() -> NoReturn:
        raise RuntimeError(f"{exited.process_name} ended with status {exited.returncode}; its own messages say why")

    if not exited.returncode or context.is_shutdown:
        return []
    failure = _NodeFailed()
    return [
        RegisterEventHandler(
            EventHandler(matcher=lambda event: event is failure, entities=OpaqueFunction(function=lambda _: fail()))
        ),
        RegisterEventHandler(OnShutdown(on_shutdown=[EmitEvent(event=failure)], handle_once=True)),
    ]
