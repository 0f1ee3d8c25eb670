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
from noougat_ros.pipeline.blind_zones import Walls, paths_with_walls, walls_for, with_walls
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
        if not (wanted := [topic for topic in WORLD_TOPIC_TYPES if self._wanted(topic)]):
            return
        forecast = self._pipeline.predict(now)
        if OBJECTS in wanted:
            self._send(OBJECTS, self._object_array(result, forecast, now))
        walls = self._walls(result, now)
        if self._may_speak(result):
            if self._pipeline.odometry.is_known(now):  # or else a wall has no place in the world
                if PREDICTED_3D in wanted or AUTOWARE_PREDICTED in wanted:
                    self._send_predicted(forecast, walls, wanted)
                if walls and self._pipeline.scheduler.overdue:
                    self._send_tracked(result.objects, walls, max(result.stamp, now))
            if CLOUD in wanted:
                self._send(CLOUD, self._cloud(result.objects, forecast, walls, now))
        if MARKERS in wanted and (abs(now - self._drawn[0]) >= _MARKER_INTERVAL or result.status != self._drawn[1]):
            self._drawn = now, result.status
            self._send(MARKERS, self._markers(result, forecast, walls))

    def frame(self, result: WorldResult) -> None:
        if self._may_speak(result) and (self._wanted(TRACKED_3D) or self._wanted(AUTOWARE_TRACKED)):
            self._send_tracked(result.objects, self._walls(result, self._pipeline.clock()), result.stamp)

    def _may_speak(self, result: WorldResult) -> bool:
        return result.status is Status.OK or self._pipeline.settings.obstacles.when_blind == "block"

    def _walls(self, result: WorldResult, now: int) -> Walls | None:
        if result.status is Status.OK:
            return None
        settings, odometry = self._pipeline.settings, self._pipeline.odometry
        stamp, pose, velocity = now + round(settings.planner.lead * SECOND), result.pose, np.zeros(3)
        if odometry.is_known(now):
            (pose,), velocity = odometry.predict(stamp, np.zeros(1))
        footprint = read_footprint(settings.obstacles.footprint)
        return walls_for(result.sensors, footprint, stamp, np.eye(4) if pose is None else pose, velocity)

    def _send(self, topic: str, fields: dict[str, Any]) -> None:
        self._publish(topic, self._writers[WORLD_TOPIC_TYPES[topic]].write(fields))

    def _object_array(self, result: WorldResult, forecast: WorldForecast, now: int) -> dict[str, Any]:
        frame_id = self._pipeline.settings.world_frame
        latency = (now - result.stamp) / SECOND if result.frame.stamped and now else None
        heading = Heading(result.stamp, frame_id, result.status, latency, (0, 0), result.cause)
        poses = np.zeros((0, 7)) if forecast.robot_poses is None else pose_vectors(forecast.robot_poses)
        fields = heading_fields(heading, result.sensors) | robot_fields(poses, forecast.robot_velocity)
        return fields | object_fields(result.objects, forecast.stamps, forecast.paths, forecast.time_to_collision)

    def _send_tracked(self, objects: Objects, walls: Walls | None, stamp: int) -> None:
        frame_id, objects = self._pipeline.settings.world_frame, with_walls(objects, walls)
        if self._wanted(TRACKED_3D):
            self._send(TRACKED_3D, detection_3d_fields(stamp, frame_id, objects))
        if self._wanted(AUTOWARE_TRACKED):
            self._send(AUTOWARE_TRACKED, tracked_fields(stamp, frame_id, objects[self._heeded(objects)], self._run))

    def _send_predicted(self, forecast: WorldForecast, walls: Walls | None, wanted: Collection[str]) -> None:
        """Forecasts stop advancing when the sensors have long been silent, but a wall's stamp must stay fresh."""
        settings, start = self._pipeline.settings, forecast.stamps[0]
        stamp, frame_id = max(start, walls.stamp) if walls else start, settings.world_frame
        ahead = with_walls(self._pipeline.tracker.forecast(start / SECOND), walls)
        if PREDICTED_3D in wanted:
            self._send(PREDICTED_3D, detection_3d_fields(stamp, frame_id, ahead))
        if AUTOWARE_PREDICTED in wanted:
            heeded, paths = self._heeded(ahead), paths_with_walls(forecast.paths, ahead)
            paths = PredictedPaths(paths.stamps, *(column[heeded] for column in paths[1:]))
            step = round(settings.obstacles.path_step * SECOND)
            self._send(AUTOWARE_PREDICTED, predicted_fields(stamp, frame_id, ahead[heeded], self._run, paths, step))

    def _cloud(self, objects: Objects, forecast: WorldForecast, walls: Walls | None, now: int) -> dict[str, Any]:
        """In the base frame, which Nav2 measures ranges from, at a stamp that TF has reached."""
        settings, paths, count = self._pipeline.settings, forecast.paths, len(forecast.stamps)
        stamp, seen, sizes = now, np.zeros((0, count, 4)), np.zeros((0, 3))
        if forecast.robot_poses is not None:
            (stamp, pose), heeded = self._pipeline.odometry.latest(now), self._heeded(objects)
            seen, sizes = seen_from(pose[None], paths.positions[heeded], paths.headings[heeded]), objects.sizes[heeded]
        if walls:
            standing = np.pad(walls.centres, ((0, 0), (0, 1)))[:, None].repeat(count, axis=1)
            seen, sizes = np.concatenate([seen, standing]), np.concatenate([sizes, walls.sizes])
        times = settings.obstacles.path_step * np.arange(count)
        return cloud_fields(stamp, settings.base_frame, occupied_points(seen, sizes, times, settings.obstacles))

    def _markers(self, result: WorldResult, forecast: WorldForecast, walls: Walls | None) -> dict[str, Any]:
        settings, collisions = self._pipeline.settings, forecast.time_to_collision
        ahead = self._pipeline.tracker.forecast(forecast.stamps[0] / SECOND)
        faint = result.objects.coasting | (ahead.existence < settings.min_existence)
        groups = object_markers(result.stamp, settings.world_frame, ahead, forecast.paths, faint, collisions)
        warning = result.cause and textwrap.fill(f"{result.status.name}: {result.cause}", 60)
        centres, sizes = (walls.centres, walls.sizes) if walls else np.zeros((2, 0, 3))
        footprint = read_footprint(settings.obstacles.footprint)
        groups += robot_markers(settings.base_frame, footprint, centres, sizes, warning)
        longest_gap = max(settings.planner.stale_timeout, 1 / (settings.planner.forecast_rate or math.inf))
        return marker_fields(groups, round(2 * longest_gap * SECOND))

    def _heeded(self, objects: Objects) -> Array:
        return objects.existence >= self._pipeline.settings.obstacles.obstacle_existence


def compile_world() -> None:
    """Put every kernel that a world pipeline and its topics use in the cache."""
    WorldTopicSink(WorldPipeline(WorldPipelineSettings(), lambda: 1, no_warning), lambda _topic, _data: None)
