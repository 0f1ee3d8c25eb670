"""Label propagation's accuracy and speed, on folders that each hold JPEGImages/, Annotations/ and maybe keypoints.csv.

    python benchmarks/propagation.py DAVIS PART [--backbone NAME]

docs/results/propagation.md says what each part measures.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from noougat_ros.core import no_progress
from noougat_ros.formats.masks import read_mask
from noougat_ros.propagation.crops import bounds_of, size_of
from noougat_ros.propagation.files.job import PropagationJob
from noougat_ros.propagation.files.run import propagate
from noougat_ros.propagation.metrics import MaskScores, jaccard
from noougat_ros.propagation.settings import LIVE_BACKBONE, QUALITY_BACKBONE
from noougat_ros.vision.propagation import Propagator

RATE = 24


def videos_in(folder):
    return sorted(images.parent for images in folder.glob("*/JPEGImages"))


def image(video, frame):
    return cv2.imread(str(video / f"JPEGImages/{frame:05d}.jpg"))


def mask(video, frame):
    return read_mask(video / f"Annotations/{frame:05d}.png")[0] > 0


def length(video):
    return len(list((video / "JPEGImages").iterdir()))


def print_table(title, rows):
    """`rows` are pairs of a name and its figures, printed as they come."""
    for number, (name, figures) in enumerate(rows):
        if not number:
            print(title, *figures, sep="\t")
        print(name, *(f"{value:.1f}" for value in figures.values()), sep="\t", flush=True)


def tabulate(videos, measure):
    def rows():
        found = []
        for video in videos:
            found.append(measure(video))
            yield video.name, found[-1]
        yield "Mean", {key: statistics.mean(each[key] for each in found) for key in found[0]}

    print_table("Video", rows())


def commanded(propagator, video, truth, rate=RATE, **flags):
    """The scores of `noougat propagate`."""
    with tempfile.TemporaryDirectory() as folder:
        request = PropagationJob(
            video, Path(folder, "out"), {}, rate=rate, truth=tuple(video / t for t in truth), **flags
        )
        return propagate(request, print, no_progress, propagator).scores


def masks(videos, backbone):
    propagator = Propagator(backbone=backbone)
    tabulate(videos, lambda video: commanded(propagator, video, ["Annotations"], mask=video / "Annotations/00000.png"))


def keypoints(videos, backbone):
    propagator, truth = Propagator(backbone=backbone), ["Annotations", "keypoints.csv"]
    tabulate(posed(videos), lambda video: commanded(propagator, video, truth, keypoints=video / "keypoints.csv"))


def posed(videos):
    return [video for video in videos if (video / "keypoints.csv").exists()]


def box(videos, backbone):
    propagator = Propagator(backbone=backbone)

    def measure(video):
        x1, y1, x2, y2 = bounds_of(mask(video, 0))
        return commanded(propagator, video, ["Annotations"], box=(x1, y1, x2 - x1, y2 - y1), processing_time=0.1)

    tabulate(videos, measure)


def walker(videos, backbone):
    """A man who walks past a still camera, in the folder video/ beside the others."""
    video, flags = videos[0].parents[1] / "video/TUD-Campus", {"box": (399, 182, 121, 229), "processing_time": 0.12}
    scores = commanded(Propagator(backbone=backbone), video, ["gt/gt.txt"], rate=None, **flags)
    print_table("Video", [(video.name, scores)])


def discover(videos, backbone):
    """On every fifth frame."""
    propagator = Propagator(backbone=backbone)

    def measure(video):
        propagator.reset()
        first, scores = image(video, 0), MaskScores()
        scores.add(1, propagator.seed_mask(first, propagator.discover(first)).id_image() > 0, mask(video, 0))
        first_j = scores.figures()["J"]
        for frame in range(5, length(video), 5):
            scores.add(1, propagator.update(image(video, frame)).id_image() > 0, mask(video, frame))
        return {"J, first frame": first_j, "J, followed": scores.figures()["J"]}

    tabulate(videos, measure)


def small(videos, backbone):
    """Every fourth of the first 25 frames, at a quarter of their width and height, in a grey frame of the full size."""

    def shrunk(picture, ground):
        canvas = np.full_like(picture, ground)
        little = cv2.resize(picture, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
        top, left = (np.subtract(picture.shape[:2], little.shape[:2]) // 2).tolist()
        canvas[top : top + little.shape[0], left : left + little.shape[1]] = little
        return canvas

    def measure(region):
        propagator, scores = Propagator(backbone=backbone, region=region), MaskScores()
        for video in videos:
            propagator.reset()
            for frame in range(0, 25, 4):
                picture, truth = (
                    shrunk(image(video, frame), 128),
                    shrunk(mask(video, frame).astype(np.float32), 0) > 0.5,
                )
                if frame:
                    scores.add(video, propagator.update(picture).id_image() > 0, truth)
                else:
                    propagator.seed_mask(picture, truth)
        return scores.figures()

    print_table("Region", ((region, measure(region)) for region in ("object", "frame")))


def sprite(video, frame, side):
    """The object's pixels and mask, with `side` as the longer side of its first frame's bounds."""
    x1, y1, x2, y2 = bounds_of(mask(video, frame)).astype(int)
    scale = side / size_of(bounds_of(mask(video, 0))).max()
    picture, alpha = (
        cv2.resize(plane[y1:y2, x1:x2], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        for plane in (image(video, frame), mask(video, frame).astype(np.float32))
    )
    return picture, alpha


def pasted(canvas, picture, alpha, x, y):
    """Draws it with its centre at x, y, and returns its mask."""
    shift = np.array([[1, 0, x - alpha.shape[1] // 2], [0, 1, y - alpha.shape[0] // 2]], float)
    picture, alpha = (cv2.warpAffine(plane, shift, canvas.shape[1::-1]) for plane in (picture, alpha))
    canvas[:] = cv2.blendLinear(picture, canvas, alpha, 1 - alpha)
    return alpha > 0.5


def absence(video, ground):
    """The object leaves on the left of another video, and is back on the right 6 frames later, in a later pose.

    Its mirror image walks along the top throughout.
    """
    for frame, x in enumerate([150, 125, 95, 60, 20, -25, -70, *[None] * 6, *range(700, 650, -10)]):
        canvas = image(ground, frame)
        pasted(canvas, *(plane[:, ::-1] for plane in sprite(video, frame, 170)), 400 + 5 * frame, 110)
        yield canvas, pasted(canvas, *sprite(video, frame, 170), -999 if x is None else x, 340)


def returns(videos, backbone):
    """Each object's ground is the next video in its folder."""
    propagator, grounds = Propagator(backbone=backbone), videos_in(videos[0].parent)

    def measure(video):
        propagator.reset()
        frames = absence(video, grounds[(grounds.index(video) + 1) % len(grounds)])
        propagator.seed_mask(*next(frames))
        results = [(propagator.update(picture), truth) for picture, truth in frames]
        back = [100 * jaccard(labels.id_image() > 0, truth) for labels, truth in results[-5:]]
        return {
            "Reported lost while gone": 100 * statistics.mean(bool(labels.lost) for labels, _ in results[-11:-5]),
            "J, first frame back": back[0],
            "J, fifth frame back": back[-1],
        }

    tabulate(videos, measure)


def timed(task, repeats):
    """The median milliseconds of processor time."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        task()
        times.append(time.process_time() - start)
    return 1000 * statistics.median(times)


def speed(videos, _backbone):
    """With a full context, on the first video. For a lost mask, the object is cut out and the rest turned over."""
    pictures, first = [image(videos[0], frame) for frame in range(8)], mask(videos[0], 0)
    without = np.where(cv2.dilate(first.view(np.uint8), np.ones((25, 25)))[..., None], 128, pictures[0])[::-1]

    def cost(propagator, frames):
        for follower in (*propagator._masks.values(), *propagator._keypoints.values()):
            for _ in range(propagator.settings.context):  # filled with copies, which spares the backbone as many frames
                follower.references.add(follower.references.features[:, :, 0], follower.soft)
        coming = iter(frames)
        return timed(lambda: propagator.update(next(coming)), len(frames))

    def measure(backbone):
        propagator = Propagator(backbone=backbone)
        propagator.seed_mask(pictures[0], first)
        figures = {"Mask": cost(propagator, pictures[1:]), "Mask, just lost": cost(propagator, [without] * 7)}
        figures["Mask, long lost"] = cost(propagator, [without] * 5)
        propagator.reset()
        propagator.seed_keypoints(pictures[0], np.argwhere(first)[:: first.sum() // 20, ::-1])
        return figures | {"Keypoints": cost(propagator, pictures[1:])}

    print_table("Backbone", ((backbone, measure(backbone)) for backbone in (QUALITY_BACKBONE, LIVE_BACKBONE)))


def main():
    parts = {part.__name__: part for part in (masks, keypoints, box, walker, discover, small, returns, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("davis", type=Path)
    parser.add_argument("parts", nargs="+", choices=list(parts))
    parser.add_argument("--backbone", default=QUALITY_BACKBONE)
    parser.add_argument("--videos", nargs="+", metavar="NAME", help="Default: all.")
    args = parser.parse_args()
    videos = [args.davis / name for name in args.videos or ()] or videos_in(args.davis)
    for name in args.parts:
        print(f"\n{name}, {args.backbone}")
        parts[name](videos, args.backbone)


if __name__ == "__main__":
    main()
