# The outline of every object that was seeded with a mask or a box, in one image. No two share a pixel.

std_msgs/Header header  # the image's own
uint32 image_width  # pixels
uint32 image_height  # pixels
ObjectMask[] objects
