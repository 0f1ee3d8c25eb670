"""What a pipeline knows of its camera: the image's size, the frame, the calibration and the poses."""

from typing import Any

from noougat_ros.formats.bags.types import image_size_of
from noougat_ros.pipeline.calibration import Calibration
from noougat_ros.pipeline.camera_poses import CameraPoses
from noougat_ros.pipeline.health import Health
from noougat_ros.pipeline.settings import PipelineSettings
from noougat_ros.tracker import Tracker
from noougat_ros.tracking.settings import TrackerSettings


class CameraFeed:
    """Passes the calibration and the poses on to a tracker.

    Attributes:
        motion: The camera's poses, if there is a `pose_source`. Give it that source's messages.
        own_frame: The frame that the camera names.
    """

    def __init__(self, settings: PipelineSettings, tracker: Tracker, health: Health) -> None:
        self.settings, self._tracker, self._health = settings, tracker, health
        self._own_size, self.own_frame = (0, 0), ""
        self._calibration = Calibration(settings.poses.rectified)
        self.motion = None if settings.poses.pose_source == "off" else CameraPoses(settings.poses, health, tracker.move)

    @property
    def image_size(self) -> tuple[int, int]:
        return self.settings.tracker.image_size if all(self.settings.tracker.image_size) else self._own_size

    @property
    def frame(self) -> str:
        return self.settings.poses.camera_frame or self.own_frame

    def describe(self, image_size: tuple[int, int], frame_id: str | None = None) -> None:
        """What the camera says of itself. The image_size setting, and the detector's own frame_id, come first."""
        self.own_frame = self.own_frame if frame_id is None else frame_id
        if image_size != self._own_size:
            try:
                self._own_size = TrackerSettings(image_size=image_size).image_size
            except ValueError as error:
                self._health.note("refused_camera_infos", f"A camera_info was refused: {error}")

    def calibrate(self, info: Any) -> None:
        """Take in a whole sensor_msgs/CameraInfo. Without poses or a target, a camera need not be calibrated."""
        self.describe(image_size_of(info), info.header.frame_id)
        if self._calibration.read(info, self.image_size):
            if self._calibration.camera and not self._calibration.fault:
                self._tracker.set_camera(self._calibration.camera)
            elif self.motion:
                self._health.note("refused_calibrations", f"A {self._calibration.fault}")
        if self.motion and self._calibration.camera:
            self.motion.set_frame(self.frame)

    def why_no_pose(self, stamp: float, slack: float = 0.0) -> str:
        """Why the camera's pose is unknown at a time in seconds. It is empty if it is known."""
        if not self._calibration.camera:
            return self._calibration.fault
        return self.motion.why_not(stamp, slack) if self.motion else "pose_source is off"
