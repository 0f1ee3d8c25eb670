"""world_node's outputs, and their types."""

OBJECTS, CLOUD, MARKERS = "objects", "obstacle_cloud", "markers"
TRACKED_3D, PREDICTED_3D = "tracked_detections_3d", "predicted_detections_3d"
AUTOWARE_TRACKED, AUTOWARE_PREDICTED = "autoware/tracked_objects", "autoware/predicted_objects"

WORLD_TOPIC_TYPES = {
    OBJECTS: "noougat_ros/msg/ObjectArray",
    TRACKED_3D: "vision_msgs/msg/Detection3DArray",
    PREDICTED_3D: "vision_msgs/msg/Detection3DArray",
    AUTOWARE_TRACKED: "autoware_perception_msgs/msg/TrackedObjects",
    AUTOWARE_PREDICTED: "autoware_perception_msgs/msg/PredictedObjects",
    CLOUD: "sensor_msgs/msg/PointCloud2",
    MARKERS: "visualization_msgs/msg/MarkerArray",
}
