# One object's pixels, within the smallest rectangle that holds them. It is empty while the object is not found.

uint64 id  # as in tracks, if the object rides on one
float64 confidence  # the mean of the propagated label over the object, from 0 to 1
uint32 left  # the rectangle's first column in the image
uint32 top  # and its first row
uint32 width
uint32 height
uint8[] data  # width * height values, row by row: 255 for the object, and 0 for all else
