"""propagation_node's logic, without ROS."""

import numpy as np
import pytest
from puppets import QUICK, Puppet, scene, walker

from noougat_ros.core import SECOND
from noougat_ros.core.frames import CameraImage
from noougat_ros.formats.messages.cdr import MessageError
from noougat_ros.formats.messages.tracks import Heading, Status, TrackArray, encode_tracks
from noougat_ros.pipeline.health import Health
from noougat_ros.propagation.live import FIRST_OWN_ID, LivePropagation, LiveSettings
from noougat_ros.propagation.seeding import Seed
from noougat_ros.tracking.tracks import Tracks
from noougat_ros.vision.propagation import Propagator

MASK = Seed(scene(walker(0))[1] > 0)


@pytest.fixture(scope="module")
def propagator():
    return Propagator(**QUICK)


@pytest.fixture
def live(propagator):
    propagator.reset()
    said = []
    live = LivePropagation(propagator, LiveSettings(image_memory=1), Health(said.append))
    live.said = said
    return live


def show(live, seconds, *puppets, **size):
    pixels = scene(*puppets, **size)[0]
    live.image(CameraImage(round(seconds * SECOND), lambda: pixels, size=pixels.nbytes))


def damaged():
    raise MessageError("no picture")


def track(live, seconds, boxes, velocity=0.0, existence=1.0):
    count, ids = len(boxes), np.array(list(boxes), int)
    corners = np.reshape(list(boxes.values()), (-1, 4))
    motion = np.tile([velocity, 0, velocity, 0], (count, 1)), np.ones((count, 4))
    columns = ids, corners, np.ones(count), ids, *motion, np.arange(count), np.zeros(count, bool)
    tracks = Tracks(seconds, *columns, np.full(count, existence), np.full(count, np.inf))
    heading = Heading(round(seconds * SECOND), "camera", Status.OK, None, (0, 0))
    live.tracks(encode_tracks(TrackArray(heading, tracks, ids)))


def test_only_the_newest_image_is_worked_on_and_few_are_kept(live):
    show(live, 10, walker(0))
    assert live.seed(MASK) == FIRST_OWN_ID
    live.step()
    for step in range(1, 31):
        show(live, 10 + step / 100, walker(step / 30))
    image, labels = live.step()
    assert (image.stamp, live.skipped, live.step()) == (10_300_000_000, 29, None)
    assert labels.boxes[FIRST_OWN_ID] == pytest.approx(walker(1).box, abs=4)
    with pytest.raises(ValueError, match=r"there are 5 from 10\.260 to 10\.300"):
        live.seed(MASK, stamp=10 * SECOND)


def test_a_seed_on_an_older_image_rides_the_track_under_it_moved_on_to_the_newest(live):
    show(live, 10, walker(0))
    track(live, 10, {4: Puppet(250, 50).box, 5: walker(0).box})
    track(live, 10.4, {5: Puppet(160, 80).box}, velocity=250)
    show(live, 10.8, Puppet(260, 80))
    assert live.seed(MASK, stamp=10 * SECOND) == 5
    assert live.step()[1].boxes[5] == pytest.approx(Puppet(260, 80).box, abs=4)


def test_a_doubtful_track_seeds_nothing_and_carries_no_seed(live):
    show(live, 10, walker(0))
    track(live, 10, {5: walker(0).box}, existence=0.2)
    with pytest.raises(ValueError, match="The tracks are: none"):
        live.seed(Seed(), identity=5)
    assert live.seed(MASK) == FIRST_OWN_ID


def test_an_object_outlasts_a_spell_of_doubt_about_its_track(live):
    show(live, 10, walker(0))
    track(live, 10, {5: walker(0).box})
    assert live.seed(MASK) == 5
    for seconds in (14, 18, 22):
        track(live, seconds, {5: Puppet(250, 50).box}, existence=0.2)
    show(live, 22, walker(0))
    assert live.step()[1].boxes[5] == pytest.approx(walker(0).box, abs=4)


def test_an_id_alone_seeds_its_tracks_box_and_ends_with_the_track(live):
    show(live, 10, walker(0))
    track(live, 10, {5: walker(0).box})
    with pytest.raises(ValueError, match="The tracks are: 5"):
        live.seed(Seed(), identity=6)
    live.seed(Seed(), identity=5)
    live.seed(Seed(box=np.array([200.0, 20, 260, 80])))
    for seconds in (3600, 14, 15.1):
        track(live, seconds, {})
    assert live.propagator.ids == [5, FIRST_OWN_ID]
    track(live, 15.2, {})
    assert live.propagator.ids == [FIRST_OWN_ID]


@pytest.mark.parametrize(("seconds", "size", "said"), [(3, (320, 200), "stepped back"), (11, (160, 96), "is 160x96")])
def test_a_looping_bag_or_a_new_resolution_forgets_the_objects_and_says_so(live, seconds, size, said):
    show(live, 10, walker(0))
    live.seed(MASK)
    show(live, seconds, walker(0), size=size)
    live.step()
    assert not live.propagator.ids
    assert said in live.said[0]
    assert live.seed(Seed(box=walker(0).box)) == FIRST_OWN_ID + 1


def test_one_stray_stamp_in_the_future_costs_no_object(live):
    show(live, 10, walker(0))
    live.seed(MASK)
    for seconds in (3600, 10.1):
        show(live, seconds, walker(0))
        assert live.step()[1].boxes


def test_damaged_and_late_messages_cost_no_object(live):
    with pytest.raises(ValueError, match="No image has come"):
        live.seed(MASK)
    show(live, 10, walker(0))
    live.seed(MASK)
    live.tracks(b"\0\1\0\0junk")
    show(live, 9.9)
    live.image(CameraImage(11 * SECOND, damaged))
    assert live.step() is None
    show(live, 12, walker(1))
    assert live.step()[1].boxes
    assert len(live.said) == 3
