# world_node on a car with one front camera, for docs/car.md. The detector gives COCO's classes, by name or number.
/**:
  ros__parameters:
    world_frame: odom
    base_frame: base_link
    # From the middle of the rear axle, on the ground. If base_link is at the axle's height, ground_height is minus that.
    footprint: "[[3.6, 0.9], [3.6, -0.9], [-0.9, -0.9], [-0.9, 0.9]]"
    ground_height: 0.0
    rectified: false  # true if the detector runs on image_rect
    class_names: [coco]
    # Only what cannot be in the way, or is part of a person, is left out. A label that nobody foresaw is an obstacle.
    classes: [not traffic light, not stop sign, not clock, not airplane, not kite, not tie, not handbag, not cell phone]
    lead: 0.05  # the planner's own delay
    forecast_rate: 20.0
    path_duration: 3.0
    path_step: 0.2
    stale_timeout: 0.35  # over three frames of a 10 Hz detector
