# One object at one predicted time.

Box box  # pixels
Box velocity  # pixels a second
Box stddev  # pixels; one standard deviation of each edge
float64 time_to_contact  # seconds from this prediction's stamp, never under 0; +inf if the object is not closing
