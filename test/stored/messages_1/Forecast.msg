# One object's future.

Track track  # the object at capture time
Prediction[] predictions  # one for each of the array's stamps, in the same order
