"""People on a square, and a noisy detector's view of them, as a MOTChallenge sequence."""

from pathlib import Path

import cv2
import numpy as np

from noougat_ros.core import Array
from noougat_ros.evaluation.matching import area, intersection

WIDTH, HEIGHT, RATE = 800, 450, 30
_PEOPLE = 8
_PILLAR = np.array([375.0, 0.0, 425.0, 330.0])


def write_sequence(folder: Path, seconds: float, seed: int = 0) -> None:
    random = np.random.default_rng(seed)
    truth = _walks(round(seconds * RATE), random)
    coats = random.integers(40, 200, (_PEOPLE, 3))
    labels, detections = [], []
    for name in ("img1", "gt", "det"):
        (folder / name).mkdir(parents=True)
    for frame, boxes in enumerate(truth, 1):
        cv2.imwrite(str(folder / f"img1/{frame:06d}.jpg"), _picture(boxes, coats))
        for person, (box, visible) in enumerate(zip(boxes, _visibilities(boxes), strict=True), 1):
            labels.append([frame, person, *box[:2], *(box[2:] - box[:2]), 1, 1, visible])
            if random.random() < 2.2 * visible - 0.5 and random.random() > 0.03:
                found = box + random.normal(0, 0.025 * (2 - visible), 4) * (box[2] - box[0])
                score = 0.4 + 0.52 * visible + random.uniform(-0.04, 0.04)
                detections.append([frame, -1, *found[:2], *(found[2:] - found[:2]), score, -1, -1, -1])
    np.savetxt(folder / "gt/gt.txt", labels, "%.6g", ",")
    np.savetxt(folder / "det/det.txt", detections, "%.6g", ",")
    facts = {"name": folder.name, "frameRate": RATE, "seqLength": len(truth), "imWidth": WIDTH, "imHeight": HEIGHT}
    (folder / "seqinfo.ini").write_text("[Sequence]\n" + "".join(f"{key}={value}\n" for key, value in facts.items()))


def _walks(frames: int, random: np.random.Generator) -> Array:
    """(frames, people, 4) boxes. Each person walks to and fro, and looks larger when nearer."""
    time = np.arange(frames)[:, None] / RATE

    def swing(slowest: float, fastest: float) -> Array:
        return np.sin(random.uniform(slowest, fastest, _PEOPLE) * time + random.uniform(0, 2 * np.pi, _PEOPLE))

    x = WIDTH / 2 + 300 * swing(0.2, 0.5) + 35 * swing(0.6, 1.2)
    feet = np.linspace(170, 410, _PEOPLE) + 25 * swing(0.3, 0.8)
    height = 30 + 0.22 * feet
    return np.stack([x - 0.2 * height, feet - height, x + 0.2 * height, feet], axis=-1)


def _visibilities(boxes: Array) -> list[float]:
    things = np.vstack([boxes, _PILLAR])
    shares = []
    for box in boxes:
        nearer = things[things[:, 3] > box[3]]
        covered = intersection(np.broadcast_to(box, nearer.shape), nearer).max(initial=0.0)
        shares.append(float(1 - covered / area(box[None])[0]))
    return shares


def _picture(boxes: Array, coats: Array) -> Array:
    image = np.empty((HEIGHT, WIDTH, 3), np.uint8)
    image[:] = np.linspace((70, 62, 58), (110, 104, 100), HEIGHT)[:, None]
    things = np.vstack([boxes, _PILLAR]).round().astype(int)
    for index in np.argsort(things[:, 3]):
        left, top, right, bottom = things[index].tolist()
        if index == _PEOPLE:
            cv2.rectangle(image, (left, top), (right, bottom), (150, 150, 155), cv2.FILLED)
            continue
        middle, head = (left + right) // 2, (bottom - top) // 9
        body = (middle, (top + bottom) // 2 + head), ((right - left) // 2, (bottom - top) // 2 - head)
        cv2.ellipse(image, *body, 0, 0, 360, coats[index].tolist(), cv2.FILLED, cv2.LINE_AA)
        cv2.circle(image, (middle, top + head), head, (170, 190, 215), cv2.FILLED, cv2.LINE_AA)
    return image
