"""The fields of the detectors' messages, for bags that hold no definitions, on machines without the packages."""

_PACKAGES = {
    "vision_msgs": {
        "BoundingBox3D": "geometry_msgs/Pose center, geometry_msgs/Vector3 size",
        "Detection3D": "std_msgs/Header header, ObjectHypothesisWithPose[] results, BoundingBox3D bbox, string id",
        "Detection3DArray": "std_msgs/Header header, Detection3D[] detections",
    },
    "yolo_msgs": {
        "Point2D": "float64 x, float64 y",
        "Vector2": "float64 x, float64 y",
        "Pose2D": "Point2D position, float64 theta",
        "BoundingBox2D": "Pose2D center, Vector2 size",
        "BoundingBox3D": "geometry_msgs/Pose center, geometry_msgs/Vector3 size, string frame_id",
        "Mask": "int32 height, int32 width, Point2D[] data",
        "KeyPoint2D": "int32 id, Point2D point, float64 score",
        "KeyPoint2DArray": "KeyPoint2D[] data",
        "KeyPoint3D": "int32 id, geometry_msgs/Point point, float64 score",
        "KeyPoint3DArray": "KeyPoint3D[] data, string frame_id",
        "Detection": "int32 class_id, string class_name, float64 score, string id, BoundingBox2D bbox, "
        "BoundingBox3D bbox3d, Mask mask, KeyPoint2DArray keypoints, KeyPoint3DArray keypoints3d",
        "DetectionArray": "std_msgs/Header header, Detection[] detections",
    },
    "ultralytics_ros": {
        "YoloResult": "std_msgs/Header header, vision_msgs/Detection2DArray detections, sensor_msgs/Image[] masks",
    },
    "autoware_perception_msgs": {
        "ObjectClassification": "uint8 label, float32 probability",
        "Shape": "uint8 type, geometry_msgs/Polygon footprint, geometry_msgs/Vector3 dimensions",
        "DetectedObjectKinematics": "geometry_msgs/PoseWithCovariance pose_with_covariance, "
        "bool has_position_covariance, uint8 orientation_availability, "
        "geometry_msgs/TwistWithCovariance twist_with_covariance, bool has_twist, bool has_twist_covariance",
        "DetectedObject": "float32 existence_probability, ObjectClassification[] classification, "
        "DetectedObjectKinematics kinematics, Shape shape",
        "DetectedObjects": "std_msgs/Header header, DetectedObject[] objects",
    },
    "tier4_perception_msgs": {
        "Feature": "sensor_msgs/PointCloud2 cluster, sensor_msgs/RegionOfInterest roi",
        "DetectedObjectWithFeature": "autoware_perception_msgs/DetectedObject object, Feature feature",
        "DetectedObjectsWithFeature": "std_msgs/Header header, DetectedObjectWithFeature[] feature_objects",
    },
}

INTERFACES = {
    f"{package}/msg/{name}": fields.replace(", ", "\n") + "\n"
    for package, messages in _PACKAGES.items()
    for name, fields in messages.items()
}
"""Type name to .msg text."""
