"""Seeds from their ROS message, and labels to theirs."""

import array

import numpy as np
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from noougat_ros import msg
from noougat_ros.core import Array
from noougat_ros.propagation.results import Labels
from noougat_ros.propagation.seeding import Seed

_MASK_BYTES = {"mono8": 1, "8UC1": 1, "mono16": 2, "16UC1": 2}


def seed_of(message: msg.Seed) -> Seed:
    """A mask that cannot be read is a ValueError."""
    box = np.array([message.box.x1, message.box.y1, message.box.x2, message.box.y2])
    points = np.array([(point.x, point.y) for point in message.keypoints])
    joints = [point.joint or str(number) for number, point in enumerate(message.keypoints)]
    marked = message.mask.width or len(message.mask.data)
    return Seed(_mask(message.mask) if marked else None, box if box.any() else None, points if joints else None, joints)


def mask_array(header: Header, labels: Labels) -> msg.MaskArray:
    message = msg.MaskArray(header=header, image_width=labels.image_size[0], image_height=labels.image_size[1])
    for identity, mask in labels.masks.items():
        place = {"left": mask.left, "top": mask.top, "width": mask.pixels.shape[1], "height": mask.pixels.shape[0]}
        data = array.array("B", (mask.pixels * np.uint8(255)).tobytes())
        message.objects.append(msg.ObjectMask(id=identity, confidence=mask.confidence, data=data, **place))
    return message


def keypoint_array(header: Header, labels: Labels) -> msg.KeypointArray:
    message = msg.KeypointArray(header=header, image_width=labels.image_size[0], image_height=labels.image_size[1])
    for identity, found in labels.keypoints.items():
        rows = zip(found.joints, found.points.tolist(), found.confidences.tolist(), strict=True)
        points = [msg.Keypoint(joint=joint, x=x, y=y, confidence=confidence) for joint, (x, y), confidence in rows]
        message.objects.append(msg.ObjectKeypoints(id=identity, keypoints=points))
    return message


def _mask(image: Image) -> Array:
    """Not through the picture decoder, which would scale a 16-bit 1 down to 0."""
    if image.encoding not in _MASK_BYTES:
        raise ValueError(f"The mask's encoding must be one of {', '.join(_MASK_BYTES)}, got {image.encoding!r}")
    depth = _MASK_BYTES[image.encoding]
    step = image.step or image.width * depth
    if step < image.width * depth or len(image.data) != image.height * step:
        raise ValueError(
            f"A {image.width}x{image.height} mask with step {step} does not fit its {len(image.data)} bytes"
        )
    rows = np.frombuffer(image.data, np.uint8).reshape(image.height, step)[:, : image.width * depth]
    return rows.reshape(image.height, image.width, depth).max(axis=2, initial=0) > 0
