# An example: a car's front camera, a detector of COCO classes by name or number, and a planner that ticks at 20 Hz.
# For boxes in a network's pixels, add box_space and network_size. tracker.yaml describes every parameter.
/**:
  ros__parameters:
    class_names: [coco]
    class_groups: ["person: pedestrian", "bicycle: cyclist", "motorcycle: motorbike", "car: van", "truck: trailer"]
    # Only what cannot be in the way, or is part of a person, is left out. A label that nobody foresaw is an obstacle.
    classes: [not traffic light, not stop sign, not clock, not airplane, not kite, not tie, not handbag, not cell phone,
              not over_drivable, not under_drivable]
    lead: 0.05
    forecast_rate: 20.0
    forecast_horizons: [0.0, 0.2, 0.4, 0.6]
    stale_timeout: 0.35
