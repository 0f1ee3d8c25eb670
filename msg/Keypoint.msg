# One joint. The centre of the image's top left pixel is at 0, 0.

string joint  # its name or number, as in the seed
float64 x  # pixels; NaN while the joint is not found
float64 y
float64 confidence  # how much is left of the joint's label, from 0 to 1; not read in a seed
