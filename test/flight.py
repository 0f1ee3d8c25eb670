"""A camera on a turning robot, and the messages that tell of it."""

from functools import partial

import numpy as np
from scipy.spatial.transform import Rotation

from noougat_ros.core import SECOND
from noougat_ros.core.camera import FORWARD, Camera
from noougat_ros.formats.bags.types import CAMERA_INFO_TYPE, typestore
from noougat_ros.formats.bags.writer import encode_camera_info
from noougat_ros.formats.messages.definitions import DETECTIONS_TYPE
from noougat_ros.formats.messages.detections import encode_detections
from noougat_ros.formats.messages.motion import IMU_TYPE, ODOMETRY_TYPE, TF_TYPE

START = 100 * SECOND
OPTICAL = "camera_optical"
CAMERA = Camera([[1000, 0, 960], [0, 1000, 540], [0, 0, 1]], (1920, 1080))
CAMERA_INFO = encode_camera_info(START, OPTICAL, CAMERA.size, CAMERA.matrix)
TYPES = {"tf": TF_TYPE, "tf_static": TF_TYPE, "imu": IMU_TYPE, "odometry": ODOMETRY_TYPE}
TYPES |= {"camera_info": CAMERA_INFO_TYPE, "detections": DETECTIONS_TYPE}
UPSIDE_DOWN = (1.0, 0.0, 0.0, 0.0)
UNKNOWN = np.r_[-1.0, np.zeros(8)]


def _make(kind, *fields):
    return typestore().types[kind.replace("/", "/msg/")](*fields)


def _bytes(kind, *fields):
    return bytes(typestore().serialize_cdr(typestore().types[kind](*fields), kind))


def _header(stamp, frame_id):
    return _make("std_msgs/Header", _make("builtin_interfaces/Time", *divmod(stamp, SECOND)), frame_id)


_vector, _quaternion = partial(_make, "geometry_msgs/Vector3"), partial(_make, "geometry_msgs/Quaternion")


def yawed(angle):
    return 0.0, 0.0, np.sin(angle / 2), np.cos(angle / 2)


def tf(stamp, *links):
    """Each link is a parent, a child, a quaternion and optionally a translation."""

    def stamped(parent, child, turn, place=(0, 0, 0)):
        transform = _make("geometry_msgs/Transform", _vector(*place), _quaternion(*turn))
        return _make("geometry_msgs/TransformStamped", _header(stamp, parent), child, transform)

    return _bytes(TF_TYPE, [stamped(*link) for link in links])


def imu(stamp, rate, orientation=None, frame_id="imu"):
    known = np.zeros(9)
    turn = _quaternion(*orientation or (0, 0, 0, 0)), known if orientation else UNKNOWN
    rates = _vector(*rate or (0, 0, 0)), known if rate else UNKNOWN
    return _bytes(IMU_TYPE, _header(stamp, frame_id), *turn, *rates, _vector(0, 0, 9.8), known)


def odometry(stamp, turn, place=(0, 0, 0), child="base_link"):
    pose = _make("geometry_msgs/Pose", _make("geometry_msgs/Point", *place), _quaternion(*turn))
    twist = _make("geometry_msgs/Twist", _vector(0, 0, 0), _vector(0, 0, 0))
    pose = _make("geometry_msgs/PoseWithCovariance", pose, np.zeros(36))
    twist = _make("geometry_msgs/TwistWithCovariance", twist, np.zeros(36))
    return _bytes(ODOMETRY_TYPE, _header(stamp, "odom"), child, pose, twist)


LENS = tuple(Rotation.from_matrix(FORWARD[:3, :3]).as_quat())
MOUNTS = tf(0, ("base_link", OPTICAL, LENS), ("base_link", "imu", UPSIDE_DOWN))


def motion(source, stamp, yaw, rate):
    """What this source says of a robot that yaws."""
    if source == "imu":
        return imu(stamp, (0, 0, -rate))
    return odometry(stamp, yawed(yaw)) if source == "odometry" else tf(stamp, ("odom", "base_link", yawed(yaw)))


def boxes_at(bearings, yaw, elevations=0.0):
    """Far objects, as the camera sees them when the robot has this yaw."""
    off = np.asarray(bearings, float) - yaw
    centres = np.c_[960 - 1000 * np.tan(off), 540 - 1000 * np.tan(elevations) / np.cos(off)]
    return np.c_[centres - (30, 20), centres + (30, 20)]  # noqa: RUF005


def detections(stamp, boxes):
    return encode_detections(stamp, OPTICAL, boxes, [0.9] * len(boxes), ["car"] * len(boxes))


def shaking(seconds):
    """A yaw that moves boxes by over their width in a frame, and its rate."""
    return 0.2 * np.sin(9 * seconds), 1.8 * np.cos(9 * seconds)


def flight(source, seconds=2.0, bearings=(0.1, 0.0, -0.1), turning=shaking, offset=0):
    """The receive time, topic and bytes of each message: poses at 200 Hz, and boxes at 25 Hz that are 0.1 s late."""
    yield START, "camera_info", CAMERA_INFO
    yield START, "tf_static", MOUNTS
    for step in range(round(200 * seconds)):
        now = START + step * SECOND // 200
        yield now, source, motion(source, now + offset, *turning(step / 200))
        if step >= 20 and step % 8 == 4:
            yield now, "detections", detections(now - SECOND // 10, boxes_at(bearings, turning(step / 200 - 0.1)[0]))
