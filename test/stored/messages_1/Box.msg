# One value for each edge of an upright box. The origin is the image's top left corner.
# The unit is pixels, or pixels a second in a field named velocity.

float64 x1  # left edge
float64 y1  # top edge
float64 x2  # right edge
float64 y2  # bottom edge
