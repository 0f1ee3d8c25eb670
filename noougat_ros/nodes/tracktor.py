"""tracktor_node's source: the camera's images, through a detector.

The detector has a thread of its own, so that coasting objects, the status and forecasts at a fixed rate go out on time
while it works.
"""

import threading
import time
from collections.abc import Mapping

from noougat_ros.core import Array
from noougat_ros.core.frames import CameraImage, SensorFrame
from noougat_ros.nodes.detector_subscription import DetectorSubscription
from noougat_ros.nodes.loop import Loop
from noougat_ros.nodes.settings import TracktorNodeSettings
from noougat_ros.nodes.subscriptions import Input, subscribe_to_images
from noougat_ros.pipeline.pipeline import Pipeline
from noougat_ros.tracktor.source import TracktorSource
from noougat_ros.tracktor.sync import ImageDetectionSync

_QUEUE = 5


class CameraSource:
    def __init__(self, pipeline: Pipeline, settings: TracktorNodeSettings) -> None:
        self._pipeline, self._transport = pipeline, settings.image_transport
        self._tracktor = TracktorSource(pipeline, settings.tracktor)

    def configure(self, settings: TracktorNodeSettings) -> None:
        self._tracktor.configure(settings.tracktor, settings.pipeline.detections)

    def start(self, loop: Loop) -> Mapping[str, Input]:
        pipeline, outside = self._pipeline, self._tracktor.outside
        self._loop, self._arrival = loop, threading.Event()
        self._sync = ImageDetectionSync(pipeline.health, outside, pipeline.settings.detections.stamp_offset)
        self._detections = DetectorSubscription(loop.node, pipeline, _QUEUE) if outside else None
        images = subscribe_to_images(loop.node, self._transport, _QUEUE, pipeline.scheduler.time, self._add_image)
        threading.Thread(target=self._detect, args=(loop, self._arrival), name="detector", daemon=True).start()
        return {"images": images, **({"detections": self._detections} if self._detections else {})}

    def stop(self) -> None:
        """A frame that is in the detector is abandoned, since waiting for it could take seconds."""
        self._arrival.set()

    def poll(self) -> None:
        if not self._detections:
            return
        for data, _ in self._detections.take():
            try:
                self._sync.add_detections(self._pipeline.arrived(self._detections.decode(data)))
                self._arrival.set()
            except ValueError as error:
                self._pipeline.adapter.refuse(error)

    def _add_image(self, image: CameraImage) -> None:
        with self._loop.lock:
            self._sync.add_image(image)
            self._loop.metrics.received += 1
        self._arrival.set()

    def _detect(self, loop: Loop, arrival: threading.Event) -> None:
        admitted = None
        while admitted or (arrival.wait() and loop.running):
            start = time.perf_counter()
            output = self._tracktor.examine(admitted[0]) if admitted else None
            following = self._admit_newest(loop)  # before publishing, so that the forecasts start from it
            with loop.lock:
                if admitted and output and loop.running:
                    with self._tracktor.detected(admitted[1], output) as frame:
                        self._pipeline.track(frame)
                    loop.metrics.measure(time.perf_counter() - start)
                    loop.wake()
            admitted = following

    def _admit_newest(self, loop: Loop) -> tuple[Array, SensorFrame] | None:
        with loop.lock:
            if not loop.running:
                return None
            self._arrival.clear()
            if not (newest := self._sync.take()):
                return None
        image, frame = newest
        try:
            pixels = image.decode()
        except ValueError as error:
            with loop.lock:
                self._pipeline.adapter.refuse(error)
            return None
        with loop.lock:
            frame = self._pipeline.arrived(frame)._replace(received=frame.received)
            admitted = self._tracktor.admit(pixels, frame) if loop.running else None
        return admitted and (pixels, admitted)
