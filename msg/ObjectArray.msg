# Every object around the robot, in metres, in a frame that is fixed to the world, and where each is going.

uint8 FORMAT=1  # the version of this layout

uint8 WAITING=0  # nothing has been tracked since the start or the last reset: an empty list is not a clear road
uint8 OK=1
uint8 STALE=2  # every sensor is silent: these are the last objects known, and an empty list is not a clear road
uint8 HORIZON_CAPPED=3  # a capture time is ahead of the node's clock, or too far behind it
uint8 BLIND=4  # a sensor is silent or cannot be used: what it watches is not known to be clear

std_msgs/Header header  # the newest capture time used (zero if there is none), and the world frame
uint8 status  # act only on OK, which it is only while every sensor that is not optional is OK
uint8 format 1  # always FORMAT
bool latency_known  # false if the detections had no stamp (their receive time stands in), or the node has no clock yet
float64 latency  # seconds from header.stamp to publishing, on the node's clock; 0 unless latency_known
string cause  # why the status is not OK, in words for a person; empty while it is OK
SensorStatus[] sensors

# The times of every path's points. The first is the node's clock at publishing plus its lead, and the others follow at
# its path_step. Each is the time really used, which lies between header.stamp and five seconds after it.
builtin_interfaces/Time[] stamps

# The base frame at each of stamps, if the robot keeps its speed and rate of turn. Empty while its pose is unknown.
geometry_msgs/Pose[] robot_path
geometry_msgs/Vector3 robot_velocity  # metres a second along the world frame's axes, at the first of stamps

WorldObject[] objects  # seen and coasting objects, whatever their existence
