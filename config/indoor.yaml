# world_node on an indoor robot with a RealSense camera, yolo_ros and Nav2, for docs/indoor.md.
/**:
  ros__parameters:
    world_frame: odom
    base_frame: base_footprint  # on the floor
    footprint: "[[0.25, 0.22], [0.25, -0.22], [-0.25, -0.22], [-0.25, 0.22]]"  # as in Nav2's costmaps
    detections_topic: /yolo/detections
    camera_info_topic: /camera/camera/color/camera_info
    depth_topic: /camera/camera/aligned_depth_to_color/image_raw
    # What moves by itself. Walls and furniture are left to the costmap's own lidar or depth layer.
    classes: [person, dog, cat]
    forecast_rate: 10.0
    stale_timeout: 0.7
    cloud_horizon: 1.0  # seconds of each path that Nav2 treats as occupied
    cloud_range: 5.0
    cloud_spacing: 0.05  # the costmap's resolution
    cloud_height: 0.25
