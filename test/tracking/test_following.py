import numpy as np
import pytest

from noougat_ros import Camera, Tracker

RATE, SIZE = 15, (1280, 720)
SHAPE = np.array([40.0, 24.0])
PARKED = {f"parked {i}": np.array([100.0 + 190 * i, 80 + 520 * (i % 2)]) for i in range(6)}


class Flight:
    """Shows a tracker named objects by their centres, and follows "car" from the first second on."""

    def __init__(self, looks=None, **settings):
        self.tracker, self.rng, self.looks = Tracker(image_size=SIZE, **settings), np.random.default_rng(0), looks
        self.frames, self.id, self.holders = 0, None, []

    @property
    def time(self):
        return (self.frames - 1) / RATE

    def show(self, stamp, centres, classes=None, **more):
        names = [name for name, centre in centres.items() if np.all((centre > 0) & (centre < SIZE))]
        boxes = np.reshape([np.r_[centres[name] - SHAPE / 2, centres[name] + SHAPE / 2] for name in names], (-1, 4))
        if self.looks:
            more["embeddings"] = [self.looks[name] + self.rng.normal(0, 0.1, 32) for name in names]
        labels = [(classes or {}).get(name, "vehicle") for name in names]
        noisy = boxes + self.rng.normal(0, 0.5, boxes.shape)
        tracks = self.tracker.update(stamp, noisy, np.full(len(names), 0.9), labels, **more)
        assert len(set(tracks.ids.tolist())) == len(tracks)
        self.ids = dict(zip(names, tracks.ids_for(boxes).tolist(), strict=True))
        assert -1 not in self.ids.values()
        if self.id is None and stamp >= 1:
            self.id = self.ids["car"]
            self.tracker.follow(self.id)
        self.holders += [name for name in names if self.ids[name] == self.id]

    def fly(self, until, scene, pan=lambda _: 0.0, told=False, **more):
        """`pan` gives the pixels by which the camera has shifted the image at a time."""
        while (stamp := self.frames / RATE) <= until:
            if told:
                more["camera_motion"] = [[1, 0, pan(stamp) - pan(stamp - 1 / RATE)], [0, 1, 0]]
            self.show(stamp, {name: np.add(at, (pan(stamp), 0)) for name, at in scene(stamp).items()}, **more)
            self.frames += 1
        return self

    @property
    def target(self):
        return self.tracker.target(self.time)

    @property
    def centre(self):
        return np.reshape(self.target.box, (2, 2)).mean(0)

    @property
    def found(self):
        return self.ids["car"] == self.id and self.target.state == "tracked" and set(self.holders) == {"car"}


def driving(time, lane=360.0):
    return np.array([200 + 60 * time, lane])


def hiding(start, stop, others=lambda _: PARKED):
    return lambda time: others(time) | ({} if start <= time < stop else {"car": driving(time)})


@pytest.mark.parametrize("seconds", [0.2, 1, 3, 7])
def test_a_hidden_object_coasts_and_comes_back_under_its_id(seconds):
    scene = hiding(2, 2 + seconds)
    flight = Flight().fly(1.99 + seconds, scene)
    target = flight.target
    assert (target.state, target.id, target.label) == ("coasting", flight.id, "vehicle")
    assert target.last_seen == pytest.approx(2 - 1 / RATE)
    assert np.abs(flight.centre - driving(flight.time)).max() < 10
    assert flight.fly(2.7 + seconds, scene).found


def test_it_is_lost_after_follow_time_and_stays_so():
    flight, scene = Flight(follow_time=5.0), hiding(2, 7.5)
    assert flight.fly(6.8, scene).target.state == "coasting"
    assert flight.tracker.target(7.1).state == "lost"
    assert flight.fly(9, scene).target.state == "lost"
    assert flight.ids["car"] != flight.id
    with pytest.raises(ValueError, match=f"id {flight.id}"):
        flight.tracker.follow(flight.id)


def test_objects_that_were_in_sight_all_along_are_not_taken():
    def scene(time):
        overtaking = driving(max(time, 2.5 + time / 6), 360 + max(60 - 20 * time, 0))
        return hiding(2, 99)(time) | {"twin": overtaking}

    flight = Flight().fly(8, scene)
    assert (set(flight.holders), flight.target.state) == ({"car"}, "coasting")


def test_oncoming_traffic_and_other_classes_are_not_taken():
    def others(time):
        oncoming = {"oncoming": driving(16 - time, 375.0)} if time > 8 else {}
        return PARKED | oncoming | ({"cyclist": driving(time, 400.0)} if 6.5 < time < 7.5 else {})

    assert Flight().fly(10.2, hiding(2, 9.5, others), classes={"cyclist": "bicycle"}).found


def test_a_neighbour_that_was_hidden_too_and_returns_first_is_not_taken():
    def others(time):
        return PARKED | ({} if 2 <= time < 6.5 else {"neighbour": driving(time, 400.0)})

    assert Flight().fly(9, hiding(2, 8, others)).found


def pair(time):
    """Two that come into sight on either side of where the car should be."""
    both = {"car": driving(time, 380.0), "twin": driving(time, 340.0)}
    return PARKED | ({"car": driving(time)} if time < 2 else both if time > 7 else {})


def test_neither_of_two_equal_candidates_is_taken():
    flight = Flight().fly(9, pair)
    assert flight.id not in flight.ids.values()
    assert flight.target.state == "coasting"


def looks():
    names = [*PARKED, "car", "twin"]
    return dict(zip(names, np.random.default_rng(1).normal(size=(len(names), 32)), strict=True))


def test_appearance_chooses_between_them():
    assert Flight(looks()).fly(8, pair).found


def test_appearance_refuses_a_stranger_on_the_very_course():
    flight = Flight(looks()).fly(9, hiding(2, 99, lambda time: PARKED | ({"twin": driving(time)} if time > 7 else {})))
    assert flight.target.state == "coasting"


def test_embeddings_that_tell_nothing_do_no_harm():
    assert Flight(dict.fromkeys(looks(), np.ones(32))).fly(8, hiding(2, 7)).found


def test_the_neighbours_show_a_pan_that_nobody_measured():
    def pan(time):
        return -20 * np.clip(time - 3, 0, 3) ** 2

    flight = Flight().fly(6.9, hiding(2, 7), pan)
    assert np.abs(flight.centre - driving(flight.time) - (pan(7), 0)).max() < 15
    assert flight.fly(7.7, hiding(2, 7), pan).found


def test_it_is_predicted_outside_the_image_and_found_when_the_camera_turns_back():
    def pan(time):
        return -700 * np.sin(np.pi * np.clip((time - 2) / 7, 0, 1)) ** 2

    def scene(time):
        return {"car": driving(time)}

    flight = Flight().fly(5.5, scene, pan, told=True)
    assert flight.target.state == "coasting"
    assert flight.centre == pytest.approx(np.add(driving(flight.time), (pan(flight.time), 0)), abs=10)
    assert flight.centre[0] < -100
    assert flight.fly(8.5, scene, pan, told=True).found


@pytest.mark.parametrize(("pixels", "blurred"), [(45, 0), (25, 0.5)])
def test_the_neighbours_show_a_jerk_even_if_it_blurs_them_all(pixels, blurred):
    def scene(time):
        return {} if 3 <= time < 3 + blurred else hiding(2, 6)(time)

    def pan(time):
        return pixels * (time >= 3)

    flight = Flight().fly(3.7, scene, pan)
    assert flight.centre[0] == pytest.approx(driving(flight.time)[0] + pixels, abs=5)
    assert flight.fly(6.7, scene, pan).found


def test_it_is_found_after_the_camera_has_looked_away_with_known_poses():
    flight = Flight(camera=(camera := Camera([[900, 0, 640], [0, 900, 360], [0, 0, 1]], SIZE)))
    rays = {f"parked {i}": np.array([np.sin(i / 5), 0.2 * (-1) ** i, np.cos(i / 5)]) for i in range(-3, 9)}
    for frame in range(8 * RATE):
        stamp = frame / RATE
        yaw = -1.1 * np.sin(np.pi * np.clip((stamp - 2) / 5, 0, 1)) ** 2
        cos, sin = np.cos(yaw), np.sin(yaw)
        flight.tracker.move(stamp, [[cos, -sin, 0, 0], [sin, cos, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
        rays["car"] = np.array([0.03 * stamp - 0.2, 0, 1])
        points = camera.project(np.array([*rays.values()]) @ [[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])
        flight.show(stamp, dict(zip(rays, points, strict=True)))
        flight.frames += 1
        if frame == 4 * RATE:
            assert flight.target.state == "coasting"
            assert flight.target.bearing == pytest.approx(-np.arctan(rays["car"][0]) - yaw, abs=0.05)
    assert flight.found


def test_it_brakes_with_the_traffic_beside_it():
    def scene(time):
        moment = min(time, 3) + (1 - np.exp(-max(time - 3, 0)))
        convoy = {"ahead": driving(moment + 1.2), "behind": driving(moment - 1.2), "beside": driving(moment, 320.0)}
        return PARKED | convoy | ({"car": driving(moment)} if time < 2 else {})

    assert abs(Flight().fly(7, scene).centre[0] - driving(4)[0]) < 90  # half of what keeping its speed gives


def test_a_hidden_track_can_be_chosen():
    flight, scene = Flight(), hiding(2, 7)
    flight.fly(1.5, scene).tracker.follow(None)
    assert flight.target is None
    flight.fly(3, scene).tracker.follow(flight.id)
    assert (flight.target.state, flight.target.last_seen) == ("coasting", pytest.approx(2 - 1 / RATE))
    assert flight.fly(7.7, scene).found


@pytest.mark.parametrize("bad", [999, 0, -1, "1", 1.5, True, [1]])
def test_an_unknown_id_is_refused_and_changes_nothing(bad):
    flight = Flight().fly(1.2, hiding(9, 9))
    with pytest.raises(ValueError, match="no track with id"):
        flight.tracker.follow(bad)
    assert flight.target.id == flight.id


def test_a_stray_stamp_does_not_lose_it_but_a_restart_does():
    flight, scene = Flight(), hiding(2, 7)
    flight.fly(3, scene).show(1e6, PARKED)
    assert flight.fly(7.7, scene).found
    flight.show(0.0, scene(0.0))
    assert flight.tracker.target(0.0).state == "lost"
    flight.tracker.reset()
    assert flight.target is None


def test_following_changes_nothing_while_the_object_is_in_sight():
    flights = Flight(), Flight()
    flights[1].id = -1
    first, second = (one.fly(3, hiding(9, 9)).tracker.forecast(3.2) for one in flights)
    assert np.array_equal(first.ids, second.ids)
    assert np.array_equal(first.boxes, second.boxes)


@pytest.mark.parametrize("seed", range(3))
def test_ids_stay_unique_and_the_target_finite_in_chaos(seed):
    rng, tracker, stamp = np.random.default_rng(seed), Tracker(image_size=(300, 300)), 0.0
    places, shown = rng.uniform(0, 250, (12, 2)), np.ones(12, bool)
    for _ in range(300):
        stamp += rng.choice([0.001, 0.05, 0.3, 1.5], p=[0.1, 0.8, 0.08, 0.02])
        places, shown = places + rng.normal(0, 2, places.shape), shown ^ (rng.random(12) < 0.1)
        tracks = tracker.update(stamp, np.c_[places, places + 30][shown], rng.uniform(0.5, 1, shown.sum()))
        assert len(set(tracks.ids.tolist())) == len(tracks)
        if target := tracker.target(stamp):
            assert (target.state == "tracked") == (target.id in tracks.ids[~tracks.coasting])
            assert target.state == "lost" or np.isfinite(target.box).all()
        if len(tracks) and rng.random() < 0.03:
            tracker.follow(rng.choice(tracks.ids))
