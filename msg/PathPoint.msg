# Where an object will be at one time, along the axes of the frame in its array's header.

geometry_msgs/Point position  # of the centre, in metres
geometry_msgs/Vector3 velocity  # metres a second
float64 heading  # radians
float64[4] covariance  # of the position's x and y: xx, xy, yx, yy
