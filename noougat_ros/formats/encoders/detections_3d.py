"""vision_msgs/Detection3DArray."""

from typing import Any

from noougat_ros.formats.encoders.columns import labels_of, pose_covariances, upright_poses
from noougat_ros.formats.encoders.writer import Rows, header_fields


def detection_3d_fields(stamp: int, frame_id: str, objects: Any) -> dict[str, Any]:
    """Each object has one hypothesis. Its score is the existence, since vision_msgs asks for one from 0 to 1."""
    header, poses = header_fields(stamp, frame_id), upright_poses(objects.positions, objects.headings)
    detections = header | {
        "results": 1,
        "results.hypothesis.class_id": labels_of(objects),
        "results.hypothesis.score": objects.existence[:, None],
        "results.pose.pose": poses[:, None],
        "results.pose.covariance": pose_covariances(objects)[:, None],
        "bbox.center": poses,
        "bbox.size": objects.sizes,
        "id": list(map(str, objects.ids.tolist())),
    }
    return header | {"detections": Rows(len(objects), detections)}
