"""propagation_node: masks and keypoints that ride on tracks. One thread does all, between one image and the next."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.publisher import Publisher
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.time import Time
from std_msgs.msg import Header
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2DArray

from noougat_ros.core import SECOND
from noougat_ros.core.frames import CameraImage
from noougat_ros.formats.messages.detections import encode_detections
from noougat_ros.msg import KeypointArray, MaskArray, Seed, TrackArray
from noougat_ros.nodes import label_messages
from noougat_ros.nodes.diagnostics import LOST_IMAGES, PERIOD, missing_images
from noougat_ros.nodes.managed import NOT_ACTIVE, ManagedNode
from noougat_ros.nodes.propagation_settings import PropagationNodeSettings
from noougat_ros.nodes.stopping import Stopper
from noougat_ros.nodes.subscriptions import OVERRIDABLE, RawSubscription, subscribe_to_images
from noougat_ros.pipeline.health import Health
from noougat_ros.propagation.live import LivePropagation, LiveSettings
from noougat_ros.propagation.results import Labels
from noougat_ros.srv import AddSeed, Forget
from noougat_ros.vision.extra import require

_NAP = 0.05  # seconds
_CALLBACKS = 4  # served between two images
_ALWAYS_COUNTED = ("lost_images", "late_images", "refused_images", "refused_tracks", "restarts")
_OUTPUTS = {"masks": MaskArray, "keypoints": KeypointArray, "followed_detections": Detection2DArray}


class PropagationNode(ManagedNode):
    """Configuring loads the backbone; activating subscribes."""

    subject, verb = "backbone", "propagate"

    def __init__(self) -> None:
        super().__init__("propagation_node", PropagationNodeSettings)
        self._outputs: dict[str, Publisher] = {}
        self._qos = QoSOverridingOptions(OVERRIDABLE)
        for kind, name, serve in (
            (AddSeed, "~/seed", self._seed_from_service),
            (Forget, "~/forget", self._forget),
            (Trigger, "~/reset", self._reset),
        ):
            self.create_service(kind, name, partial(self._serve_while_active, serve))

    def load(self) -> None:
        self.get_logger().info(f"Loading {self.settings.backbone}")
        self._propagator = _warmed_up(self.settings)
        for topic, kind in _OUTPUTS.items():
            self._outputs[topic] = self.create_publisher(kind, topic, 10, qos_overriding_options=self._qos)

    def start(self) -> None:
        self._health = Health(self.get_logger().warning)
        self._live = LivePropagation(self._propagator, self.settings, self._health)
        self._images = subscribe_to_images(self, self.settings.image_transport, 15, self._time.now, self._add_image)
        self._tracks = RawSubscription(self, TrackArray, "tracks", 100)
        self._seeds = self.create_subscription(
            Seed, "seed", self._seed_from_topic, 32, qos_overriding_options=self._qos
        )
        self._costs: list[float] = []
        self._age: float | None = None
        self._newest: CameraImage | None = None
        self._reported, self._images_before = time.monotonic(), 0
        self.get_logger().info(f"Propagating on {self._images.topic}, once there is a seed")

    def stop(self) -> None:
        self._images.close()
        self._tracks.close()
        self.destroy_subscription(self._seeds)
        self._live.reset()
        del self._live  # with the images that it keeps

    def unload(self) -> None:
        while self._outputs:
            self.destroy_publisher(self._outputs.popitem()[1])
        del self._propagator

    def spin(self, stopper: Stopper) -> None:
        with stopper.finishing():
            while not stopper.stopping:
                for turn in range(_CALLBACKS):
                    self.executor.spin_once(timeout_sec=0 if turn else _NAP)
                if self.active:
                    self._step()

    def _step(self) -> None:
        self._collect()
        start = time.monotonic()
        if result := self._live.step():
            self._publish(*result)
            self._costs.append(time.monotonic() - start)
        if start - self._reported >= PERIOD:
            self._report(start - self._reported)
            self._reported = start

    def _add_image(self, image: CameraImage) -> None:
        self._newest = image
        self._live.image(image)

    def _collect(self) -> None:
        self._images.drain()
        for message in self._tracks.take():
            self._live.tracks(message.data)

    def _publish(self, image: CameraImage, labels: Labels) -> None:
        stamp = image.stamp if image.stamped else 0
        header = Header(stamp=Time(nanoseconds=max(stamp, 0)).to_msg(), frame_id=image.frame_id)
        for topic, build in (("masks", label_messages.mask_array), ("keypoints", label_messages.keypoint_array)):
            if self._outputs[topic].get_subscription_count():
                self._outputs[topic].publish(build(header, labels))
        if self._outputs["followed_detections"].get_subscription_count():
            count, boxes = len(labels.boxes), np.reshape(list(labels.boxes.values()), (-1, 4))
            rows = boxes, np.ones(count), [""] * count, np.array(list(labels.boxes), np.int64)
            self._outputs["followed_detections"].publish(encode_detections(stamp, image.frame_id, *rows))
        self._age = self._age_of(image)

    def _age_of(self, image: CameraImage | None) -> float | None:
        """Milliseconds since its capture."""
        now = self._time.now()
        return 1000 * (now - image.stamp) / SECOND if now and image and image.stamped else None

    def _serve_while_active(self, serve: Callable[[Any, Any], Any], request: Any, response: Any) -> Any:
        if self.active:
            return serve(request, response)
        response.message = NOT_ACTIVE
        return response

    def _seed_from_service(self, request: AddSeed.Request, response: AddSeed.Response) -> AddSeed.Response:
        try:
            response.id = self._seed(request.seed)
            response.success, response.message = True, f"Following object {response.id}"
        except ValueError as error:
            response.message = str(error)
        return response

    def _seed_from_topic(self, message: Seed) -> None:
        try:
            self.get_logger().info(f"Following object {self._seed(message)}")
        except ValueError as error:
            self.get_logger().warning(f"A seed was refused: {error}")

    def _seed(self, message: Seed) -> int:
        self._collect()
        stamp = message.header.stamp.sec * SECOND + message.header.stamp.nanosec
        return self._live.seed(label_messages.seed_of(message), stamp, message.id, message.discover)

    def _forget(self, request: Forget.Request, response: Forget.Response) -> Forget.Response:
        ids = self._live.propagator.ids
        response.success = request.id in ids
        response.message = f"Forgot object {request.id}" if response.success else f"The objects are: {ids}"
        self._live.forget(request.id)
        return response

    def _reset(self, _request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success, response.message = True, f"Forgot {len(self._live.propagator.ids)} objects"
        self._live.reset()
        return response

    def _report(self, seconds: float) -> None:
        self._tracks.match()
        live, health, silence = self._live, self._health, missing_images(self._images)
        for note in silence:
            health.note(*note)
        lost, self._images.lost = self._images.lost, 0
        if lost:
            health.note("lost_images", LOST_IMAGES, lost)
        costs, self._costs = self._costs, []
        lost_ids = ", ".join(map(str, sorted(live.lost)))
        values = {
            "objects": len(live.propagator.ids),
            "lost_objects": lost_ids or "none",
            "input_rate_hz": (live.images - self._images_before) / seconds,
            "output_rate_hz": len(costs) / seconds,
            "newest_input_age_ms": self._age_of(self._newest),
            "processing_ms": 1000 * float(np.median(costs)) if costs else None,
            "output_age_ms": self._age if costs else None,
            "received_images": live.images,
            "skipped_images": live.skipped,
            **dict.fromkeys(_ALWAYS_COUNTED, 0),
        }
        self._images_before = live.images
        if not self._newest:
            self._diagnostics.report_health(health, "Waiting for images", values, DiagnosticStatus.WARN)
            return
        level, state = DiagnosticStatus.OK, "Propagating" if live.propagator.ids else "Waiting for a seed"
        if lost_ids:
            level, state = DiagnosticStatus.WARN, f"Searching for lost objects: {lost_ids}"
        if silence:
            level = DiagnosticStatus.ERROR
        self._diagnostics.report_health(health, state, values, level, self._newest.frame_id)


def _warmed_up(settings: LiveSettings) -> Any:
    """With its kernels compiled or loaded, so that the first seed does not wait for them."""
    require("Label propagation", "timm", "transformers")
    from noougat_ros.propagation.propagator import Propagator

    propagator = Propagator(download=False, **settings.propagation.values() | {"backbone": settings.backbone})
    if settings.threads:
        import torch

        torch.set_num_threads(settings.threads)
    blank = np.zeros((64, 64, 3), np.uint8)
    propagator.seed_mask(blank, np.ones((64, 64), bool))
    propagator.update(blank)
    propagator.reset()
    return propagator
