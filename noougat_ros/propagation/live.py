"""Live label propagation: images, tracks and seeds in, and the newest image's labels out, in bounded memory."""

import math
from collections import deque
from dataclasses import dataclass
from typing import TYPE_CHECKING

from noougat_ros.core import SECOND
from noougat_ros.core.frames import CameraImage
from noougat_ros.core.settings import Settings, group, setting
from noougat_ros.formats.existence import existence_setting
from noougat_ros.formats.messages.cdr import MessageError
from noougat_ros.formats.messages.tracks import Status, decode_tracks
from noougat_ros.pipeline.health import Health
from noougat_ros.pipeline.settings import transport_setting
from noougat_ros.propagation.results import Labels
from noougat_ros.propagation.seeding import Seed, TrackHistory, track_under
from noougat_ros.propagation.settings import LIVE_BACKBONE, PropagationSettings, backbone_setting

if TYPE_CHECKING:
    from noougat_ros.propagation.propagator import Propagator

FIRST_OWN_ID = 1_000_000_001
"""Objects that ride on no track are numbered from here, far from a tracker's ids."""

_MOST_IMAGES = 3000
_SAME_STAMP = SECOND // 1000


@dataclass(frozen=True)
class LiveSettings(Settings):
    """The parameters of propagation_node, apart from its lifecycle's."""

    backbone: str = backbone_setting(LIVE_BACKBONE)
    propagation: PropagationSettings = group(PropagationSettings, without=["backbone"])
    image_transport: str = transport_setting()
    image_memory: int = setting(
        256, "Megabytes of recent images that are kept for seeds to refer to.", bounds=(0, 16_384)
    )
    track_timeout: float = setting(
        5.0, "Seconds after its track has left `tracks` at which an object is forgotten.", bounds=(0.0, 1e6)
    )
    min_existence: float = existence_setting("Their tracks neither seed nor guide a label.")
    threads: int = setting(0, "Threads for the backbone on a CPU. 0 is one for each core.", bounds=(0, 256))


class LivePropagation:
    """It never raises on a bad message: `health` counts and explains it."""

    def __init__(self, propagator: "Propagator", settings: LiveSettings, health: Health) -> None:
        self.propagator, self._settings, self._health = propagator, settings, health
        self._images: deque[CameraImage] = deque()
        self._bytes = 0
        self._waiting = 0  # images since the last one that was worked on
        self._history = TrackHistory(settings.min_existence)
        self._tracked: dict[int, float] = {}  # for each object that has had a track: when it was last in `tracks`
        self._before = 0.0
        self._next_id = FIRST_OWN_ID
        self.images = self.skipped = 0
        self.lost: set[int] = set()
        """The objects that were not found in the last image that was worked on."""

    def image(self, image: CameraImage) -> None:
        images = self._images
        if len(images) > 1 and images[-2].stamp < image.stamp < images[-1].stamp - SECOND:
            self._health.note("stray_stamps", "An image's stamp was far ahead of those before and after it")
            self._bytes -= images.pop().size
        elif images and image.stamp < images[-1].stamp - SECOND:
            self._health.note("restarts", "The images' stamps stepped back, so all objects are forgotten")
            self.reset()
            self._history, self._bytes = TrackHistory(self._settings.min_existence), 0
            images.clear()
        elif images and image.stamp < images[-1].stamp:
            self._health.note("late_images", "An image came after a newer one, and was dropped")
            return
        images.append(image)
        self.images, self._waiting, self._bytes = self.images + 1, self._waiting + 1, self._bytes + image.size
        while len(images) > 2 and (self._bytes > self._settings.image_memory * 10**6 or len(images) > _MOST_IMAGES):
            self._bytes -= images.popleft().size

    def tracks(self, data: bytes) -> None:
        try:
            heading, tracks, _ = decode_tracks(data)
        except MessageError as error:
            self._health.note("refused_tracks", f"A tracks message was refused: {error}")
            return
        if heading.status == Status.WAITING:
            return
        self._history.add(tracks)
        present = set(tracks.ids.tolist())
        moments, self._before = (tracks.stamp, self._before), tracks.stamp  # one stray stamp must not end every track
        for identity in self.propagator.ids:
            if identity in present:
                self._tracked[identity] = tracks.stamp
            elif min(moments) - self._tracked.get(identity, math.inf) > self._settings.track_timeout:
                self._health.note("ended_tracks", f"Track {identity} has ended, so its labels are forgotten")
                self.forget(identity)

    def step(self) -> tuple[CameraImage, Labels] | None:
        """The newest image's labels, unless that has had its turn. With no objects, it is not even decoded."""
        waiting, self._waiting = self._waiting, 0
        if not waiting:
            return None
        chosen = self._images[-1]
        if not self.propagator.ids:
            return chosen, Labels((0, 0))
        self.skipped += waiting - 1
        try:
            image = chosen.decode()
        except ValueError as error:
            self._health.note("refused_images", f"An image was refused: {error}")
            return None
        try:
            boxes = self._history.boxes_at(chosen.stamp / SECOND)
            labels = self.propagator.update(image, {i: boxes[i] for i in self.propagator.ids if i in boxes})
        except ValueError as error:
            self._health.note("size_changes", f"{error}, so they are forgotten")
            self.reset()
            return None
        for identity in sorted(set(labels.lost) - self.lost):
            self._health.note("losses", f"Object {identity} is lost, and is being searched for")
        self.lost = set(labels.lost)
        return chosen, labels

    def seed(self, seed: Seed, stamp: int = 0, identity: int = 0, discover: bool = False) -> int:
        """Start an object on the image with that stamp, or the newest, and return its id. A fault is a ValueError."""
        if (seed.mask is not None) + (seed.box is not None) + discover > 1:
            raise ValueError("A seed takes only one of mask, box and discover")
        chosen = self._image_at(stamp)
        image, boxes = chosen.decode(), self._history.boxes_at(chosen.stamp / SECOND)
        if discover:
            seed = seed._replace(mask=self.propagator.discover(image))
        elif seed.mask is None and seed.box is None and seed.points is None:
            if identity not in boxes:
                seen = ", ".join(map(str, sorted(boxes)[:20])) or "none"
                raise ValueError(
                    f"The seed is empty, and {identity} is no track in that image. The tracks are: {seen}. "
                    "Coasting and doubtful ones do not count"
                )
            seed = Seed(box=boxes[identity])
        bounds = seed.bounds(image.shape[1::-1])
        identity = identity or track_under(bounds, boxes) or self._next_id
        seed.plant(self.propagator, image, identity, boxes.get(identity))
        self._next_id += identity == self._next_id
        if identity in boxes:
            self._tracked[identity] = self._images[-1].stamp / SECOND
        self._waiting = max(self._waiting, 1)  # a still camera's labels come at once too
        return identity

    def forget(self, identity: int) -> None:
        self.propagator.forget(identity)
        self._tracked.pop(identity, None)
        self.lost.discard(identity)

    def reset(self) -> None:
        self.propagator.reset()
        self._tracked.clear()
        self.lost.clear()

    def _image_at(self, stamp: int) -> CameraImage:
        if not self._images:
            raise ValueError("No image has come yet, so there is none that the seed could be for")
        found = min(self._images, key=lambda image: abs(image.stamp - stamp)) if stamp else self._images[-1]
        if stamp and abs(found.stamp - stamp) > _SAME_STAMP:
            first, last = (self._images[end].stamp / SECOND for end in (0, -1))
            raise ValueError(
                f"No image with the stamp {stamp / SECOND:.3f} is kept; there are {len(self._images)} from {first:.3f} "
                f"to {last:.3f}. Copy a recent image's header, leave the stamp zero, or raise image_memory"
            )
        return found
