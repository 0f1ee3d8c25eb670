"""What planners and viewers get, read back, and held to each one's conventions."""

import math

import numpy as np
import pytest
from world_bench import CAR, MS, START, WorldBench, placed, points_of, standing, xyz

from noougat_ros.core.compiling import KernelCache
from noougat_ros.formats.encoders import writer
from noougat_ros.formats.encoders.autoware import label_number
from noougat_ros.formats.messages.tracks import Status
from noougat_ros.formats.messages.world_types import WORLD_TOPIC_TYPES
from noougat_ros.pipeline import collisions, odometry
from noougat_ros.pipeline.collisions import times_to_collision
from noougat_ros.pipeline.footprint import read_footprint

EAST, NORTH = 500_000.0, 5_400_000.0
BODY = "[[2, 1], [-1, 1], [-1, -1], [2, -1]]"


def seconds(time):
    return time.sec + time.nanosec / 1e9


def yaw(pose):
    return 2 * math.atan2(pose.orientation.z, pose.orientation.w)


@pytest.fixture(scope="module")
def road():
    """The robot drives north at 10 m/s, 14 m behind a car at 5 m/s, and passes a parked one. The map is UTM's."""

    def cars(time):
        return [
            standing(EAST, NORTH + 24 + 5 * time, CAR, math.pi / 2),
            standing(EAST - 4, NORTH + 26, CAR, math.pi / 2),
        ]

    bench = WorldBench(sensors=["lidar"], footprint=BODY, lead=0.05, cloud_range=25.0)
    return bench.drive(20, cars, pose=lambda time: placed(EAST, NORTH + 10 * time, 0, math.pi / 2), label="car")


def test_objects_holds_every_field_of_the_librarys(road):
    message, objects = road.last(), road.result.objects
    assert (message.status, message.format, message.cause, message.header.frame_id) == (Status.OK, 1, "", "odom")
    assert (seconds(message.header.stamp), message.latency) == pytest.approx((objects.stamp, 0.05))
    stamps = list(map(seconds, message.stamps))
    assert stamps == pytest.approx(objects.stamp + 0.1 + 0.25 * np.arange(13))
    paths = road.pipeline.tracker.paths(stamps)
    for row, (sent, own) in enumerate(zip(message.objects, objects, strict=True)):
        assert (sent.id, sent.class_id, sent.score, sent.coasting) == (own.id, "car", 0.9, False)
        assert (sent.existence, sent.stationary) == (own.existence, own.stationary)
        assert (sent.heading, sent.yaw_rate) == (own.heading, own.yaw_rate)
        assert [*xyz(sent.position), *xyz(sent.velocity), *xyz(sent.size)] == [*own.position, *own.velocity, *own.size]
        assert list(sent.covariance) == list(own.covariance.flat)
        got = [(*xyz(point.position), *xyz(point.velocity), point.heading, *point.covariance) for point in sent.path]
        columns = (
            paths.positions[row],
            paths.velocities[row],
            paths.headings[row],
            paths.covariances[row].reshape(-1, 4),
        )
        assert np.array(got) == pytest.approx(np.column_stack(columns), abs=1e-4)


def test_the_time_to_collision_is_from_bumper_to_bumper(road):
    message = road.last()
    gap = 24 - 5 * (road.seconds + 0.1) - 2 - CAR[0] / 2
    assert [one.time_to_collision for one in message.objects] == [pytest.approx(gap / 5, abs=0.1), math.inf]
    assert xyz(message.robot_velocity) == pytest.approx((0, 10, 0), abs=1e-3)
    end = message.robot_path[-1]
    assert (*xyz(end.position), yaw(end)) == pytest.approx(
        (EAST, NORTH + 10 * (road.seconds + 3.1), 0, math.pi / 2), abs=0.01
    )


def test_the_robots_path_follows_its_turn_and_ignores_a_jump_of_its_pose():
    def circling(time):
        return placed(10 * math.sin(time / 2) + 30 * (time > 0.9), 10 - 10 * math.cos(time / 2), 0, time / 2)

    bench = WorldBench(sensors=["lidar"]).drive(10, pose=circling)
    assert xyz(bench.last().robot_path[-1].position) == pytest.approx(circling(bench.seconds + 3.05)[:3, 3], abs=0.05)


def test_times_to_collision_agree_with_stepping_through_time():
    rng, footprint, times = (
        np.random.default_rng(0),
        read_footprint("[[2, 0], [-1, 1], [0, 0], [-1, -1]]"),
        np.arange(4.0),
    )
    starts, velocities = rng.uniform(-8, 8, (300, 2)), rng.uniform(-6, 6, (300, 2))
    headings, sizes = rng.uniform(-4, 4, 300), rng.uniform(0.1, 4, (300, 3))
    paths = np.zeros((300, 4, 4))
    paths[..., :2], paths[..., 3] = starts[:, None] + times[:, None] * velocities[:, None], headings[:, None]
    found = times_to_collision(paths, sizes, times, footprint, 3.0)
    cv2, fine = pytest.importorskip("cv2"), np.arange(0, 3, 0.02)

    def overlaps(row, time):
        box = cv2.boxPoints((starts[row] + time * velocities[row], sizes[row, :2], math.degrees(headings[row])))
        return cv2.intersectConvexConvex(box, footprint.astype(np.float32))[0] > 0

    stepped = np.array([next((time for time in fine if overlaps(row, time)), np.inf) for row in range(300)])
    touching = np.isfinite(stepped)
    assert touching.sum() > 40
    assert found[touching] == pytest.approx(stepped[touching] - 0.01, abs=0.011)
    assert np.isfinite(found[~touching]).sum() <= 2  # corners that graze between two steps
    paths[..., 2] = 30
    assert np.isinf(times_to_collision(paths, sizes, times, footprint, 3.0)).all()


def test_detection_arrays_are_at_capture_and_at_the_planners_time(road):
    for topic, ahead in (("tracked_detections_3d", 0), ("predicted_detections_3d", 0.1)):
        message, objects = road.last(topic), road.pipeline.tracker.forecast(road.result.objects.stamp + ahead)
        assert (seconds(message.header.stamp), message.header.frame_id) == (pytest.approx(objects.stamp), "odom")
        for sent, own in zip(message.detections, objects, strict=True):
            (result,) = sent.results
            assert (sent.id, result.hypothesis.class_id, result.hypothesis.score) == (str(own.id), "car", own.existence)
            assert (sent.header, result.pose.pose) == (message.header, sent.bbox.center)
            got = *xyz(sent.bbox.center.position), *xyz(sent.bbox.size), yaw(sent.bbox.center)
            assert got == pytest.approx((*own.position, *own.size, own.heading), abs=1e-4)
            assert result.pose.covariance.reshape(6, 6)[:3, :3] == pytest.approx(own.covariance[:3, :3], abs=1e-4)


def test_autowares_twist_is_along_the_objects_own_axes_and_its_path_starts_at_its_pose(road):
    moving, parked = road.last("autoware/tracked_objects").objects
    assert xyz(moving.kinematics.twist_with_covariance.twist.linear) == pytest.approx((5, 0, 0), abs=0.2)
    assert math.sin(yaw(moving.kinematics.pose_with_covariance.pose)) == pytest.approx(1, abs=0.01)
    along_north = road.result.objects.covariances[0, 4, 4]
    assert moving.kinematics.twist_with_covariance.covariance[0] == pytest.approx(along_north, rel=0.02)
    flags = [(one.kinematics.is_stationary, one.kinematics.orientation_availability) for one in (moving, parked)]
    assert flags == [(False, 2), (True, 1)]
    assert [(one.label, one.probability) for one in moving.classification] == [(1, 1.0)]
    assert (moving.shape.type, *xyz(moving.shape.dimensions)) == pytest.approx((0, *CAR), abs=0.1)
    assert 0.5 < moving.existence_probability <= 1

    message = road.last("autoware/predicted_objects")
    predicted, (path,) = message.objects[0], message.objects[0].kinematics.predicted_paths
    assert bytes(predicted.object_id.uuid) == bytes(moving.object_id.uuid) != bytes(parked.object_id.uuid)
    assert message.header.stamp == road.last().stamps[0]
    assert path.path[0] == predicted.kinematics.initial_pose_with_covariance.pose
    assert (seconds(path.time_step), path.confidence, len(path.path)) == (0.25, 1.0, 13)
    assert path.path[4].position.y - path.path[0].position.y == pytest.approx(5, abs=0.3)
    assert list(map(label_number, ["Person", "cyclist", "hazard", "under drivable", "sofa"])) == [7, 6, 9, 11, 0]


def test_the_cloud_is_in_the_base_frame_and_covers_where_objects_are_and_soon_will_be(road):
    message = road.last("obstacle_cloud")
    assert (message.header.frame_id, seconds(message.header.stamp)) == ("base_link", road.result.objects.stamp)
    points = points_of(message)
    assert set(points["z"]) == {0.25}  # within the heights that Nav2's costmaps and collision monitor take by default
    lane, centre = points[np.abs(points["y"]) < 2], 24 - 5 * road.seconds + 0.5
    now = lane[lane["time_ahead"] == 0]
    assert (now["x"].min(), now["x"].max()) == pytest.approx((centre - 2.1, centre + 2.1), abs=0.2)
    assert (lane["x"].max(), lane["y"].max()) == pytest.approx((centre + 2.1 + 5, 0.9), abs=0.3)
    assert len(lane) == pytest.approx((4.3 + 5) * 1.85 / 0.01, rel=0.1)  # without holes
    assert 0.8 < lane["time_ahead"].max() <= 1


def test_markers_replace_the_last_ones_and_each_is_one_that_rviz_accepts(road):
    first, *markers = road.last("markers").markers
    assert first.action == first.DELETEALL
    assert len({(one.ns, one.id) for one in (first, *markers)}) == len(markers) + 1 == 10
    for one in markers:
        assert one.header.frame_id == ("base_link" if one.ns == "footprint" else "odom")
        assert min(one.color.a, seconds(one.lifetime), one.scale.z if one.text else one.scale.x) > 0
        assert math.hypot(one.pose.orientation.z, one.pose.orientation.w) == pytest.approx(1)
    assert [one.text.count("\n") for one in markers if one.type == one.TEXT_VIEW_FACING] == [1, 0]
    assert next(one for one in markers if one.ns == "paths").points[4].y == pytest.approx(5, abs=0.3)


def walls_in(bench):
    """Each output's walls, as where they are from the origin."""
    found = {
        topic: [
            one.bbox.center
            for one in bench.last(topic).detections
            if one.results[0].hypothesis.class_id == "blind_zone"
        ]
        for topic in ("tracked_detections_3d", "predicted_detections_3d")
    }
    unknown = [
        [one.kinematics for one in bench.last(f"autoware/{kind}_objects").objects if not one.classification[0].label]
        for kind in ("tracked", "predicted")
    ]
    found["tracked"] = [one.pose_with_covariance.pose for one in unknown[0]]
    found["predicted"] = [one.predicted_paths[0].path[-1] for one in unknown[1]]
    found["markers"] = [one.pose for one in bench.last("markers").markers if one.ns == "blind_zones"]
    (walls,) = {
        tuple((round(one.position.x, 2), round(one.position.y, 2)) for one in poses) for poses in found.values()
    }
    points = points_of(bench.last("obstacle_cloud"))
    for x, y in [(0.8, 0), (0, 0.8), (-0.8, 0), (0, -0.8)]:
        assert (np.hypot(points["x"] - x, points["y"] - y) < 0.1).any() == ((x, y) in walls)
    return walls


def test_a_dead_sensors_part_of_the_world_reads_as_clear_in_no_output():
    bench = WorldBench(sensors=["front", "rear"]).drive(6, [standing(8, 0)])
    assert walls_in(bench) == ()
    message = bench.drive(9, [standing(8, 0)], names=["front"]).last()
    assert (message.status, message.cause) == (Status.BLIND, "rear: The detector is silent on rear/detections")
    front, rear = message.sensors
    assert (front.status, rear.status, len(message.objects)) == (Status.OK, Status.STALE, 1)
    assert (abs(rear.view_direction), rear.view_width) == pytest.approx((math.pi, 2 * math.atan(320 / 500)))
    assert walls_in(bench) == ((-0.8, 0),)
    assert "rear" in next(one.text for one in bench.last("markers").markers if one.ns == "status")

    message = bench.drive(9, names=()).last()
    assert (message.status, [one.coasting for one in message.objects]) == (Status.STALE, [True])
    assert walls_in(bench) == ((0.8, 0), (-0.8, 0))
    assert walls_in(bench.drive(2)) == ()


def test_a_wall_stays_fresh_and_ahead_of_a_robot_that_drives_on():
    def driving(time):
        return placed(0, 20 * time, 0, math.pi / 2)

    bench = WorldBench(forecast_rate=10.0).drive(5, pose=driving).drive(60, names=(), pose=driving)
    bench.wait(100 * MS)
    for topic in ("tracked_detections_3d", "predicted_detections_3d"):
        message = bench.last(topic)
        stamp, (wall,) = seconds(message.header.stamp), message.detections
        assert 0 <= bench.now / 1e9 - stamp <= 0.1
        near, far = wall.bbox.center.position.y + np.array([-0.5, 0.5]) * wall.bbox.size.x - 20 * (stamp - START / 1e9)
        assert (near, far, yaw(wall.bbox.center)) == pytest.approx((0.55, 21.05, math.pi / 2), abs=0.01)


def test_nothing_coasts_between_the_bursts_of_slow_sensors():
    bench = WorldBench(sensors=[f"camera{index}" for index in range(6)], wanted=["objects"])
    for _ in range(8):
        bench.wait(300 * MS)
        between = bench.result
        for name in bench.cameras:
            bench.wait(MS)
            bench.move()
            bench.detect([standing(8, 0)], name)
    assert (between.status, list(between.objects.coasting)) == (Status.OK, [False])


def test_a_backlog_is_answered_once():
    bench = WorldBench(sensors=["front", "rear"]).drive(1).drive(1, names=())
    bench.sent.clear()
    with bench.pipeline.together():
        bench.detect([], "front")
        bench.detect([], "rear")
    assert [len(bench.sent[topic]) for topic in ("objects", "tracked_detections_3d")] == [1, 1]
    assert [sensor.stamp for sensor in bench.last().sensors] == [bench.last().header.stamp] * 2


def test_without_a_pose_only_the_cloud_goes_on_and_it_surrounds_the_robot():
    bench = WorldBench(sensors=["lidar"]).drive(6, [standing(8, 0)])
    bench.wait(1100 * MS)
    bench.sent.clear()
    bench.wait(500 * MS)
    assert set(bench.sent) == {"objects", "markers", "obstacle_cloud"}
    assert [one.time_to_collision for one in bench.last().objects] == [0]
    points = points_of(bench.last("obstacle_cloud"))
    assert len(set(np.arctan2(points["y"], points["x"]).round(1))) > 60


def test_silence_is_for_planners_with_a_watchdog():
    bench = WorldBench(sensors=["front", "rear"], when_blind="silence").drive(3, names=["front"])
    assert set(bench.sent) == {"objects", "markers"}
    assert set(bench.drive(1).sent) == set(WORLD_TOPIC_TYPES)


def test_an_optional_sensor_may_fail_but_not_the_last_one():
    bench = WorldBench(sensors=["front", "rear"], optional=True).drive(3, names=["front"])
    assert (bench.last().status, bench.last().sensors[1].status, walls_in(bench)) == (Status.OK, Status.WAITING, ())
    assert bench.drive(9, names=()).last().status == Status.STALE
    assert len(walls_in(bench)) == 4


def test_a_fixed_rate_holds_and_only_what_is_listened_to_is_built():
    bench = WorldBench(sensors=["front", "rear"], forecast_rate=25.0, wanted=["objects"]).drive(1)
    bench.sent.clear()
    bench.drive(10)
    assert {topic: len(sent) for topic, sent in bench.sent.items()} == {"objects": 25}


def test_no_kernel_is_left_to_compile_once_the_pipeline_and_its_sink_are_made(road):
    """Another layout of an array would be compiled in the middle of a drive."""
    WorldBench(sensors=["front", "lidar"]).drive(3, [standing(8, 0)], names=["front"]).drive(
        3, [standing(8, 0), standing(5, 1)]
    )
    kernels = [
        one for module in (collisions, odometry, writer) for one in vars(module).values() if getattr(one, "_cache", 0)
    ]
    assert [len(one.signatures) for one in kernels if type(one._cache) is KernelCache] == [1] * 5
