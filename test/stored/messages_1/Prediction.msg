# One object at one predicted time.

Box box  # pixels
Box velocity  # pixels a second
Box stddev  # pixels; one standard deviation of each edge
