# One object at the capture time in its array's header.

uint64 id  # from 1; never given to a second object until the node is restarted or cleaned up

# The id that forecasts and predicted_detections gave to the same detection. It equals id unless the node's window
# parameter is above 1; then it is 0 where they had no such object, or there is no detection.
uint64 forecast_id

float64 score  # at the last sighting, on the detector's own scale
float64 existence 1.0  # from 0 to 1, how sure the tracker is that this is a real object
Box box  # pixels
Box velocity  # pixels a second
Box stddev  # pixels; one standard deviation of each edge
float64 time_to_contact  # seconds from the capture time, by the box's growth; +inf if the object is not closing
int32 detection_index  # position in the detector's message, or -1 if it has none for this object
bool coasting  # true if the object was not seen and is only remembered
string class_id  # the detector's label
