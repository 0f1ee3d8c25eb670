# An example: a car's front camera, a detector of COCO classes by name or number, and a planner that ticks at 20 Hz.
# For boxes in a network's pixels, add box_space and network_size. tracker.yaml describes every parameter.
/**:
  ros__parameters:
    class_names: [coco]
    class_groups: ["person: pedestrian", "bicycle: cyclist", "motorcycle: motorbike", "car: van", "truck: trailer"]
    classes: [person, bicycle, car, motorcycle, bus, truck]
    lead: 0.05
    forecast_rate: 20.0
    forecast_horizons: [0.0, 0.2, 0.4, 0.6]
    stale_timeout: 0.35
