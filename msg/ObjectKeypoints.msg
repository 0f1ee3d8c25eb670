# One object's joints.

uint64 id  # as in tracks, if the object rides on one
Keypoint[] keypoints  # all of the seed's, in its order
