"""Several sensors at once: at their own rates and delays, silent, or wrong."""

import numpy as np
import pytest
from solids import Street, Thing, camera, nearest, pose, sure, times


def traffic(t):
    cars = [Thing("car", 20 + 10 * t, 0), Thing("car", 28 + 11 * t, 4), Thing("car", 16 + 9 * t, -4)]
    return [*cars, Thing("car", 34 + 10 * t, -8)]


def test_one_object_has_one_id_as_it_passes_between_cameras():
    cameras = {str(k): camera(k * np.pi / 2, focal=560) for k in range(4)}
    street, ids = Street(cameras), set()
    for t in times(14):
        car = Thing("car", 14 * np.cos(t / 2), 14 * np.sin(t / 2), t / 2 + np.pi / 2)
        for name in cameras:
            objects = street.film(t, [car], name)
        ids |= set(sure(objects).ids.tolist())
        assert nearest(objects, car)[1] < 2.5
    assert len(ids) == 1


def test_cameras_that_overlap_give_each_person_one_row_in_the_right_place():
    cameras = {"west": camera(0, 0.2, (-14, 0, 3)), "south": camera(np.pi / 2, 0.2, (0, -14, 3))}
    street = Street(cameras)
    for t in times(4, rate=2):
        people = [Thing("person", x + t * way, y, size=(0.5, 0.5, tall)) for x, y, way, tall in
                  ((-3, 2, 1, 1.55), (3, -1, -1, 1.95), (0, 4, 0, 1.7), (-1, -3, 0.5, 1.85))]  # fmt: skip
        for name in cameras:
            objects = street.film(t, people, name)
    assert sorted(objects.ids) == [1, 2, 3, 4]
    assert max(nearest(objects, person)[1] for person in people) < 0.2


def test_a_slow_sensors_older_stamp_is_used():
    street, tall = Street(), (4.6, 1.9, 1.8)  # by its height alone it seems 4 m nearer
    for frame, t in enumerate(times(3, rate=20)):
        street.move(t, pose(10 * t))
        objects = street.film(t, [Thing("car", 25 + 12 * t, 0, size=tall)])
        if frame % 4 == 0 and t >= 0.4:
            then = t - 0.35
            objects = street.scan(then, [Thing("car", 25 + 12 * then, 0, size=tall)], robot=pose(10 * then))
    assert (objects.stamp, len(objects), street.tracker.counts.late_frames) == (3.0, 1, 0)
    assert objects.positions[0, 0] == pytest.approx(61, abs=0.4)
    assert objects.velocities[0, 0] == pytest.approx(12, abs=0.4)


@pytest.mark.parametrize("fault", ["silent", "empty", "turned", "noise", "ahead", "behind"])
def test_one_sensor_that_goes_wrong_does_not_spoil_the_rest(fault):
    street = Street()
    for t in times(6):
        street.move(t, pose(10 * t))
        objects, broken = street.scan(t, traffic(t)), t > 2
        if t == 2:
            ids = [nearest(objects, car)[0].id for car in traffic(t)]
        if not broken:
            street.film(t, traffic(t))
        elif fault == "empty":
            street.film(t, [])
        elif fault == "turned":
            street.film(t, traffic(t), robot=pose(10 * t, yaw=0.1, z=1.5))
        elif fault == "noise":
            corners = street.rng.uniform(0, 600, (8, 2))
            street.tracker.update(t, np.c_[corners, corners + 90], [0.9] * 8, ["car"] * 8)
        elif fault == "behind":
            street.tracker.update(max(t - 2.05, 0), *street.boxes(traffic(t))[:2])
        elif fault == "ahead":
            street.tracker.move(t + 0.01, pose(10 * t + 0.1))
            with pytest.raises(ValueError, match="no pose"):
                street.film(t + 100, traffic(t))
        if t > 2:
            rows = [nearest(street.tracker.forecast(t), car) for car in traffic(t)]
            assert [row.id for row, _ in rows] == ids
            assert max(miss for _, miss in rows) < 0.4
    assert len(sure(objects)) == len(ids)
    assert list(street.tracker.distrusted) == ([] if fault in ("silent", "ahead") else ["front"])


@pytest.mark.parametrize("offset", [1e6, -500])
def test_a_sensor_with_a_wrong_clock_is_passed_over_until_it_is_right_again(offset):
    street, cars = Street(), traffic(0)
    for t in 1000 + times(4):
        objects = street.scan(t, cars)
        assert sure(objects).ids.tolist() == [1, 2, 3, 4]
        street.film(t + offset * (1001 < t < 1003), cars)
        if t == 1002:
            assert "stamps" in street.tracker.distrusted["front"]
    assert not street.tracker.distrusted
    assert street.tracker.counts.stray_frames == 19


def test_what_only_a_silent_sensor_saw_coasts_and_then_goes():
    street, behind, ahead = Street(), Thing("car", -15, 0), Thing("car", 20, 0)
    states = []
    for t in times(3):
        if t <= 1:
            street.scan(t, [behind, ahead])
        objects = street.film(t, [ahead])
        states.append(objects.coasting[objects.positions[:, 0] < 0].tolist())
    assert [states[frame] for frame in (10, 12, 17, 30)] == [[False], [False], [True], []]
    assert not objects.coasting[0]


def test_a_camera_keeps_what_is_outside_the_lidars_view_sure():
    street, near, far = Street(), Thing("car", 12, -3), Thing("car", 45, 3)
    for t in times(3):
        street.scan(t, [near])
        objects = street.film(t, [near, far])
    assert len(sure(objects)) == 2


def test_sensors_may_name_a_class_differently():
    street = Street()
    for t in times(1):
        street.scan(t, [Thing("PEDESTRIAN", 12, 1, size=(0.7, 0.6, 1.7))])
        objects = street.film(t, [Thing("person", 12, 1)])
    assert len(objects) == 1


@pytest.mark.parametrize("kind", [np.uint16, np.float32])
@pytest.mark.parametrize("spoiler", ["holes", "post", "background"])
def test_a_depth_image_gives_the_objects_own_distance(kind, spoiler):
    street, child = Street(), Thing("person", 6, 0.5, size=(0.45, 0.45, 1.45))  # by its height it is at 7
    for t in times(1.5):
        boxes, depths, labels = street.boxes([child])
        image, (left, top, right, bottom) = np.full((180, 320), 14.0), (boxes[0] / 4).round().astype(int)
        image[top:bottom, left:right] = depths[0] + 0.05
        middle = (left + right) // 2
        if spoiler == "post":
            image[:, left : middle + 1] = 2.5
        elif spoiler == "background":
            image[(2 * top + bottom) // 3 :, middle - 3 : middle + 3] = 14.0
        image[street.rng.random(image.shape) < (0.6 if spoiler == "holes" else 0.05)] = np.nan
        image = np.nan_to_num(1000 * image).astype(kind) if kind is np.uint16 else image.astype(kind)
        objects = street.tracker.update(t, boxes, [0.9], labels, depths=image)
    assert nearest(objects, child)[1] < 0.2


def test_depth_overrules_the_size_of_a_small_child_and_not_a_run_of_an_occluders():
    street, child, adult = Street(), Thing("person", 6, 2, size=(0.35, 0.35, 1.05)), Thing("person", 12, -2)
    for t in times(2):
        boxes, depths, labels = street.boxes([child, adult])
        depths[1] = 4.0 if t > 1 else depths[1]
        objects = street.tracker.update(t, boxes, [0.9, 0.9], labels, depths=depths)
    assert nearest(objects, child)[1] < 0.3
    assert nearest(objects, adult)[1] < 0.6
