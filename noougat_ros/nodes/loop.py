"""The thread that tracks. It does its chores just after a frame, when the next is furthest away."""

import statistics
import threading
import time
from collections import deque

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo
from vision_msgs.msg import Detection2DArray

from noougat_ros.formats.messages.camera import decode_camera_info
from noougat_ros.formats.messages.cdr import SECOND, MessageError
from noougat_ros.nodes.clock import NodeTime
from noougat_ros.nodes.eye_process import EyeProcess
from noougat_ros.nodes.inbox import Doorbell, Inbox, Letter
from noougat_ros.nodes.meter import Meter
from noougat_ros.nodes.reporter import PERIOD, Reporter
from noougat_ros.nodes.viewer_process import ViewerProcess
from noougat_ros.pipeline.camera import Pipeline
from noougat_ros.pipeline.warming import Warmer

_QUEUE = 1000  # deep, so that it is this loop that drops messages, and counts them
_CATCH_UP = 0.03  # seconds that may go to a backlog; what would take longer is dropped, oldest first
_CHORES = 0.25  # seconds between looks at the graph
_SILENCE = 2.5  # seconds without input before it is explained
_SIMULATED_NAP = SECOND // 200  # simulated time may run at any speed, so it is polled


class Loop:
    """Subscribes and tracks until `stop`. Hold `lock` to touch the pipeline from another thread."""

    def __init__(
        self,
        node: Node,
        clock: NodeTime,
        pipeline: Pipeline,
        meter: Meter,
        reporter: Reporter,
        viewer: ViewerProcess,
        lock: threading.Lock,
    ) -> None:
        self._node, self._pipeline, self._meter, self._reporter = node, pipeline, meter, reporter
        self._viewer, self._lock = viewer, lock
        self._camera_info = Inbox(node, CameraInfo, "camera_info", 1, latched=True)
        self.inboxes = self._subscribe()
        self.doorbell = Doorbell(node, *self.inboxes.values())
        self._clock = clock
        self._eye = None
        if pipeline.settings.use_images:
            self._eye = EyeProcess(node, node.settings.image_transport, clock, pipeline, self.doorbell.ring)
        self._warmer = Warmer(pipeline.settings.weights) if node.settings.warm_caches else None
        self._costs: deque[float] = deque([0.001], maxlen=5)
        self._chores_done = time.monotonic()
        self._heard = dict.fromkeys(self.inboxes, self._chores_done)
        self._silence_warning = _SILENCE
        self._running = True
        self._thread = threading.Thread(target=self._run, name="tracking", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._running = False
        self.doorbell.ring()
        self._thread.join()
        self._viewer.stop()
        if self._eye:
            self._eye.stop()
        for inbox in (*self.inboxes.values(), self._camera_info):
            inbox.close()

    def _subscribe(self) -> dict[str, Inbox]:
        """The inputs that tracking needs, by what they bring."""
        return {"detections": Inbox(self._node, Detection2DArray, "detections", _QUEUE)}

    def _run(self) -> None:
        while self._running:
            self.doorbell.wait(self._time_to_sleep())
            with self._lock:
                if self._pipeline.settings.box_space != "image":  # then the frame cannot do without the image's size
                    self._read_camera_info()
                if self._eye:  # first, since a frame can use only the images that came before it
                    self._meter.images += self._eye.deliver()
                for name, inbox in self.inboxes.items():
                    if letters := inbox.take():
                        self._track(name, letters)
                        self._heard[name] = time.monotonic()
                self._pipeline.tick()
                self._read_camera_info()
                if self._warmer and self._warmer.due <= time.monotonic_ns():
                    self._warmer.warm()
                else:
                    self._do_chores(time.monotonic())

    def _time_to_sleep(self) -> int:
        wait = self._pipeline.due - (self._clock.now() or time.monotonic_ns())
        if self._clock.simulated:
            wait = min(wait, _SIMULATED_NAP if self._pipeline.settings.forecast_rate else 10 * _SIMULATED_NAP)
        return round(min(wait, _CHORES * SECOND, self._warmer.due - time.monotonic_ns() if self._warmer else wait))

    def _track(self, name: str, letters: list[Letter]) -> None:
        pipeline, meter, arrival = self._pipeline, self._meter, time.monotonic_ns()
        kept = letters if len(letters) == 1 else letters[-max(1, int(_CATCH_UP / statistics.median(self._costs))) :]
        for data, received in kept:
            start = time.perf_counter()
            waited = max(time.time_ns() - received, 0) if received and not self._clock.simulated else 0
            pipeline.detections(data, waited)
            self._measure(time.perf_counter() - start)
        meter.received += len(letters)
        if self._warmer:
            self._warmer.heard(arrival)
        if dropped := len(letters) - len(kept):
            text = "Detections come faster than they can be tracked, so the oldest are dropped"
            pipeline.health.note("overload_drops", text, dropped)

    def _measure(self, seconds: float) -> None:
        self._costs.append(seconds)
        self._meter.costs.append(seconds)
        self._silence_warning = _SILENCE
        if (sighting := self._pipeline.sighting).stamped and (now := self._clock.now()):
            self._meter.ages.append((now - sighting.stamp) / SECOND)

    def _read_camera_info(self) -> None:
        for letter in self._camera_info.take():
            try:
                self._pipeline.camera_info(*decode_camera_info(letter.data))
            except MessageError as error:
                self._pipeline.health.note("refused_camera_infos", f"A camera_info was refused: {error}")

    def _do_chores(self, moment: float) -> None:
        if moment - self._chores_done >= _CHORES:
            self._chores_done = moment
            for inbox in (*self.inboxes.values(), self._camera_info):
                inbox.match()
            self._viewer.follow_listeners()
        if moment - self._meter.since >= PERIOD - 0.02:
            for name, inbox in self.inboxes.items():
                lost, inbox.lost = inbox.lost, 0
                if lost:
                    self._pipeline.health.note("lost_messages", f"Some {name} were lost on their way here", lost)
            quietest = min(self._heard, key=self._heard.__getitem__)
            silence = self._explain_silence(quietest, moment - self._heard[quietest])
            self._meter.report(self._reporter, self._pipeline, self._clock.now(), silence)

    def _explain_silence(self, name: str, seconds: float) -> str:
        if seconds < max(_SILENCE, self._pipeline.settings.stale_timeout if self._meter.received else 0):
            return ""
        inbox = self.inboxes[name]
        text = f"No {name} on {inbox.topic} for {seconds:.0f} s. {inbox.explain_silence()}"
        if seconds >= self._silence_warning:
            self._silence_warning = 10 * seconds
            self._node.get_logger().warning(text)
        return text
