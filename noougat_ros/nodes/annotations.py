"""`image_annotations`, for Foxglove. It is advertised where foxglove_msgs is installed."""

from rclpy.node import Node

from noougat_ros.formats.encoders.annotations import ANNOTATIONS, ANNOTATIONS_TYPE, annotation_fields
from noougat_ros.formats.encoders.writer import MessageWriter
from noougat_ros.formats.existence import counted
from noougat_ros.nodes.detector_subscription import installed_class
from noougat_ros.pipeline.pipeline import Pipeline
from noougat_ros.pipeline.sinks import Result, Sink

_DEPTH = 10


class AnnotationTopic(Sink):
    """Adds itself to the pipeline's sinks. It loads a kernel, so make it where the pipeline is made."""

    def __init__(self, node: Node, pipeline: Pipeline) -> None:
        self._node, self._pipeline, self._publisher = node, pipeline, None
        if kind := installed_class(ANNOTATIONS_TYPE):
            self._writer = MessageWriter(ANNOTATIONS_TYPE, installed=True)
            self._publisher = node.create_publisher(kind, ANNOTATIONS, _DEPTH)
            pipeline.sinks.append(self)

    def frame(self, result: Result) -> None:
        if self._publisher and self._publisher.get_subscription_count():
            thin = ~counted(result.tracks, self._pipeline.settings.min_existence)
            warning = result.cause and f"{result.status.name}: {result.cause}"
            fields = annotation_fields(result.frame.stamp, result.tracks, thin, warning, result.frame.image_size[1])
            self._publisher.publish(self._writer.write({key: fields[key] for key in fields if self._writer.has(key)}))

    silence = frame

    def close(self) -> None:
        if self._publisher:
            self._node.destroy_publisher(self._publisher)
