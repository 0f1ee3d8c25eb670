# An example: a car's front camera, a 640x640 detector of COCO classes, and a planner that ticks at 20 Hz.
# The image's size comes from camera_info. tracker.yaml describes every parameter.
/**:
  ros__parameters:
    box_space: letterbox
    network_size: [640, 640]
    classes: [person, bicycle, car, motorcycle, bus, truck]
    lead: 0.05
    forecast_rate: 20.0
    forecast_horizons: [0.0, 0.2, 0.4, 0.6]
    stale_timeout: 0.35
