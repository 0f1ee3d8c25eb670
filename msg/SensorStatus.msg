# Whether one sensor's part of the world is being watched.

string name
uint8 status  # one of ObjectArray's constants
bool is_optional  # true if the array's status does not depend on this sensor
builtin_interfaces/Time stamp  # the capture time of its newest message that was tracked; zero if there is none

# Its part of the world, seen from above: the middle and the width of a sector, in radians, anticlockwise from the base
# frame's x axis. The width is 2 pi for a 3D detector, and for a camera whose calibration or mount is not known yet.
float64 view_direction
float64 view_width

string cause  # why the status is not OK, in words for a person; empty while it is OK
