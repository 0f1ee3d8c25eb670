# One object at the time, and along the axes of the frame, in its array's header.

uint64 id  # from 1; never given to a second object until the node is restarted or cleaned up
float64 score  # at the last sighting, on the detector's own scale
float64 existence  # from 0 to 1, how sure the tracker is that this is a real object
float64 stationary  # from 0 to 1, how sure it is that the object stands still
geometry_msgs/Point position  # of the centre, in metres
geometry_msgs/Vector3 velocity  # metres a second
geometry_msgs/Vector3 size  # length, width and height in metres
float64 heading  # radians from the frame's x axis to the object's front, anticlockwise
float64 yaw_rate  # radians a second
float64[36] covariance  # of position, then velocity; row by row

# Seconds from the first of the array's stamps until the object's outline, on its path, touches the robot's footprint,
# on robot_path. It is +inf if they do not touch by the last of the stamps, and 0 if they do already or if robot_path is
# empty.
float64 time_to_collision

bool coasting  # true if no sensor sees the object now, so it is only remembered
string class_id  # the detectors' label
PathPoint[] path  # one for each of the array's stamps
