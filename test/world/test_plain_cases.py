"""What any tracker in metres must get right, with each kind of sensor and each set of weights."""

import numpy as np
import pytest
from solids import Street, Thing, camera, nearest, pose, sure, times

pytestmark = pytest.mark.parametrize("weights", ["", "commercial"])
each_sensor = pytest.mark.parametrize("sensor", ["camera", "depth", "lidar"])


def range_slack(sensor, distance):
    return 0.3 + distance * {"camera": 0.08, "depth": 0.02, "lidar": 0.0}[sensor]


@each_sensor
@pytest.mark.parametrize("rate", [10, 30])
def test_a_lead_car_that_brakes_is_seen_to_and_is_forecast_to_stop(weights, sensor, rate):
    street, ids = Street(weights=weights), set()
    for t in times(4.5, rate):
        braking = max(t - 3, 0)
        lead = Thing("car", 22 + 15 * t - 2.5 * braking**2, 0)
        street.move(t, pose(15 * t))
        row, miss = nearest(street.sense(sensor, t, [lead]), lead)
        ids.add(row.id)
        assert miss < range_slack(sensor, 22)
        if 2 < t < 3:
            assert row.velocity[:2] == pytest.approx((15, 0), abs=0.8)
    assert len(ids) == 1
    lag = (row.velocity[0] - 7.5) / 5  # seconds
    assert abs(lag) < {"camera": 0.6, "depth": 0.4, "lidar": 0.15}[sensor]
    path = street.tracker.paths(t + np.arange(0, 5.1, 0.5)).positions[0, :, 0]
    assert path[-1] - lead.x < (10 if sensor == "lidar" else 25)  # it needs 5.6 m, and a straight line gives 37
    assert np.diff(path).min() > -0.5


@each_sensor
def test_a_pedestrian_who_steps_out_from_behind_a_van_is_forecast_into_our_lane(weights, sensor):
    street, van = Street(weights=weights), Thing("van", 26, -3.2)
    for t in times(2.8):
        person = Thing("person", 30, -2.4 + 1.5 * (t - 2))
        street.move(t, pose(5 * t))
        objects = street.sense(sensor, t, [van, person] if t >= 2 else [van])
        if t >= 2.1:
            assert nearest(objects, person)[1] < range_slack(sensor, 30 - 5 * t)
    row, _ = nearest(objects, person)
    assert (row.label, len(sure(objects))) == ("person", 2)
    assert row.velocity[1] == pytest.approx(1.5, abs=0.45)
    ahead = street.tracker.forecast(t + 1)
    assert ahead.positions[ahead.ids == row.id][0, 1] == pytest.approx(person.y + 1.5, abs=0.5)


@each_sensor
def test_parked_cars_stay_put_while_we_drive_past_and_turn(weights, sensor):
    street, ids, place = Street(weights=weights), {}, np.zeros(2)
    cars = [Thing("car", 15 + 7 * k, -3.6) for k in range(4)] + [
        Thing("car", 52, 22 + 7 * k, np.pi / 2) for k in range(3)
    ]
    turned = 0 if sensor == "lidar" else 1.3  # a camera may take a car for its mirror image, whose centre is elsewhere
    for t in times(8):
        yaw = np.clip((t - 4.5) * 0.7, 0, np.pi / 2)
        place += 0.8 * np.array([np.cos(yaw), np.sin(yaw)])
        street.move(t, pose(*place, yaw))
        objects = sure(street.sense(sensor, t, cars if t > 4 else cars[:4]))  # the rest are round the corner
        ahead = sure(street.tracker.forecast(t + 3))
        for row, later in zip(objects, ahead, strict=True):
            misses = [np.hypot(row.position[0] - car.x, row.position[1] - car.y) for car in cars]
            seen = ids.setdefault(row.id, [])
            seen.append(np.argmin(misses))
            if len(seen) > 12:
                assert min(misses) < turned + range_slack(sensor, np.hypot(*(row.position[:2] - place)))
                assert np.hypot(*(later.position - row.position)[:2]) < (0.3 if sensor == "lidar" else 2.0)
    assert sorted(set(seen[2:]).pop() for seen in ids.values()) == list(range(len(cars)))
    assert [len(set(seen[2:])) for seen in ids.values()] == [1] * len(cars)


def test_a_car_is_forecast_along_its_turn_though_its_heading_flips(weights):
    street = Street({}, weights=weights)

    def car(t):
        return Thing("car", 10 + 30 * np.sin(t / 4), 30 - 30 * np.cos(t / 4), t / 4)

    for t in times(3):
        flip = np.pi * (street.rng.random() < 0.3)
        objects = street.scan(t, [car(t)._replace(yaw=car(t).yaw + flip)])
    assert objects.ids.tolist() == [1]
    assert objects.headings[0] == pytest.approx(0.75, abs=0.05)
    assert objects.yaw_rates[0] == pytest.approx(0.25, abs=0.07)
    assert nearest(street.tracker.forecast(5), car(5))[1] < 2.0  # a straight line misses by 3.7


@pytest.mark.parametrize("scores", [(0.9, 0.3), (9.0, -0.5), (92.0, 25.0), (5000.0, 900.0), (0.35, 0.1), (-0.2, -4.0)])
def test_on_any_scale_of_scores_what_lasts_is_sure_and_one_frame_clutter_has_no_row(weights, scores):
    street, cars = Street({}, weights=weights), [Thing("car", 20, 4), Thing("car", 30, -4)]
    for frame, t in enumerate(times(3)):
        clutter = Thing("car", 10 + frame % 5 * 9, 10 + frame % 7 * 7)
        objects = street.scan(t, [*cars, clutter], score=np.take(scores, [0, 0, 1]))
        assert len(objects) <= 2
        assert len(sure(objects)) == 2 or t < 0.5


@pytest.mark.parametrize("sensor", ["camera", "lidar"])
def test_a_faint_box_that_recurs_gets_a_row(weights, sensor):
    street, things = Street(weights=weights), [Thing("car", 20, 4), Thing("person", 12, -1)]
    for t in times(1):
        if sensor == "lidar":
            objects = street.scan(t, things, score=[0.97, 0.15])
        else:
            boxes, _, labels = street.boxes(things)
            objects = street.tracker.update(t, boxes, [0.97, 0.15], labels)
    assert sorted(objects.classes[~objects.coasting]) == ["car", "person"]


@pytest.mark.parametrize("size", [(0.4, 0.4, 0.5), (1.2, 1.2, 1.0), (2.5, 2.5, 3.0)])
def test_an_unknown_class_is_placed_by_the_ground(weights, size):
    street, crate = Street(weights=weights), Thing("crate", 16, 1, size=size)
    for t in times(2):
        street.move(t, pose(2 * t))
        objects = street.film(t, [crate])
    row, miss = nearest(objects, crate)
    assert miss < 1.2
    assert row.size[2] == pytest.approx(size[2], rel=0.15)


@pytest.mark.parametrize("slope", [-0.06, 0.06])
def test_a_road_that_slopes_away_does_not_throw_the_range(weights, slope):
    street = Street(weights=weights)
    cars = [Thing("car", x, y, ground=slope * (x - 5)) for x, y in ((18, 3.5), (30, -3.5), (42, 0))]
    for t in times(3):
        objects = street.film(t, cars)
    assert max(nearest(objects, car)[1] / car.x for car in cars) < 0.15


@pytest.mark.parametrize(("height", "pitch"), [(8, 0.7), (40, np.pi / 2), (150, 1.1)])
def test_a_drone_looks_down_from_any_height(weights, height, pitch):
    street = Street({"front": camera(0, pitch, (0, 0, 0), 1500)}, weights=weights, ground="world", ground_height=420.0)
    for t in times(3):
        middle = height / np.tan(pitch) + 2 * t
        things = [
            Thing("car", middle, height / 9, ground=420),
            Thing("person", middle - t / 2, -height / 7, ground=420),
        ]
        street.move(t, pose(2 * t, z=420 + height))
        objects = street.film(t, things)
    for thing, speed in zip(things, (2.0, 1.5), strict=True):
        row, miss = nearest(objects, thing)
        assert miss < 0.5 + height / 100
        assert row.velocity[:2] == pytest.approx((speed, 0), abs=0.5)


def test_a_fisheye_places_what_is_far_off_its_axis(weights):
    lens = camera(focal=380, size=(1280, 960), distortion=[0.02, -0.005, 0, 0], model="equidistant")
    street, people = Street({"front": lens}, weights=weights), [Thing("person", 1.5, 6), Thing("person", 5, -4)]
    for t in times(1):
        objects = street.film(t, people)
    assert max(nearest(objects, person)[1] for person in people) < 0.6


def test_a_person_who_walks_up_until_the_border_cuts_them_keeps_their_range(weights):
    street, ids = Street(weights=weights), set()
    for t in times(5):
        person = Thing("person", 8 - 1.3 * t, 0.3)
        row, miss = nearest(street.film(t, [person]), person)
        ids.add(row.id)
        assert miss < 0.6
    assert len(ids) == 1
    assert row.velocity[0] == pytest.approx(-1.3, abs=0.5)


def test_a_car_that_overtakes_through_the_border_is_beside_us_and_not_in_our_place(weights):
    street, ids = Street(weights=weights), set()
    for t in times(3):
        car = Thing("car", 2 + 14 * t, 3.4)
        street.move(t, pose(10 * t))
        for row in street.film(t, [car]):
            ids.add(row.id)
            assert row.position[1] > 2.2
    assert len(ids) == 1
    assert row.velocity[:2] == pytest.approx((14, 0), abs=1.0)


def test_someone_whose_legs_are_hidden_is_not_taken_for_someone_far_away(weights):
    street, person = Street(weights=weights), Thing("person", 10, 1)
    for t in times(1):
        boxes, _, labels = street.boxes([person])
        boxes[0, 3] -= 0.58 * (boxes[0, 3] - boxes[0, 1])
        objects = street.tracker.update(t, boxes, [0.9], labels)
    assert nearest(objects, person)[1] < 3  # by its height it would be 24 m away


def test_a_box_above_the_horizon_is_placed_by_its_size_with_a_long_ellipse(weights):
    street, person = Street(weights=weights), Thing("person", 20, 0, ground=6)
    for t in times(1):
        row, miss = nearest(street.film(t, [person]), person)
    assert miss < 2.5
    assert row.position[2] == pytest.approx(6.9, abs=1)
    assert row.covariance[0, 0] > 9 * row.covariance[1, 1]


def test_a_parked_car_that_the_border_cuts_is_seen_to_pull_out(weights):
    street = Street(weights=weights)
    for t in times(4.8):
        car = Thing("car", 5 + max(t - 3, 0) ** 2, -3.4)
        row, miss = nearest(street.film(t, [car]), car)
    assert (row.id, row.stationary < 0.1) == (1, True)
    assert miss < 1.5
    assert row.velocity[0] > 1.5


@pytest.mark.parametrize("score", [0.3, 0.9])
@pytest.mark.parametrize(("label", "speed"), [("car", 30), ("car", 40), ("crate", 20), ("person", 6)])
def test_a_fast_object_in_3d_gets_one_row_with_its_speed(weights, label, speed, score):
    street, size = Street({}, weights=weights), () if label == "car" else (0.6, 0.6, 1.7)
    for t in times(0.6):
        objects = street.scan(t, [Thing(label, 50 - speed * t, 1, size=size)], score=score)
    assert objects.ids.tolist() == [1]
    assert objects.velocities[0, 0] == pytest.approx(-speed, rel=0.15)
