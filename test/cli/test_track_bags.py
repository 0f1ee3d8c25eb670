import cv2
import numpy as np
import pytest
from bags import (
    DETECTIONS,
    EPOCH,
    SECOND,
    camera_info,
    cut,
    detection_messages,
    image,
    scene,
    write_db3,
    write_folder,
    write_mcap,
    write_ros1,
)
from commands import noougat, rows, tracked, write_sequence
from rosbags.highlevel import AnyReader

from noougat_ros.formats.bags import Bag
from noougat_ros.formats.messages.tracks import Status, decode_tracks


def recorded(release="jazzy", frames=None):
    return [camera_info(EPOCH, (640, 480), release=release), *detection_messages(frames or scene(), release)]


BAGS = {
    "noetic": lambda folder: write_ros1(folder / "a.bag", recorded("noetic")),
    "noetic bz2": lambda folder: write_ros1(folder / "a.bag", recorded("noetic"), "bz2"),
    "foxy": lambda folder: write_folder(folder / "a", recorded("foxy"), "db3"),
    "galactic": lambda folder: write_folder(folder / "a", recorded("galactic"), "db3"),
    "humble": lambda folder: write_folder(folder / "a", recorded("humble"), "db3"),
    "humble split zstd": lambda folder: write_folder(folder / "a", recorded("humble"), "db3", 3, "file"),
    "jazzy": lambda folder: write_folder(folder / "a", recorded()),
    "jazzy split": lambda folder: write_folder(folder / "a", recorded(), parts=11),
    "jazzy zstd messages": lambda folder: write_folder(folder / "a", recorded(), zstd="message"),
    "lone mcap": lambda folder: write_mcap(folder / "a.mcap", recorded(), "zstd"),
    "lone db3": lambda folder: write_db3(folder / "a.db3", recorded("foxy")),
    "metadata.yaml": lambda folder: write_folder(folder / "a", recorded()) / "metadata.yaml",
}


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    return tracked(write_sequence(folder / "walk", scene()), folder / "out.txt")


def assert_same(found, expected):
    np.testing.assert_allclose(found, expected, atol=0.011, rtol=0)


@pytest.mark.parametrize("kind", BAGS)
def test_every_release_and_storage_gives_the_tracks_of_the_text_form(tmp_path, expected, kind):
    assert_same(tracked(BAGS[kind](tmp_path), tmp_path / "out.txt"), expected)


def test_a_bag_that_only_lacks_its_metadata_is_whole(tmp_path, expected):
    (BAGS["jazzy split"](tmp_path) / "metadata.yaml").unlink()
    assert_same(tracked(tmp_path / "a", tmp_path / "out.txt"), expected)


@pytest.mark.parametrize("kind", ["noetic", "lone mcap", "lone db3"])
def test_a_bag_cut_short_is_tracked_and_marked_partial(tmp_path, expected, kind):
    status, said = noougat("track", cut(BAGS[kind](tmp_path), 0.7), "-o", tmp_path / "out.txt", "-q")
    assert status == 3
    assert "was cut short" in said
    assert not (tmp_path / "out.txt").exists()
    found = rows(tmp_path / "out.partial.txt")
    assert len(expected) / 2 < len(found) < len(expected)
    assert_same(found, expected[: len(found)])


def test_a_message_that_cannot_be_read_keeps_its_frame_number_and_makes_the_result_partial(tmp_path):
    messages = recorded()
    messages[31] = (*messages[31][:3], messages[31][3][:-200])
    status, said = noougat("track", write_mcap(tmp_path / "a.mcap", messages), "-o", tmp_path / "out.txt")
    assert status == 3
    assert "1 of 60 messages on /detections were refused" in said
    assert set(range(1, 61)) - set(rows(tmp_path / "out.partial.txt")[:, 0]) == {1, 21, 31}


def test_a_topic_of_which_nothing_can_be_read_is_an_error(tmp_path):
    bag = write_mcap(tmp_path / "a.mcap", [("/detections", DETECTIONS, EPOCH, b"{}")])
    status, said = noougat("track", bag, "-o", tmp_path / "out.txt")
    assert status == 1
    assert "not little-endian CDR" in said
    assert list(tmp_path.iterdir()) == [bag]


@pytest.mark.parametrize("window", [1, 16])
def test_a_repeated_message_takes_a_frame_number_and_gives_no_rows(tmp_path, window):
    messages = recorded()
    messages.insert(31, messages[30])
    found = tracked(
        write_mcap(tmp_path / "a.mcap", messages), tmp_path / "out.txt", "--window", window, "--max-fill", 0
    )
    assert set(range(1, 62)) - set(found[:, 0]) == {1, 21, 31}


def test_a_rate_numbers_frames_by_stamp_for_a_detector_that_skips_some(tmp_path):
    messages = recorded()
    bag = write_mcap(tmp_path / "a.mcap", messages[:31] + messages[36:])
    assert set(range(1, 61)) - set(tracked(bag, tmp_path / "a.txt", "--rate", 25)[:, 0]) == {1, 21, *range(31, 36)}


def test_several_detectors_are_listed_and_each_finds_its_own_camera(tmp_path, expected):
    small = [[(x / 640, y / 480, w / 640, h / 480, *rest) for x, y, w, h, *rest in frame] for frame in scene()]
    messages = [
        camera_info(EPOCH, (100, 100), "/rear/camera_info"),
        camera_info(EPOCH + SECOND, (640, 480), "/front/camera/camera_info"),
        *detection_messages(small, topic="/front/yolo/boxes"),
        *detection_messages(scene(5), topic="/rear/yolo/boxes"),
        *detection_messages(scene(5), topic="/front/tracked_detections"),
    ]
    bag = write_mcap(tmp_path / "a.mcap", messages)
    status, said = noougat("track", bag, "-o", tmp_path / "out.txt")
    assert status == 1
    assert said.endswith("--detections with one of: /front/yolo/boxes (60 messages), /rear/yolo/boxes (5 messages)\n")
    assert (
        "no topic /x. The choices are: /front/"
        in noougat("track", bag, "-o", tmp_path / "o", "--detections", "/x").said
    )
    flags = "--detections", "front/yolo/boxes", "--box-space", "normalized"
    assert_same(tracked(bag, tmp_path / "out.txt", *flags), expected)


def test_mapped_boxes_take_their_size_from_an_image_or_ask_for_it(tmp_path, expected):
    messages = detection_messages([[(x, y + 80, *rest) for x, y, *rest in frame] for frame in scene()])
    flags = "--box-space", "letterbox", "--network-size", 640, 640
    bare = write_mcap(tmp_path / "a.mcap", messages)
    assert "Pass --image-size" in noougat("track", bare, "-o", tmp_path / "out.txt", *flags).said
    bag = write_mcap(tmp_path / "b.mcap", [image(EPOCH, np.zeros((480, 640, 3), np.uint8)), *messages])
    assert_same(tracked(bag, tmp_path / "out.txt", *flags), expected)


def test_the_output_bag_holds_the_nodes_topics_on_the_inputs_clock(tmp_path, expected):
    assert noougat("track", BAGS["jazzy"](tmp_path), "-o", tmp_path / "out.mcap", "--lead", 0.1).status == 0
    with AnyReader([tmp_path / "out.mcap"]) as reader:  # by the definitions in the file alone
        found = {name: [] for name in reader.topics}
        for connection, time, data in reader.messages():
            found[connection.topic].append((time, reader.deserialize(data, connection.msgtype)))
    topics = ["/tracks", "/forecasts", "/tracked_detections", "/predicted_detections"]
    assert {name: len(messages) for name, messages in found.items()} == dict.fromkeys(topics, 60)
    for (time, tracks), (_, predicted) in zip(found["/tracks"], found["/predicted_detections"], strict=True):
        assert (tracks.status, tracks.latency, tracks.image_width) == (Status.OK, 0.05, 640)
        assert predicted.header.stamp.sec * SECOND + predicted.header.stamp.nanosec == time + SECOND // 10
    seen = [sorted(int(each.id) for each in message.detections) for _, message in found["/tracked_detections"]]
    assert [identity for frame in seen for identity in frame] == expected[:, 1].tolist()


def test_a_silence_is_stale_in_the_output_bag_and_a_jump_of_years_ends(tmp_path):
    later = [detection_messages(scene(5), start=EPOCH + gap * SECOND) for gap in (5, 10**8)]
    bag = write_mcap(tmp_path / "a.mcap", recorded() + later[0] + later[1])
    assert noougat("track", bag, "-o", tmp_path / "out.mcap").status == 0
    statuses = {
        t - EPOCH: decode_tracks(data).heading.status for _, t, data in Bag(tmp_path / "out.mcap").messages(["/tracks"])
    }
    assert [status for time, status in statuses.items() if 4 * SECOND <= time < 5 * SECOND] == [Status.STALE] * 10
    assert list(statuses.values())[-1] == Status.OK
    assert len(statuses) < 1000


def test_a_window_gives_the_same_tracks_in_a_bag_as_in_rows_despite_silences(tmp_path):
    folder = write_sequence(tmp_path / "slow", scene(), rate=1)
    expected = tracked(folder, tmp_path / "out.txt", "--window", 64)
    assert noougat("track", folder, "-o", tmp_path / "out.mcap", "--window", 64).status == 0
    results = [decode_tracks(data).tracks for *_, data in Bag(tmp_path / "out.mcap").messages(["/tracks"])]
    seen = [tracks.ids[~tracks.coasting & (tracks.existence >= 0.5)] for tracks in results]
    assert [i for ids in seen for i in sorted(ids)] == expected[:, 1].tolist()


@pytest.mark.parametrize("release", ["noetic", "jazzy"])
def test_the_video_has_every_image_with_boxes_where_the_objects_are(tmp_path, release):
    grey = np.full((480, 640, 3), 90, np.uint8)
    images = [image(EPOCH + i * SECOND // 25, grey, release=release) for i in range(16)]
    images[3] = (*images[3][:3], images[3][3][:5000])
    messages = sorted(images + detection_messages(scene(16), release)[::2], key=lambda message: message[2])
    bag = (write_ros1 if release == "noetic" else write_mcap)(tmp_path / "a.bag", messages)
    status, said = noougat("track", bag, "-o", tmp_path / "out.txt", "--video", tmp_path / "out.avi")
    assert status == 0
    assert "skipped images: 1" in said
    video = cv2.VideoCapture(str(tmp_path / "out.avi"))
    frames = [video.read()[1] for _ in range(15)]
    assert not video.read()[0]
    assert np.ptp(frames[0][40:440]) < 10  # between the stamp and the legend
    left_edge = 100 + 4 * 15 - 20
    assert np.ptp(frames[-1][230, left_edge - 3 : left_edge + 4].astype(int), axis=1).max() > 80


def test_a_video_follows_stamps_that_start_again(tmp_path):
    grey = np.full((120, 160, 3), 90, np.uint8)
    once = [image(EPOCH + i * SECOND // 25, grey) for i in range(40)]
    once += detection_messages([[(30 + 2 * i, 60, 30, 60, 0.95, 1)] for i in range(40)])
    twice = once + [(topic, kind, time + 2 * SECOND, data) for topic, kind, time, data in once]
    assert "restarts: 1" in noougat("track", write_mcap(tmp_path / "a.mcap", twice), "-o", tmp_path / "a.avi").said
    video = cv2.VideoCapture(str(tmp_path / "a.avi"))
    for i in [*range(40), *range(40)]:
        assert np.ptp(video.read()[1][80, 12 + 2 * i : 19 + 2 * i].astype(int), axis=1).max() > 80, i


def test_images_are_not_decoded_for_rows(tmp_path, expected):
    junk = [(f"/{name}/image", "sensor_msgs/msg/Image", EPOCH, b"junk") for name in ("left", "right")]
    bag = write_mcap(tmp_path / "a.mcap", junk + recorded())
    assert_same(tracked(bag, tmp_path / "out.txt"), expected)
    assert "--images with one of: /left/image" in noougat("track", bag, "-o", tmp_path / "out.mp4").said


def test_real_bags_without_detections_are_refused_with_their_topics(data, tmp_path):
    status, said = noougat("track", data / "bags", "-o", tmp_path / "out")
    assert status == 1
    ours = len(list(data.glob("bags/noougat_*.mcap")))  # these hold the tracker's outputs alone
    assert said.count("a tracker's output, but no detector's") == ours
    refusal = f"has no {DETECTIONS} messages, nor another known detector's. Its topics are: "
    assert said.count(refusal) == len(list((data / "bags").iterdir())) - ours
    assert not list(tmp_path.iterdir())
