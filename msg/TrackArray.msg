# Every object at the moment that one frame was captured.

uint8 FORMAT=2  # the version of this layout

uint8 WAITING=0  # nothing has been tracked since the start or the last reset: an empty list is not a clear road
uint8 OK=1
uint8 STALE=2  # the detector is silent: these are the last objects known, and an empty list is not a clear road
uint8 HORIZON_CAPPED=3  # the capture time is ahead of the node's clock, or too far behind it to predict that far
uint8 BLIND=4  # detections come, but some are dropped, misplaced or mixed: an empty list is not a clear road

std_msgs/Header header  # capture time of the newest frame used (zero while WAITING), and the camera's frame
uint8 status  # act only on OK
uint8 format 2  # always FORMAT. It must stay right after status, where format 1 has a 0 or a 1
bool latency_known  # false if the detections had no stamp (their receive time stands in), or the node has no clock yet
float64 latency  # seconds from capture to publishing, on the node's clock; 0 unless latency_known
uint32 image_width  # pixels; 0 if unknown
uint32 image_height  # pixels; 0 if unknown
string cause  # why the status is not OK, in words for a person; empty while it is OK
Track[] tracks  # seen and coasting objects, whatever their existence
