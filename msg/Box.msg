# One value for each edge of an upright box. The origin is the image's top left corner.
# The unit is pixels, or pixels a second in a field named velocity.
# For a detector of 3D boxes it is metres: the box is a footprint in x and y of the message's frame.

float64 x1  # left edge
float64 y1  # top edge
float64 x2  # right edge
float64 y2  # bottom edge
