"""The records that the world's kernels share. Units are metres, seconds and radians, in the tracker's fixed frame."""

import numpy as np

from .settings import MAX_SENSORS

STATE = 12
X, Y, Z, VX, VY, VZ, YAW, YAW_RATE, ACCELERATION, LENGTH, WIDTH, HEIGHT = range(STATE)
"""An object's state. Its yaw may point either way along its length, and the acceleration is along the yaw."""

MODES = 3
STATIONARY, CRUISING, MANOEUVRING = range(MODES)

MODALITIES = 2
CAMERA, SOLID = range(MODALITIES)
"""Whether a sensor gives boxes in an image or in 3D."""

LEFT, RIGHT, TOP, BOTTOM = range(4)

CHANNELS = 7
"""The kinds of number that one detection measures. Each has a noise of its own, which a sensor learns."""
CENTRE_X, BOX_WIDTH, CENTRE_Y, BOX_HEIGHT, DEPTH = range(5)
SOLID_YAW = 6
"""A camera's channels. A 3D detector's are the seven numbers of its box."""

SECTORS = 36
PRECEDENTS = 128
CORRECTIONS = 18

GAUSSIAN = np.dtype([("mean", "f8", STATE), ("covariance", "f8", (STATE, STATE))])

CLASS = np.dtype(
    [
        ("family", "i8"),  # classes of one family may be one object; 0 if the class is unknown
        ("size", "f8", 3),  # the usual length, width and height, as learned so far
        ("first_size", "f8", 3),
        ("spread", "f8", 3),  # of single objects' sizes around it, as a share
        ("size_doubt", "f8"),  # of the usual size itself, as a share
        ("size_evidence", "f8"),  # in objects
        ("wheeled", "i8"),  # whether it only moves along its length
        ("grounded", "i8"),
        ("roundness", "f8"),  # of its outline: 0 for a cuboid, 1 for an upright cylinder
        ("speed", "f8"),  # of a moving one
        ("agility", "f8"),  # the variance that its velocity gains in a second
    ]
)

HISTORY = np.dtype(
    [
        ("hits", "f8"),
        ("seen", "f8"),  # the stamp of the last
        ("chances", "f8"),  # recent messages that had the object in view, and those that showed it
        ("shown", "f8"),
        ("level", "f8"),  # of the last score
        ("recent_level", "f8"),
        ("mean_level", "f8"),
        ("best_level", "f8"),
        ("probability", "f8"),
        ("mean_probability", "f8"),
        ("floor", "f8"),  # the sensor's lowest score, as a probability
        ("belief", "f8"),
        ("mean_belief", "f8"),
        ("misfit", "f8"),
    ]
)
"""What the sensors of one modality have shown of a track."""

TRACK = np.dtype(
    [
        ("stamp", "f8"),  # of the estimates, and of the newest detection
        ("id", "i8"),  # 0 while tentative
        ("serial", "i8"),
        ("label", "i8"),  # a row of the class table
        ("label_lead", "f8"),  # in votes over all other classes
        ("born", "f8"),
        ("frames", "f8"),  # distinct stamps at which it was detected
        ("held", "i8"),  # a bit for each sensor whose newest message has it
        ("held_before", "i8"),  # and for the message before
        ("held_ever", "i8"),
        ("touched", "i8"),  # whether the message at hand has it
        ("score", "f8"),
        ("existence", "f8"),
        ("sure_for", "f8"),
        ("step", "f8"),  # seconds between the last two detections
        ("forwards", "f8"),  # votes that the yaw points to its front
        ("origin", "f8", 3),  # of the last sensor that saw it
        ("cut", "f8"),  # the share of the last box's sides that the image's border cut
        ("rivalled", "f8"),  # how much it has lately coincided with a stronger detection
        ("crowded", "f8"),
        ("depth_doubts", "f8"),  # depth readings in a row that missed it alike
        ("depth_scale", "f8"),  # the last one, over the estimate's
        ("ranged", "f8"),  # when a depth reading or a second viewpoint last gave its distance
        ("assumed_size", "f8", 3),  # the class's size and variances that the estimates rest on
        ("assumed_variance", "f8", 3),
        ("size_given", "f8"),  # evidence that it has given its class
        ("ground_information", "f8"),
        ("precedent", "f8"),  # when it last left one
        ("twin", "i8"),  # the serial of a track that may be the same object
        ("twin_votes", "f8"),
        ("trend", "f8", (3, 2)),  # the velocity, smoothed over three spans
        ("drift", "f8", (2, 2)),  # the speed at which detections have pulled the position, over two spans
        ("course", "f8"),  # the direction in which the network's corrections are given
        ("corrections", "f8", CORRECTIONS),
        ("histories", HISTORY, MODALITIES),
        ("weights", "f8", MODES),
        ("estimate", GAUSSIAN),  # the modes, merged
        ("modes", GAUSSIAN, MODES),
        ("links", "i8", MAX_SENSORS),  # its id in each camera's own tracker
    ]
)

OBSERVATION = np.dtype(
    [
        ("label", "i8"),
        ("score", "f8"),  # as given
        ("probability", "f8"),
        ("level", "f8"),  # 0 at the sensor's lowest score and 1 at its usual best
        ("key", "f8", 2),  # what it is looked up by: two angles from a camera, or x and y
        ("extent", "f8", 2),  # in the same unit
        ("rivalled", "f8"),
        ("crowded", "f8"),
        # From a camera:
        ("link", "i8"),  # the id that the camera's own tracker gave it, or 0
        ("sureness", "f8"),  # of that link
        ("belief", "f8"),  # that tracker's, that it is real
        ("ray", "f8", 3),  # through its centre
        ("normals", "f8", (4, 3)),  # pointing inwards, of the planes through the camera and each side
        ("cut", "i8", 4),
        ("depths", "f8", 2),  # of the nearest and of another surface in the box, or 0
        # From a 3D detector:
        ("box", "f8", 7),
    ]
)

SENSOR = np.dtype(
    [
        ("index", "i8"),
        ("modality", "i8"),
        ("stamp", "f8"),  # of its newest message
        ("messages", "f8"),
        ("interval", "f8"),
        ("delay", "f8"),  # behind the newest stamp of any sensor
        ("origin", "f8", 3),
        ("rotation", "f8", (3, 3)),  # from its frame to the world's
        ("pixel", "f8"),  # radians
        ("limits", "f8", 4),  # a camera's least and greatest angles, in the order of a box's sides
        ("reach", "f8", SECTORS),  # how far a 3D detector has seen sure objects, by bearing
        ("noise", "f8", CHANNELS),  # factors on the usual variances
        ("dissent", "f8"),  # the share of its recent messages that had lost all that the others still see
        ("improbable", "f8"),  # the share of its scores that are outside 0 to 1
        ("negative", "f8"),
        ("scored", "f8"),  # messages with scores
        ("lowest", "f8"),  # its usual worst and best scores, as given
        ("highest", "f8"),
    ]
)

PRECEDENT = np.dtype(
    [("family", "i8"), *((name, "f8") for name in ("stamp", "x", "y", "vx", "vy", "yaw", "stationary"))]
)

SCENE = np.dtype(
    [
        ("now", "f8"),  # the newest stamp of any sensor
        ("count", "i8"),  # of tracks
        ("serials", "i8"),
        ("ids", "i8"),
        ("coast_time", "f8"),
        ("max_age", "f8"),
        ("base", "f8", (4, 4)),  # the robot's pose at the message's stamp
        ("base_stamp", "f8"),
        ("base_velocity", "f8", 2),
        ("live", "i8"),  # a bit for each sensor that is neither silent nor distrusted
        ("ground_normal", "f8", 3),  # the ground as the settings give it: normal . point = ground_offset
        ("ground_offset", "f8"),
        ("ground", "f8", 3),  # the learned departure from it: the height at the robot, and the slopes along x and y
        ("ground_moments", "f8", (3, 4)),  # the normal equations that give it
        ("roughness", "f8"),  # the slope by which single objects depart from that
        ("precedent_count", "i8"),
        ("precedents", PRECEDENT, PRECEDENTS),
    ]
)

ROWS = np.dtype(
    [
        ("count", "i8"),
        ("jacobian", "f8", (CHANNELS + 1, STATE)),
        ("innovation", "f8", CHANNELS + 1),
        ("variance", "f8", CHANNELS + 1),
        ("span", "f8", CHANNELS + 1),  # over which the number would spread for an unrelated object
        ("channel", "i8", CHANNELS + 1),
        ("misfit", "f8", CHANNELS + 1),  # the squared innovation over its variance, once applied
        ("share", "f8", CHANNELS + 1),  # of that variance which is the sensor's
        ("strays", "f8"),  # the share of readings in the stray channel that are of something else
        ("start", "f8", STATE),
        ("gain", "f8", STATE),
        ("sides", "f8", (4, STATE + 1)),  # each side's gradient, then its value
        ("trial", GAUSSIAN, MODES + 1),
    ]
)
"""One detection as linear measurements of a state, with room for the work on them."""
