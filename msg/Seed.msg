# One object, marked in one image. Give at most one of mask, box and discover, with or without keypoints.
# With none of the four, the box of the track named by id is the seed.

std_msgs/Header header  # that of the marked image, which must be a recent one; a zero stamp means the newest
uint64 id  # the object's track; 0 to take the track that lies under the seed, or else a new id

sensor_msgs/Image mask  # mono8 or mono16, of the image's size; every pixel but the zeros is the object
Box box  # pixels; all zeros for none
bool discover  # take the image's most salient object; it needs a transformer backbone
Keypoint[] keypoints
