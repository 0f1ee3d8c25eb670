# Where to point the camera to see the object that is followed. Angles are radians.

uint8 NONE=0  # nothing is followed
uint8 TRACKED=1  # the newest frame shows the object, and the tracker's status is OK
uint8 COASTING=2  # the object is hidden or out of view, or the tracker cannot see: this is a prediction
uint8 LOST=3  # the object was not seen again in time. The numbers are NaN, as they are for NONE

std_msgs/Header header  # the time predicted for, and the camera's optical frame
uint8 state
uint8 status  # the tracker's, as in ForecastArray
bool stabilized  # the camera's motion is known. If false, the rates include the camera's own turning: do not feed them forward
bool in_view  # the object's centre is predicted inside the image
uint64 id  # as in forecasts; 0 for NONE
builtin_interfaces/Time last_seen  # capture time of the newest frame that showed the object

# From the optical axis, as the camera points at the header's stamp, to the centre of the object.
float64 bearing  # positive to the left
float64 elevation  # positive upwards

# How fast these would change if the camera stopped turning, a second: what a controller feeds forward.
float64 bearing_rate
float64 elevation_rate

float64 bearing_stddev  # one standard deviation
float64 elevation_stddev

Box box  # pixels, at the header's stamp. It may lie outside the image, and is NaN behind the camera
string class_id
string cause  # why the state is not TRACKED, or `stabilized` is false, in words for a person
