"""ROS 2 box messages as CDR bytes, for the node and for bags alike.

Building rclpy objects for a frame of boxes costs more than tracking them, so these are read and written directly.
Times are integer nanoseconds, as on the wire.

- `detections`: vision_msgs/Detection2DArray, whose bytes are the same from Galactic on.
- `tracks`: noougat_ros/TrackArray and ForecastArray.
- `motion`: transforms, IMU samples and odometry, which come at up to a thousand a second.
- `migration`: the rows of their earlier formats.
- `definitions`: the .msg texts.
"""
