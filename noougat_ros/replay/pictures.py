"""A recording's images for the tracker."""

from collections import deque
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor

from noougat_ros.formats.recordings import Picture, Recording
from noougat_ros.formats.recordings.base import Warn

_AHEAD = 2


def has_images(recording: Recording, warn: Warn) -> bool:
    if not (count := recording.picture_count()):
        warn("There are no images, so --camera has no effect")
    return count > 0


def decoded_ahead(recording: Recording) -> Generator[Picture, None, None]:
    """Every picture, decoded on another thread while the one before is worked on."""
    with ThreadPoolExecutor(1) as decoder:
        waiting: deque[Picture] = deque()
        for picture in recording.pictures():
            waiting.append(picture._replace(decode=decoder.submit(picture.decode).result))
            if len(waiting) > _AHEAD:
                yield waiting.popleft()
        yield from waiting
