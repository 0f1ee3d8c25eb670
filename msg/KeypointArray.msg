# The joints of every object that was seeded with some, in one image.

std_msgs/Header header  # the image's own
uint32 image_width  # pixels
uint32 image_height  # pixels
ObjectKeypoints[] objects
