"""Objects that walk in straight lines, as rows of text or as a bag."""

import numpy as np

from noougat_ros.core import SECOND
from noougat_ros.formats.bags.writer import BagWriter
from noougat_ros.formats.messages.definitions import DETECTIONS_TYPE
from noougat_ros.formats.messages.detections import encode_detections

RATE = 20
START = 1_800_000_000 * SECOND


def boxes_at(frame, count=3):
    """40 by 80 pixels, each in its own lane, at 100 pixels a second."""
    left, top = np.full(count, 50 + 100 * frame / RATE), 20 + 120 * np.arange(count)
    return np.column_stack([left, top, left + 40, top + 80])


def stamp_of(frame):
    return START + frame * SECOND // RATE


def rows(frames=60, count=3, ids=True):
    return "".join(
        f"{frame + 1},{lane + 1 if ids else -1},{x1},{y1},{x2 - x1},{y2 - y1},1,-1,-1,-1\n"
        for frame in range(frames)
        for lane, (x1, y1, x2, y2) in enumerate(boxes_at(frame, count))
    )


def write_sequence(folder, frames=60, count=3, truth=True):
    files = {
        "seqinfo.ini": f"[Sequence]\nframeRate={RATE}\nseqLength={frames}\nimWidth=640\nimHeight=480\n",
        "det/det.txt": rows(frames, count, ids=False),
        **({"gt/gt.txt": rows(frames, count)} if truth else {}),
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def messages(topic, frames=range(60), latency=0.1, ids=False, classes=("person",) * 3, stamp=stamp_of):
    """(topic, receive time, bytes) for each frame. `latency` is in seconds, or a function of the frame."""
    for frame in frames:
        late = latency(frame) if callable(latency) else latency
        numbers = np.arange(len(classes)) + 1 if ids else None
        boxes, scores = boxes_at(frame, len(classes)), np.ones(len(classes))
        data = encode_detections(stamp(frame), "camera", boxes, scores, list(classes), numbers)
        yield topic, stamp_of(frame) + round(late * SECOND), data


def write_bag(path, *streams, types=None):
    everything = sorted((message for stream in streams for message in stream), key=lambda message: message[1])
    with BagWriter(path, {topic: (types or {}).get(topic, DETECTIONS_TYPE) for topic, _, _ in everything}) as bag:
        for message in everything:
            bag.write(*message)
    return path
