"""What the report's terms mean. A report lists those that it uses."""

import re
from collections.abc import Iterator

_BOTH = {
    "Ground truth|truth": "Labels that say what was really there.",
    "Track": "One object as the tracker follows it through time, under one identity (id).",
    "Latency": "The time from a sensor's capture to the moment at which its result can be used. It is recorded in the "
    "input, given with --latency, or else assumed.",
    "Median|p99": "Half of all values are under the median, and 99 % are under p99.",
    "On time": "Each result against the ground truth of the moment that it shows, as if it took no time.",
    "Held": "The newest result as it is, although its objects have moved on since.",
    "Forecast": "Where an object is predicted to be, from the results that had arrived by then.",
    "Side by side": "Each run is one parameter file or one set of results, scored on the same inputs.",
    "Constant velocity|const. velocity": "The newest result moved on in straight lines at a steady speed.",
    "HOTA": "Higher order tracking accuracy, from 0 to 100, where more is better. It is the usual overall score, and "
    "weighs finding objects (DetA) and keeping their identities (AssA) equally.",
    "DetA": "Detection accuracy, from 0 to 100: how well objects are found without false ones.",
    "AssA": "Association accuracy, from 0 to 100: how well each object keeps one identity.",
    "MOTA": "Multi-object tracking accuracy: 100, less the misses, false results and switches for every 100 true "
    "objects. It can be negative.",
    "IDF1": "From 0 to 100: the share of results and true objects that agree in identity, over the whole input.",
    "Switch|IDSW": "An identity switch (IDSW): an object that was followed under one id goes on under another.",
    "FP": "False positives: results that fit no true object, counted in every frame.",
    "FN": "False negatives: true objects that no result fits, counted in every frame.",
    "Weights": "The trained networks inside the tracker. The SHA-256 fingerprint tells one set from another.",
}
_IMAGE = {
    "IoU": "Intersection over union: the area that two boxes share, over the area that they cover together. A box "
    "fits an object if it is 0.5 or more. Tables give it in percent.",
    "px": "Pixels of the camera's image.",
    "MOTP": "Multi-object tracking precision: the mean IoU of the boxes that fit, in percent.",
    "LAE": "Latency-aware evaluation. Each frame is scored against the newest result that was ready when that frame "
    "was captured, as a planner would meet it.",
    "e-LAE": "The mean of LAE over 51 grace periods from 0 to 1 frame, by which a result may be late and still "
    "count. It shows a gain of under a frame too.",
    "Learned forecast|learned": "The tracker's own prediction for the frame's time.",
    "As published|published": "The node's newest predicted_detections as recorded: with objects that are only "
    "remembered, without doubtful ones, and not moved on.",
    "Later detections": "Without ground truth, a box is compared with the detection that its own track took in the "
    "frame that it was shown for. This measures forecasts; it cannot see missed objects or wrong identities.",
    "AUC": "Area under the curve of success, for an input with one target: the share of frames in which the IoU "
    "passes a threshold, averaged over all thresholds.",
    "Precision|precision of single": "For one target, the share of frames with the box's centre within 20 pixels.",
    "Recall": "The share of the true objects that are found.",
    "Rules": "Which labelled boxes count. mot17, mot20 and kitti are those benchmarks' rules; plain counts all that "
    "are marked to be scored.",
    "Skipped": "Frames that the tracker had no time for, under --processing-time.",
    "ms/frame": "The tracker's own time for one frame on the machine that made this report, in milliseconds.",
}
_WORLD = {
    "Distance on the ground": "A result fits an object if their centres are within 2 m, or 1 m for people and other "
    "small classes. Objects more than 50 m from the robot are not scored.",
    "Position error|position m": "The mean distance on the ground from a result to its object, in metres.",
    "Velocity error|velocity m/s": "The mean difference from the object's velocity over 0.6 s, in metres a second.",
    "Holding still": "The forecast that every object stays where it was last seen.",
    "Ellipse": "The area in which the tracker expects an object 90 % of the time. If far fewer are inside, the "
    "tracker is too sure of itself; if nearly all are, it is too cautious.",
    "Later estimates": "Without ground truth, a forecast is compared with where the tracker itself later put that "
    "object. An error that all its estimates share, such as a wrong range, cannot be seen.",
    "Left out": "A labelled class that the tracker never reported. It is in none of the overall figures.",
}


def used_in(text: str, space: str) -> Iterator[tuple[str, str]]:
    """Each term that `text` holds, with its meaning, in alphabetical order. After a | stands another spelling."""
    terms = _BOTH | (_WORLD if space == "world" else _IMAGE)
    for key in sorted(terms, key=str.lower):
        spellings = key.split("|")
        if re.search(rf"\b({'|'.join(map(re.escape, spellings))})(e?s)?\b", text, re.IGNORECASE):
            yield ", ".join(spellings) if key in ("Median|p99", "Switch|IDSW") else spellings[0], terms[key]
