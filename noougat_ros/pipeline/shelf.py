"""Messages that wait, undecoded, for a detector that is slower than the camera."""

from collections import deque

from noougat_ros.formats.messages.cdr import SECOND, MessageError, Reader
from noougat_ros.formats.messages.detections import Detections, decode_detections
from noougat_ros.pipeline.tracktor import SAME_SHOT, TracktorPipeline, no_proposals

_KEPT = 32  # images that wait for their outside detections, and the reverse


class Shelf:
    """Hands out the newest frame, and counts the older ones as skipped."""

    def __init__(self, pipeline: TracktorPipeline) -> None:
        self._pipeline = pipeline
        self._outside = pipeline.settings.proposals == "outside"
        self._images: deque[tuple[bytes, Detections, int]] = deque(maxlen=_KEPT if self._outside else 1)
        self._detections: deque[tuple[Detections, int]] = deque(maxlen=_KEPT)

    def add_image(self, data: bytes, received: int) -> None:
        try:
            header = no_proposals(*Reader(data).header())
        except MessageError as error:
            self._pipeline.refuse(error)
            return
        self._skip(len(self._images) == self._images.maxlen)
        self._images.append((data, header, received))

    def add_detections(self, data: bytes, received: int) -> None:
        if len(self._detections) == _KEPT:
            self._pipeline.note_unpaired()
        try:
            self._detections.append((decode_detections(data), received))
        except MessageError as error:
            self._pipeline.refuse(error)

    def take(self) -> tuple[bytes, Detections, int] | None:
        """An image's bytes, its header or its outside detections, and when those came."""
        if not (self._outside and self._images):
            return self._images.pop() if self._images else None
        offset = round(self._pipeline.settings.stamp_offset * SECOND)
        for age, (message, received) in enumerate(reversed(self._detections)):
            wanted = (message.stamp or received) + offset
            gaps = [(header.stamp or came) - wanted for _, header, came in self._images]
            index = min(range(len(gaps)), key=lambda index: abs(gaps[index]))
            if abs(gaps[index]) <= SAME_SHOT and gaps[-1] >= 0:  # or else a nearer one may yet come
                for _ in range(len(self._detections) - age):
                    self._detections.popleft()
                self._skip(index)
                data, header, _ = [self._images.popleft() for _ in range(index + 1)][-1]
                return data, message._replace(frame_id=message.frame_id or header.frame_id), received
        return None

    def _skip(self, count: int) -> None:
        self._pipeline.health.counts["skipped_images"] += count  # the normal case, so no warning
