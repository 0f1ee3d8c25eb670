"""What each use of the camera gains and costs.

    pip install trackers
    python benchmarks/camera.py DATA [--parts cues cost motion]

cues:   HOTA on time; 0.1 and 0.3 s late; and at the camera's rate from a 5 Hz detector that is 0.1 s late. Images are
        one frame late.
cost:   milliseconds of CPU for a 1080p frame, in observe, update and forecast together, 0.1 s late.
motion: camera motion beside the trackers package's, on a still camera's frames warped by known amounts.
"""

import argparse
from itertools import pairwise
from pathlib import Path
from time import process_time

import cv2
import numpy as np
from filmed import mot15, mot17

from noougat_ros import Tracker
from noougat_ros.evaluation.scoring import score
from noougat_ros.tracking.settings import TrackerSettings
from noougat_ros.vision.camera_motion import camera_motion
from noougat_ros.vision.image_features import ForegroundBoxes, ImageProcessor
from noougat_ros.vision.thumbnails import Thumbnail

NOTHING = ([], [], [])
ROWS = {
    "boxes only": None,
    "camera motion by ECC": {"camera_compensation": "ecc", "appearance": "off", "catch_up": "off"},
    "camera motion": {"appearance": "off", "catch_up": "off"},
    "appearance": {"camera_compensation": "off", "catch_up": "off"},
    "both": {"catch_up": "off"},
    "both, motion-only forecasts": {"catch_up": "motion"},
    "both, visual-only forecasts": {"catch_up": "visual"},
    "both, joint forecasts (default)": {},
}


def detections(sequence):
    return list(zip(sequence.stamps, sequence.detections.by_frame(sequence.length), strict=True))


def image_features(filmed):
    """By each way of measuring the camera's motion. They are made once, with the detections as the mask."""
    processor, frames, found = (
        ImageProcessor(TrackerSettings()),
        detections(filmed.sequence),
        {"corners": [], "ecc": [], "off": []},
    )
    for index, image in enumerate(filmed.images()):
        before = frames[max(index - 1, 0)][1]
        objects = before.boxes[before.scores > 0.5]
        features = processor.process(frames[index][0], image, ForegroundBoxes(objects, (0, 0)))
        ecc = camera_motion(found["off"][-1].thumbnail, features.thumbnail, objects, "ecc") if index else None
        found["corners"].append(features)
        found["ecc"].append(features._replace(warp=None if ecc is None else np.vstack([ecc, [0, 0, 1]])))
        found["off"].append(features._replace(warp=None))
    return found


def outputs(sequence, settings, show, latency, detector_rate=None, count=None):
    """What a planner has at each frame. `show(tracker, index)` hands over an image."""
    tracker, frames = Tracker(image_size=sequence.image_size, **settings or {}), detections(sequence)[:count]
    lag = int(np.ceil(latency * sequence.rate - 1e-6))
    step = max(round(sequence.rate / detector_rate), 1) if detector_rate else 1
    if settings is not None:
        tracker.visual_cues()
    results, started = [], process_time()
    for index, (stamp, _) in enumerate(frames):
        if settings is not None and index >= bool(lag):
            show(tracker, index - bool(lag))
        if index >= lag and (index - lag) % step == 0:
            captured, found = frames[index - lag]
            tracker.update(captured, found.boxes, found.scores)
        results.append(tracker.forecast(stamp))
    return results, (process_time() - started) / len(frames)


def cues(data):
    print("scenes", "using", "HOTA", "0.1 s late", "0.3 s late", "5 Hz detector", sep="\t")
    for name, scenes in (("MOT17", list(mot17(data, "val"))), ("MOT15", list(mot15(data)))):
        seen = [image_features(filmed) for filmed in scenes]
        for label, settings in ROWS.items():
            method, figures = (settings or {}).get("camera_compensation", "corners"), []
            for timing in ((0.0,), (0.1,), (0.3,), (0.1, 5)):
                runs = []
                for (sequence, *_), found in zip(scenes, seen, strict=True):
                    show = lambda tracker, index, ready=found[method]: tracker.images.history.add(ready[index])  # noqa: E731
                    runs.append((sequence, outputs(sequence, settings, show, *timing)[0]))
                figures.append(f"{score(runs)['HOTA']:.1f}")
            print(name, label, *figures, sep="\t", flush=True)


def cost(data, count=100):
    *_, filmed = mot17(data, "val")
    images, sequence = list(filmed.images(count)), filmed.sequence
    print("using", "ms", sep="\t")
    for label, settings in ROWS.items():
        show = lambda tracker, index: tracker.observe(index / sequence.rate, images[index])  # noqa: E731
        print(label, f"{1e3 * outputs(sequence, settings, show, 0.1, count=count)[1]:.2f}", sep="\t", flush=True)


def motion(data, count=100):
    from trackers.utils.cmc import CMC, CMCConfig

    filmed, _ = mot17(data, "val")
    (width, height), rng = filmed.sequence.image_size, np.random.default_rng(0)
    points = np.array([[x * width, y * height, 1] for x in (0.2, 0.8) for y in (0.2, 0.8)]).T
    poses, images, objects = [], [], []
    for image, (_, found) in zip(filmed.images(count), detections(filmed.sequence), strict=False):
        pose = cv2.getRotationMatrix2D((width / 2, height / 2), rng.normal(0, 0.2), rng.normal(1.1, 0.003))
        pose[:, 2] += rng.normal(0, 6, 2)
        poses.append(np.vstack([pose, [0, 0, 1]]))
        images.append(cv2.warpAffine(image, pose, (width, height)))
        objects.append((found.boxes[found.scores > 0.5].reshape(-1, 2) @ pose[:, :2].T + pose[:, 2]).reshape(-1, 4))

    def ours(method):
        thumbnails = [Thumbnail.of(image) for image in images]
        return [camera_motion(*thumbnails[i - 1 : i + 1], objects[i - 1], method) for i in range(1, count)]

    def theirs(method):
        estimator = CMC(CMCConfig(method=method))
        return [estimator.estimate(image, boxes) for image, boxes in zip(images, objects, strict=True)][1:]

    print("estimator", "ms", "mean error in pixels", "failures", sep="\t")
    for name, run, method in (
        ("noougat", ours, "corners"),
        ("noougat", ours, "ecc"),
        ("trackers", theirs, "sparseOptFlow"),
        ("trackers", theirs, "orb"),
    ):
        started = process_time()
        warps = run(method)
        milliseconds = 1e3 * (process_time() - started) / count
        true = ((after @ np.linalg.inv(before))[:2] for before, after in pairwise(poses))
        errors = [np.hypot(*(a - b) @ points).mean() for a, b in zip(warps, true, strict=True) if a is not None]
        print(f"{name}/{method}", f"{milliseconds:.2f}", f"{np.mean(errors):.2f}", len(warps) - len(errors), sep="\t")


def main():
    parts = {part.__name__: part for part in (cues, cost, motion)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    args = parser.parse_args()
    cv2.setNumThreads(1)
    for name in args.parts:
        parts[name](args.data)


if __name__ == "__main__":
    main()
