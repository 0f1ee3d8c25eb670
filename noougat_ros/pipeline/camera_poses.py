"""The camera's pose over time, from TF, an IMU or odometry. Nothing here waits: what is missing is explained.

An IMU or odometry moves a *carrier* frame, and TF says where the camera sits on it, which may change as on a gimbal.
"""

from collections.abc import Callable, Iterable

from noougat_ros.core import SECOND, Array
from noougat_ros.core.poses import PoseHistory
from noougat_ros.core.rigid import ORIGIN, Rigid, as_matrix, compose, from_values, turn_between
from noougat_ros.core.transforms import TransformError
from noougat_ros.formats.messages.motion import decode_imu, decode_odometry
from noougat_ros.pipeline.gyro import MAX_GAP, Gyro, RestDetector
from noougat_ros.pipeline.health import Health
from noougat_ros.pipeline.settings import PoseSettings
from noougat_ros.pipeline.transform_feed import TransformFeed
from noougat_ros.tracking.tracks import Tracks

LATE = 0.25
"""Seconds by which poses may trail a time before they count as missing."""

_LONGEST_GAP = 0.6  # seconds between two poses that are still interpolated
_SPACING = 1_900_000  # of a faster source every sample is integrated, but not every pose is passed on
_RESTART = SECOND
_BACKLOG = 1000  # poses that are passed on at once, such as when camera_info comes late
_BEGINNING = -(2**62)
_SOURCES = {"tf": "transform", "imu": "IMU message", "odometry": "odometry message"}


class CameraPoses:
    """Give it messages with `receive`. It calls `move` with each new pose of the optical frame, in seconds and 4x4.

    Attributes:
        history: Those poses.
        frame: The camera's optical frame in TF, once it is known.
        source: The `pose_source`.
        received: The number of messages from the source.
        hint: What to do if none comes.
        gyro: Where the source is an IMU.
    """

    def __init__(self, settings: PoseSettings, health: Health, move: Callable[[float, Array], object]) -> None:
        self._health, self._move = health, move
        self._offset, self.source = round(settings.pose_offset * SECOND), settings.pose_source
        self.history, self.frame, self.received = PoseHistory(_LONGEST_GAP), "", 0
        self.hint = "Check its topic"
        self.gyro, self._rest = Gyro(settings.gyro_bias), RestDetector()
        self._feed, self._carried = TransformFeed(), PoseHistory(_LONGEST_GAP)
        self._carrier = settings.fixed_frame if self.source == "tf" else ""
        self._waiting: list[int] = []  # stamps of the carrier's poses that have not been passed on
        self._newest = self._newest_carried = self._passed = _BEGINNING  # received, kept, and passed on
        self._mount: Rigid | None = None  # if it is static
        self._obstacle, self._jumps, self._restarts = "", 0, 0

    def receive(self, messages: Iterable[tuple[str, bytes]]) -> None:
        """Take in the bytes of messages, each with its kind: tf, tf_static, imu or odometry."""
        fresh = False
        for kind, data in messages:
            fresh = True
            self.received += kind == self.source
            try:
                if kind == "imu":
                    self._add_imu(data)
                elif kind == "odometry":
                    self._add_odometry(data)
                else:
                    self._add_transforms(data, kind == "tf_static")
            except ValueError as error:
                self._health.note("refused_poses", f"A message on {kind} was refused: {error}")
        if fresh:
            self._pass_on()

    def set_frame(self, frame: str) -> None:
        if frame != self.frame:
            self.frame, self._mount = frame, None
            self._pass_on()

    def why_not(self, stamp: float, slack: float = 0.0) -> str:
        """Why there is no pose for this time, nor within `slack` before it. It is empty if there is one."""
        history, source = self.history, _SOURCES[self.source]
        if history.newest < stamp <= history.newest + slack or history.rigid_at(stamp):
            return ""
        if not self.frame:
            return "the camera's frame has no name. Fill in the frame_id of camera_info, or set camera_frame"
        if not self.received and not history:
            return f"no {source} has come. {self.hint}"
        if self._obstacle or not history:
            return self._obstacle or f"no {source} could be used"
        if history.oldest <= stamp <= history.newest:
            return f"the {source}s have a gap there"
        if 0 < (behind := stamp - history.newest) <= LATE:
            return f"the newest {source} is {1e3 * behind:.0f} ms older. It comes late, or pose_offset is wrong"
        seen = f"end {behind:.2f} s before it" if behind > 0 else f"start {history.oldest - stamp:.2f} s after it"
        return f"the {source}s {seen}. Check that they keep coming, on the camera's clock, or set pose_offset"

    def review(self, stamp: int, cause: str, tracks: Tracks | None, following: bool) -> None:
        """Count a frame that for some `cause` has no pose, and learn the gyro's bias from a scene that stands still."""
        if cause:
            late = 0 < stamp / SECOND - self.history.newest <= LATE
            self._health.note("late_poses" if late else "missing_poses", f"A frame has no camera pose: {cause}")
        elif self.source == "imu" and self._mount and tracks and (since := self._rest.review(tracks)) is not None:
            then, now = self._carried.rigid_at(since), self._carried.rigid_at(tracks.stamp)
            if then and now and not following:  # a gimbal holds what it follows still by turning
                self.gyro.learn(turn_between(then[1], now[1]), tracks.stamp - since)

    def _add_transforms(self, data: bytes, static: bool) -> None:
        self._feed.connect(self._carrier, self.frame)
        for fault in self._feed.receive(data, static):
            self._health.note("refused_poses", fault)
        self._mount = None  # to be looked up again
        if self._feed.restarts > self._restarts:
            self._restarts = self._feed.restarts
            self._restart()

    def _add_imu(self, data: bytes) -> None:
        sample = decode_imu(data)
        if self._is_new(stamp := sample.stamp + self._offset, sample.frame_id):
            if self._newest != _BEGINNING and (gap := (stamp - self._newest) / SECOND) > MAX_GAP:
                self._health.note("pose_gaps", f"The IMU was silent for {gap:.2f} s, so a turn may have been missed")
            self._carry(stamp, (ORIGIN, self.gyro.add(stamp / SECOND, sample)))

    def _add_odometry(self, data: bytes) -> None:
        stamp, _, child, values = decode_odometry(data)
        pose = from_values(values)
        if self._is_new(stamp := stamp + self._offset, child):
            self._carry(stamp, pose)

    def _is_new(self, stamp: int, carrier: str) -> bool:
        if not carrier:
            raise ValueError(f"its {'frame_id' if self.source == 'imu' else 'child_frame_id'} is empty")
        if carrier != self._carrier:
            if self._carrier and abs(stamp - self._newest) <= _RESTART:
                raise ValueError(f"it is about {carrier!r}, and the others about {self._carrier!r}. Use one source")
            self._carrier, self._mount = carrier, None
        if stamp < self._newest - _RESTART:
            self._restart()
        if stamp <= self._newest:
            self._health.note("unordered_poses", f"An {_SOURCES[self.source]} was no newer than the one before")
        return stamp > self._newest

    def _carry(self, stamp: int, pose: Rigid) -> None:
        if stamp >= self._newest_carried + _SPACING:
            self._carried.add_rigid(stamp / SECOND, pose)
            self._waiting.append(stamp)
            self._newest_carried = stamp
        self._newest = stamp

    def _restart(self) -> None:
        self._health.note("pose_restarts", "The poses' stamps stepped back by over a second, so they start afresh")
        self._newest = self._newest_carried = self._passed = _BEGINNING
        self._waiting.clear()
        self._carried.clear()
        self.gyro.restart()

    def _pass_on(self) -> None:
        try:
            for stamp, pose in self._new_poses() if self.frame and self._carrier else ():
                self._passed = stamp
                if pose:
                    self.history.add_rigid(stamp / SECOND, pose)
                    self._move(stamp / SECOND, as_matrix(pose))
        except TransformError as error:
            self._obstacle = str(error)
        if self._waiting and self._waiting[0] < self._newest - 2 * _RESTART:  # TF is missing, or has stopped
            self._waiting = [stamp for stamp in self._waiting if stamp > self._newest - _RESTART]
        if self.history.jumps > self._jumps:
            text = "The camera's pose jumped. The jump is taken out; prefer a frame that does not jump, such as odom"
            self._health.note("pose_jumps", text, self.history.jumps - self._jumps)
        self._jumps = self.history.jumps

    def _new_poses(self) -> Iterable[tuple[int, Rigid | None]]:
        """None where a part of the pose is unknown. Raises TransformError if TF does not connect the two frames."""
        buffer, ends, self._obstacle = self._feed.buffer, (self._carrier, self.frame), ""
        if self.source == "tf":
            stamps = buffer.stamps(*ends, self._passed - self._offset)[-_BACKLOG:]
            if not stamps and buffer.latest(*ends) is None:
                self._obstacle = (
                    f"TF fixes {self.frame!r} to {self._carrier!r}. Set fixed_frame to one that it moves in"
                )
            return ((stamp + self._offset, self._looked_up(stamp)) for stamp in stamps)
        if self._mount or (end := buffer.latest(*ends)) is None:
            mount = self._mount = self._mount or buffer.rigid(*ends, 0)
            stamps, self._waiting = self._waiting[-_BACKLOG:], []
            return ((stamp, self._on_carrier(stamp, mount)) for stamp in stamps)
        if (behind := (self._newest - end) / SECOND) > LATE:
            self._obstacle = f"TF from {self.frame!r} to {self._carrier!r} is {behind:.2f} s behind"
        end = min(end, self._newest_carried)
        both = {*self._waiting, *buffer.stamps(*ends, max(self._passed, end - _RESTART))}
        stamps = sorted(stamp for stamp in both if self._passed < stamp <= end)
        self._waiting = [stamp for stamp in self._waiting if stamp > end]
        return ((stamp, self._on_carrier(stamp, self._looked_up(stamp))) for stamp in stamps)

    def _looked_up(self, stamp: int) -> Rigid | None:
        try:
            return self._feed.buffer.rigid(self._carrier, self.frame, stamp)
        except TransformError:  # the tree was joined otherwise at that time
            return None

    def _on_carrier(self, stamp: int, mount: Rigid | None) -> Rigid | None:
        carrier = self._carried.rigid_at(stamp / SECOND)
        return compose(carrier, mount) if carrier and mount else None
