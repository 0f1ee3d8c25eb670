# world_node as Autoware's tracking and prediction, from its lidar detector and a camera's, for docs/car.md.
/**:
  ros__parameters:
    world_frame: map
    base_frame: base_link
    footprint: "[[3.8, 0.95], [3.8, -0.95], [-1.1, -0.95], [-1.1, 0.95]]"
    sensors: [lidar, front]
    lidar:
      detections_topic: /perception/object_recognition/detection/centerpoint/objects
    front:
      detections_topic: /perception/object_recognition/detection/rois0
      camera_info_topic: /sensing/camera/camera0/camera_info
      rectified: true
      optional: true  # the lidar covers its view
    forecast_rate: 10.0
    path_duration: 4.5
    path_step: 0.5
    stale_timeout: 0.35
