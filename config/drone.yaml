# An example: a drone that follows what it sees, with a slow onboard detector and a 50 Hz gimbal controller.
# docs/drone.md explains it, and tracker.yaml describes every parameter.
/**:
  ros__parameters:
    pose_source: imu  # or tf, or odometry
    lead: 0.0  # raise it to the gimbal's own delay, if it has one
    forecast_rate: 50.0
    forecast_horizons: [0.0, 0.1, 0.3]
    stale_timeout: 0.8
    coast_time: 1.5  # trees and bridges hide things for longer
    max_age: 5.0
    image_transport: compressed
