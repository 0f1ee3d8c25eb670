"""The fields of the detectors', planners' and viewers' messages, for bags on machines without the packages."""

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
        "TrackedObjectKinematics": "geometry_msgs/PoseWithCovariance pose_with_covariance, "
        "geometry_msgs/TwistWithCovariance twist_with_covariance, "
        "geometry_msgs/AccelWithCovariance acceleration_with_covariance, uint8 orientation_availability, "
        "bool is_stationary",
        "TrackedObject": "unique_identifier_msgs/UUID object_id, float32 existence_probability, "
        "ObjectClassification[] classification, TrackedObjectKinematics kinematics, Shape shape",
        "TrackedObjects": "std_msgs/Header header, TrackedObject[] objects",
        "PredictedPath": "geometry_msgs/Pose[] path, builtin_interfaces/Duration time_step, float32 confidence",
        "PredictedObjectKinematics": "geometry_msgs/PoseWithCovariance initial_pose_with_covariance, "
        "geometry_msgs/TwistWithCovariance initial_twist_with_covariance, "
        "geometry_msgs/AccelWithCovariance initial_acceleration_with_covariance, PredictedPath[] predicted_paths",
        "PredictedObject": "unique_identifier_msgs/UUID object_id, float32 existence_probability, "
        "ObjectClassification[] classification, PredictedObjectKinematics kinematics, Shape shape",
        "PredictedObjects": "std_msgs/Header header, PredictedObject[] objects",
    },
    "foxglove_msgs": {
        "Point2": "float64 x, float64 y",
        "Color": "float64 r, float64 g, float64 b, float64 a",
        "KeyValuePair": "string key, string value",
        "CircleAnnotation": "builtin_interfaces/Time timestamp, Point2 position, float64 diameter, float64 thickness, "
        "Color fill_color, Color outline_color, KeyValuePair[] metadata",
        "PointsAnnotation": "builtin_interfaces/Time timestamp, uint8 type, Point2[] points, Color outline_color, "
        "Color[] outline_colors, Color fill_color, float64 thickness, KeyValuePair[] metadata",
        "TextAnnotation": "builtin_interfaces/Time timestamp, Point2 position, string text, float64 font_size, "
        "Color text_color, Color background_color, KeyValuePair[] metadata",
        "ImageAnnotations": "builtin_interfaces/Time timestamp, CircleAnnotation[] circles, PointsAnnotation[] points, "
        "TextAnnotation[] texts, KeyValuePair[] metadata",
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
