"""world_node's outputs as messages, built only for those who want them.

`objects` has a status. In the others, walls stand for what a failed sensor cannot see, or else nothing is published.
"""

import math
import textwrap
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from noougat_ros.core import SECOND, Array, no_warning
from noougat_ros.formats.encoders.autoware import predicted_fields, tracked_fields
from noougat_ros.formats.encoders.cloud import cloud_fields
from noougat_ros.formats.encoders.columns import pose_vectors
from noougat_ros.formats.encoders.detections_3d import detection_3d_fields
from noougat_ros.formats.encoders.markers import marker_fields, object_markers, robot_markers
from noougat_ros.formats.encoders.objects import heading_fields, object_fields, robot_fields
from noougat_ros.formats.encoders.writer import MessageWriter
from noougat_ros.formats.messages.tracks import Heading, Status
from noougat_ros.formats.messages.world_types import (
    AUTOWARE_PREDICTED,
    AUTOWARE_TRACKED,
    CLOUD,
    MARKERS,
    OBJECTS,
    PREDICTED_3D,
    TRACKED_3D,
    WORLD_TOPIC_TYPES,
)
from noougat_ros.pipeline.blind_zones import blind_sides, paths_with_walls, walls, with_walls
from noougat_ros.pipeline.collisions import occupied_points, seen_from
from noougat_ros.pipeline.footprint import read_footprint
from noougat_ros.pipeline.world import WorldPipeline
from noougat_ros.pipeline.world_settings import WorldPipelineSettings
from noougat_ros.pipeline.world_sinks import WorldForecast, WorldResult, WorldSink
from noougat_ros.world.objects import Objects, PredictedPaths

_MARKER_INTERVAL = SECOND // 30  # at least, since RViz takes longer over them than it takes to write them


class WorldTopicSink(WorldSink):
    """`publish` takes a topic of WORLD_TOPIC_TYPES and a message's bytes. `wanted` says whether one is worth building.

    Args:
        installed: Write the types as the sourced workspaces define them, and not as bags' typestore does.
        run: A number that keeps these objects' UUIDs apart from those of another run.
    """

    follows_clock = True

    def __init__(
        self,
        pipeline: WorldPipeline,
        publish: Callable[[str, bytes], object],
        wanted: Callable[[str], bool] = lambda _topic: True,
        *,
        installed: bool = False,
        run: int = 1,
    ) -> None:
        self._pipeline, self._publish, self._wanted, self._run = pipeline, publish, wanted, run
        self._writers = {kind: MessageWriter(kind, installed=installed) for kind in set(WORLD_TOPIC_TYPES.values())}
        self._drawn = -math.inf, Status.OK
        occupied_points(np.zeros((0, 1, 4)), np.zeros((0, 3)), np.zeros(1), pipeline.settings.obstacles)

    def forecast(self, result: WorldResult, now: int) -> None:
        if wanted := [topic for topic in WORLD_TOPIC_TYPES if self._wanted(topic)]:
            forecast = self._pipeline.predict(now)
            if OBJECTS in wanted:
                self._send_objects(result, forecast, now)
            if result.status is Status.OK or self._pipeline.settings.obstacles.when_blind == "block":
                self._send_predicted(result, forecast, wanted)
                if CLOUD in wanted:
                    self._send_cloud(result, forecast, now)
                if (
                    self._pipeline.scheduler.overdue
                    and result.status is not Status.OK
                    and forecast.robot_poses is not None
                ):
                    self._send_tracked(result, forecast.robot_poses[0], result.stamp or now)
            if MARKERS in wanted and (abs(now - self._drawn[0]) >= _MARKER_INTERVAL or result.status != self._drawn[1]):
                self._drawn = now, result.status
                self._send_markers(result, forecast)

    def frame(self, result: WorldResult) -> None:
        assert result.pose is not None
        if result.status is Status.OK or self._pipeline.settings.obstacles.when_blind == "block":
            self._send_tracked(result, result.pose, result.stamp)

    def _send(self, topic: str, fields: dict[str, Any]) -> None:
        self._publish(topic, self._writers[WORLD_TOPIC_TYPES[topic]].write(fields))

    def _send_objects(self, result: WorldResult, forecast: WorldForecast, now: int) -> None:
        latency = (now - result.stamp) / SECOND if result.frame.stamped and now else None
        heading = Heading(
            result.stamp, self._pipeline.settings.world_frame, result.status, latency, (0, 0), result.cause
        )
        poses = np.zeros((0, 7)) if forecast.robot_poses is None else pose_vectors(forecast.robot_poses)
        fields = heading_fields(heading, result.sensors) | robot_fields(poses, forecast.robot_velocity)
        self._send(
            OBJECTS, fields | object_fields(result.objects, forecast.stamps, forecast.paths, forecast.time_to_collision)
        )

    def _send_tracked(self, result: WorldResult, pose: Array, stamp: int) -> None:
        frame_id = self._pipeline.settings.world_frame
        if self._wanted(TRACKED_3D):
            self._send(TRACKED_3D, detection_3d_fields(stamp, frame_id, self._walled(result.objects, result, pose)))
        if self._wanted(AUTOWARE_TRACKED):
            objects = self._walled(result.objects, result, pose)
            self._send(AUTOWARE_TRACKED, tracked_fields(stamp, frame_id, objects[self._heeded(objects)], self._run))

    def _send_predicted(self, result: WorldResult, forecast: WorldForecast, wanted: Collection[str]) -> None:
        """Without the robot's pose a wall has no place in the world, so nothing is published."""
        if forecast.robot_poses is None or not (PREDICTED_3D in wanted or AUTOWARE_PREDICTED in wanted):
            return
        settings, stamp = self._pipeline.settings, forecast.stamps[0]
        ahead = self._walled(self._pipeline.tracker.forecast(stamp / SECOND), result, forecast.robot_poses[0])
        if PREDICTED_3D in wanted:
            self._send(PREDICTED_3D, detection_3d_fields(stamp, settings.world_frame, ahead))
        if AUTOWARE_PREDICTED in wanted:
            heeded, paths = self._heeded(ahead), paths_with_walls(forecast.paths, ahead)
            paths = PredictedPaths(paths.stamps, *(column[heeded] for column in paths[1:]))
            step = round(settings.obstacles.path_step * SECOND)
            self._send(
                AUTOWARE_PREDICTED, predicted_fields(stamp, settings.world_frame, ahead[heeded], self._run, paths, step)
            )

    def _send_cloud(self, result: WorldResult, forecast: WorldForecast, now: int) -> None:
        """In the base frame, which Nav2 measures ranges from, at a stamp that TF has reached."""
        settings, odometry, paths = self._pipeline.settings, self._pipeline.odometry, forecast.paths
        centres, sizes = self._walls(result)
        seen = np.repeat(np.c_[centres, np.zeros(len(centres))][:, None], len(forecast.stamps), axis=1)
        stamp = now
        if forecast.robot_poses is not None:
            stamp, pose = odometry.latest(now)
            heeded = self._heeded(result.objects)
            seen = np.concatenate([seen, seen_from(pose[None], paths.positions[heeded], paths.headings[heeded])])
            sizes = np.concatenate([sizes, result.objects.sizes[heeded]])
        times = settings.obstacles.path_step * np.arange(len(forecast.stamps))
        self._send(
            CLOUD, cloud_fields(stamp, settings.base_frame, occupied_points(seen, sizes, times, settings.obstacles))
        )

    def _send_markers(self, result: WorldResult, forecast: WorldForecast) -> None:
        settings, objects = self._pipeline.settings, result.objects
        ahead = self._pipeline.tracker.forecast(forecast.stamps[0] / SECOND)
        faint = objects.coasting | (objects.existence < settings.min_existence)
        warning = result.cause and textwrap.fill(f"{result.status.name}: {result.cause}", 60)
        groups = object_markers(
            result.stamp, settings.world_frame, ahead, forecast.paths, faint, forecast.time_to_collision
        )
        groups += robot_markers(
            settings.base_frame, read_footprint(settings.obstacles.footprint), *self._walls(result), warning
        )
        rate = settings.planner.forecast_rate
        self._send(
            MARKERS,
            marker_fields(groups, round(max(2 / rate if rate else 0, 2 * settings.planner.stale_timeout, 1) * SECOND)),
        )

    def _walls(self, result: WorldResult) -> tuple[Array, Array]:
        return walls(read_footprint(self._pipeline.settings.obstacles.footprint), blind_sides(result))

    def _walled(self, objects: Objects, result: WorldResult, pose: Array) -> Objects:
        sides = blind_sides(result)
        return with_walls(objects, sides, *self._walls(result), pose) if sides else objects

    def _heeded(self, objects: Objects) -> Array:
        return objects.existence >= self._pipeline.settings.obstacles.obstacle_existence


def compile_world() -> None:
    """Put every kernel that a world pipeline and its topics use in the cache."""
    WorldTopicSink(WorldPipeline(WorldPipelineSettings(), lambda: 1, no_warning), lambda _topic, _data: None)
