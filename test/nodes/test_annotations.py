"""tracker_node's boxes for Foxglove."""

import time

import pytest
from foxglove_msgs.msg import ImageAnnotations
from ros_rig import Rig, frame, nanoseconds

from noougat_ros.formats.encoders.annotations import ANNOTATIONS_TYPE, annotation_fields
from noougat_ros.formats.encoders.writer import MessageWriter

LINE_LOOP, LINE_STRIP = 2, 3


def test_each_box_is_a_loop_with_its_id_at_the_images_stamp_and_silence_is_written_out():
    with Rig() as rig:
        rig.connect().listen("image_annotations", kind=ImageAnnotations)
        stamps = []

        def send():
            stamps.append(time.time_ns())
            rig.detector.publish(frame(stamps[-1], [[100, 200, 40, 80]]))

        message = rig.until(lambda: (last := rig.last("image_annotations")) and last.points and last, send)
        box, motion = message.points
        assert (box.type, motion.type) == (LINE_LOOP, LINE_STRIP)
        corners = [value for point in box.points for value in (point.x, point.y)]
        assert corners == pytest.approx([80, 160, 120, 160, 120, 240, 80, 240], abs=1)
        assert (box.outline_color.a, box.fill_color.a) == (1, 0)
        assert message.texts[0].text == "1 person"
        assert nanoseconds(box.timestamp) == nanoseconds(message.timestamp) in stamps
        rig.until(lambda: rig.last("image_annotations").texts[-1].text == "STALE: The detector is silent")


def test_the_installed_release_of_the_type_is_the_one_written(tmp_path, monkeypatch):
    """Before 2026 it had no outer timestamp and no metadata."""
    from bench import Bench
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    from noougat_ros.formats.detectors.interfaces import INTERFACES

    store, folder = get_typestore(Stores.ROS2_HUMBLE), tmp_path / "share/foxglove_msgs/msg"
    folder.mkdir(parents=True)
    for name, text in INTERFACES.items():
        if name.startswith("foxglove"):
            old = text.replace("KeyValuePair[] metadata\n", "")
            old = old.partition("\n")[2] if name == ANNOTATIONS_TYPE else old
            (folder / f"{name.rpartition('/')[2]}.msg").write_text(old)
            store.register(get_types_from_msg(old, name))
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    bench, writer = Bench(), MessageWriter(ANNOTATIONS_TYPE, installed=True)
    bench.detect()
    fields = annotation_fields(7, bench.pipeline.tracks, [False], "", 480)
    data = writer.write({name: fields[name] for name in fields if writer.has(name)})
    message = store.deserialize_cdr(data, ANNOTATIONS_TYPE)
    assert [(text.text, text.timestamp.nanosec) for text in message.texts] == [("1 a", 7)]
