"""tracktor_node: tracker_node's shell, driven by images.

The detector has a thread of its own, so that coasting objects, the status and forecasts at a fixed rate go out on time
while it works.
"""

import threading
import time

from vision_msgs.msg import Detection2DArray

from noougat_ros.formats.messages.cdr import MessageError
from noougat_ros.nodes.inbox import ImageInbox, Inbox, Letter
from noougat_ros.nodes.loop import Loop
from noougat_ros.nodes.tracker import TrackerNode
from noougat_ros.nodes.tracktor_settings import TracktorNodeSettings
from noougat_ros.pipeline.shelf import Shelf
from noougat_ros.pipeline.tracktor import Shot, TracktorPipeline

_QUEUE = 5


class TracktorLoop(Loop):
    """The tracking thread only shelves what arrives. The detector's thread takes the newest frame from there."""

    _pipeline: TracktorPipeline

    def _subscribe(self) -> dict[str, Inbox]:
        node = self._node
        self._images = ImageInbox(node, node.settings.image_transport, _QUEUE)
        inboxes: dict[str, Inbox] = {"images": self._images}
        if self._pipeline.settings.proposals == "outside":
            inboxes["detections"] = Inbox(node, Detection2DArray, "detections", _QUEUE)
        self._shelf, self._shelved = Shelf(self._pipeline), threading.Event()
        threading.Thread(target=self._detect, name="detector", daemon=True).start()
        return inboxes

    def stop(self) -> None:
        """A frame that is in the detector is abandoned, since waiting for it could take seconds."""
        with self._lock:
            self._running = False
        self._shelved.set()
        super().stop()

    def _track(self, name: str, letters: list[Letter]) -> None:
        add = self._shelf.add_image if name == "images" else self._shelf.add_detections
        for letter in letters:
            add(letter.data, self._clock.now() or time.monotonic_ns())
        self._meter.received += len(letters) * (name == "images")
        self._shelved.set()

    def _detect(self) -> None:
        shot = None
        while shot or (self._shelved.wait() and self._running):
            start = time.perf_counter()
            scene = self._pipeline.examine(shot) if shot else None
            following = self._admit_newest()  # before publishing, so that the forecasts start from it
            with self._lock:
                if shot and scene and self._running:
                    self._pipeline.track(shot, scene)
                    self._measure(time.perf_counter() - start)
                    self.doorbell.ring()
            shot = following

    def _admit_newest(self) -> Shot | None:
        with self._lock:
            if not self._running:
                return None
            self._shelved.clear()
            if not (newest := self._shelf.take()):
                return None
        data, message, received = newest
        try:
            image = self._images.decode(data)
        except MessageError as error:
            with self._lock:
                self._pipeline.refuse(error)
            return None
        with self._lock:
            return self._pipeline.admit(image, message, received) if self._running else None


class TracktorNode(TrackerNode):
    NAME, SETTINGS, PIPELINE, LOOP = "tracktor_node", TracktorNodeSettings, TracktorPipeline, TracktorLoop
