"""The .msg texts of the box messages, for reading and writing bags where ROS is not installed."""

from pathlib import Path

DETECTIONS_TYPE = "vision_msgs/msg/Detection2DArray"
TRACKS_TYPE = "noougat_ros/msg/TrackArray"
FORECASTS_TYPE = "noougat_ros/msg/ForecastArray"

PREDICTED, FORECASTS, TRACKS, TRACKED = "predicted_detections", "forecasts", "tracks", "tracked_detections"
TOPIC_TYPES = {PREDICTED: DETECTIONS_TYPE, FORECASTS: FORECASTS_TYPE, TRACKS: TRACKS_TYPE, TRACKED: DETECTIONS_TYPE}
"""The tracker's outputs."""

_VISION_MSGS = {  # as in Humble and later
    "Point2D": "float64 x\nfloat64 y\n",
    "Pose2D": "vision_msgs/Point2D position\nfloat64 theta\n",
    "BoundingBox2D": "vision_msgs/Pose2D center\nfloat64 size_x\nfloat64 size_y\n",
    "ObjectHypothesis": "string class_id\nfloat64 score\n",
    "ObjectHypothesisWithPose": "vision_msgs/ObjectHypothesis hypothesis\ngeometry_msgs/PoseWithCovariance pose\n",
    "Detection2D": "std_msgs/Header header\nvision_msgs/ObjectHypothesisWithPose[] results\n"
    "vision_msgs/BoundingBox2D bbox\nstring id\n",
    "Detection2DArray": "std_msgs/Header header\nvision_msgs/Detection2D[] detections\n",
}


def definitions() -> dict[str, str]:
    """Type name to text, for this package's messages and the 2D ones of vision_msgs."""
    installed = Path(__file__).parent / "msg"
    folder = installed if installed.is_dir() else Path(__file__).parents[3] / "msg"  # the latter in a checkout
    own = {f"noougat_ros/msg/{path.stem}": path.read_text("utf-8") for path in sorted(folder.glob("*.msg"))}
    return {f"vision_msgs/msg/{name}": text for name, text in _VISION_MSGS.items()} | own
