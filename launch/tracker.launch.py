"""One camera's tracker."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.substitutions import FindPackageShare

INPUTS = {
    "detections": "The detector's vision_msgs/Detection2DArray topic",
    "camera_info": "The camera's sensor_msgs/CameraInfo topic (optional)",
    "image": "The camera's image topic, without /compressed; read only while debug_image has a listener",
}


def generate_launch_description() -> LaunchDescription:
    defaults = PathJoinSubstitution([FindPackageShare("noougat_ros"), "config", "tracker.yaml"])
    arguments = [
        DeclareLaunchArgument("namespace", default_value="", description="Namespace of the node and its topics"),
        DeclareLaunchArgument("params_file", default_value=defaults, description="Parameter file, keyed by /**"),
        DeclareLaunchArgument("use_sim_time", default_value="false", description="Take the time from /clock"),
        DeclareLaunchArgument("log_level", default_value="info", description="debug, info, warn, error or fatal"),
        *(DeclareLaunchArgument(name, default_value=name, description=text) for name, text in INPUTS.items()),
    ]
    tracker = Node(
        package="noougat_ros",
        executable="tracker_node",
        namespace=LaunchConfiguration("namespace"),
        remappings=[(name, LaunchConfiguration(name)) for name in INPUTS],
        # Given as `parameters`, a file that does not exist would be passed over, and the node would run on defaults.
        ros_arguments=[
            *("--param", ["use_sim_time:=", LaunchConfiguration("use_sim_time")]),
            *("--params-file", LaunchConfiguration("params_file")),
            *("--log-level", LaunchConfiguration("log_level")),
        ],
        output="screen",
    )
    return LaunchDescription([*arguments, tracker])
