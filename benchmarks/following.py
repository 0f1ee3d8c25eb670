"""Hide one object from the detector, and see whether it has its id again 0.7 s after it returns.

    python benchmarks/following.py DATA [--split val] [--scenes drone underpass street dance road filmed]

Prints the percentage of trials that end on the right object and on a wrong one, without and with `Tracker.follow`.

drone:     traffic from the air, with simulated detections.
underpass: the same, but all that come near the hidden stretch of the vehicle's path are hidden there too.
street, dance, road: MOT17, DanceTrack and KITTI, with real detections.
filmed:    the two MOT17 scenes that have footage, without and with appearance and camera motion from their images.
"""

import argparse
from pathlib import Path

import numpy as np
from drone_detector import detect
from filmed import mot17

from noougat_ros import Tracker
from noougat_ros.formats.boxes import iou
from noougat_ros.formats.sequence import find_sequences, read_sequence
from noougat_ros.tracking.tracks import Frame

BEFORE, AFTER, HIDDEN = 1.5, 0.7, (1, 2, 3, 6)  # seconds
LEAST_SPEED = 10  # pixels a second, from the first frame to the last
PER_SEQUENCE = {"drone": 8, "underpass": 8, "street": 6, "dance": 2, "road": 8, "filmed": 16}  # objects
FOLDERS = {"drone": "drone", "underpass": "drone", "street": "mot17", "dance": "dance", "road": "kitti"}


def overlaps(box, boxes):
    return iou(np.broadcast_to(box, boxes.shape), boxes)


def frames_of(sequence):
    found = sequence.detections
    if found is None:
        found = detect(sequence.truth, sequence.length, sequence.image_size, seed=0)
    rows = enumerate(found.by_frame(sequence.length))
    return [Frame(index / sequence.rate, one.boxes, one.scores, one.classes.clip(0)) for index, one in rows]


def with_images(filmed):
    """The frames with what a tracker reads from their images, so that each image is decoded once."""
    cues, previous = Tracker().visual_cues(), -np.inf
    for frame, image in zip(frames_of(filmed.sequence), filmed.images(), strict=True):
        cues.observe(frame.stamp, image, frame.boxes, filmed.sequence.image_size)
        seen, previous = cues.read(previous, frame.stamp, frame.boxes, True), frame.stamp
        yield frame._replace(camera_motion=seen.camera_motion, embeddings=seen.embeddings)


def clips(data, split, scene):
    """Each is its row's name, a sequence and the frames."""
    if scene == "filmed":
        for filmed in mot17(data, split):
            yield "filmed, boxes", filmed.sequence, frames_of(filmed.sequence)
            yield "filmed, images", filmed.sequence, list(with_images(filmed))
    else:
        for sequence in map(read_sequence, find_sequences(data / f"boxes/{FOLDERS[scene]}-{split}")):
            yield scene, sequence, frames_of(sequence)


def targets(sequence, length):
    """The first frame and the boxes of objects that are labelled and on the move for `length` frames."""
    truth = sequence.truth[sequence.truth.scored]
    for key in np.random.default_rng(0).permutation(np.unique(truth.ids)):
        own = truth[truth.ids == key][round(sequence.rate / 2) :][:length]
        whole = len(own) == length and own.frames[-1] - own.frames[0] == length - 1
        if whole and np.hypot(*(own.boxes[-1, :2] - own.boxes[0, :2])) > LEAST_SPEED * length / sequence.rate:
            yield own.frames[0], own.boxes


def censored(frames, truth, hidden, underpass):
    path = truth[hidden][::5]
    for index, (frame, box) in enumerate(zip(frames, truth, strict=False)):
        own = overlaps(box, frame.boxes) >= 0.3
        gone = own & (hidden.start <= index < hidden.stop)
        if underpass:
            offsets = (frame.boxes[:, None] - path).reshape(len(own), len(path), 2, 2).mean(2)
            gone |= ~own & (np.abs(offsets) < 1.5 * (path[:, 2:] - path[:, :2])).all(2).any(1)
        embeddings = None if frame.embeddings is None else frame.embeddings[~gone]
        yield Frame(frame.stamp, *(part[~gone] for part in frame[1:4]), frame.camera_motion, embeddings)


def trial(tracker, frames, truth, hidden, follow):
    """None if the object had no track to follow."""
    target, verdict = None, "lost"
    tracker.reset()
    for index, (frame, box) in enumerate(zip(frames, truth, strict=True)):
        tracks = tracker.update(*frame[:4], camera_motion=frame.camera_motion, embeddings=frame.embeddings)
        fits = overlaps(box, tracks.boxes) * ~tracks.coasting
        if not target and hidden.start // 2 <= index < hidden.start and fits.max(initial=0) > 0.5:
            target = tracks.ids[fits.argmax()]
            tracker.follow(target if follow else None)
        if index >= hidden.stop and (seen := (tracks.ids == target) & ~tracks.coasting).any():
            verdict = "right" if fits[seen][0] > 0.3 else "wrong"
    return verdict if target else None


def measure(data, split, scene, modes=(False, True), lengths=HIDDEN):
    verdicts = {}
    for name, sequence, frames in clips(data, split, scene):
        tracker = Tracker(image_size=sequence.image_size)
        for seconds in lengths:
            start, stop, length = np.rint(np.cumsum([BEFORE, seconds, AFTER]) * sequence.rate).astype(int)
            hidden = slice(start, stop)
            for first, truth in list(targets(sequence, length))[: PER_SEQUENCE[scene]]:
                shown = list(censored(frames[first:], truth, hidden, scene == "underpass"))
                both = [trial(tracker, shown, truth, hidden, mode) for mode in modes]
                if all(both):
                    verdicts.setdefault((name, seconds), []).append(both)
    for (name, seconds), rows in sorted(verdicts.items()):
        shares = [round(100 * np.mean(one == word)) for one in np.array(rows).T for word in ("right", "wrong")]
        print(name, seconds, len(rows), *shares, sep="\t", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--split", choices=("train", "val"), default="val")
    parser.add_argument("--scenes", nargs="+", choices=list(PER_SEQUENCE), default=list(PER_SEQUENCE))
    args = parser.parse_args()
    print("scene", "hidden_s", "trials", "right", "wrong", "right_followed", "wrong_followed", sep="\t")
    for scene in args.scenes:
        measure(args.data, args.split, scene)


if __name__ == "__main__":
    main()
