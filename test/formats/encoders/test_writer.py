"""The writer against rclpy's own codec, on random values in every field of every type that it writes."""

import re

import numpy as np
import pytest

from noougat_ros.formats.bags.types import typestore
from noougat_ros.formats.encoders.annotations import ANNOTATIONS_TYPE
from noougat_ros.formats.encoders.writer import MessageWriter, Rows
from noougat_ros.formats.messages.cdr import MAX_TEXT
from noougat_ros.formats.messages.world_types import WORLD_TOPIC_TYPES

pytest.importorskip("rclpy")

from rclpy.serialization import deserialize_message

from noougat_ros.nodes.detector_subscription import message_class

KINDS = sorted({*WORLD_TOPIC_TYPES.values(), ANNOTATIONS_TYPE})


def fields(kind):
    """From rclpy's class, which the writer does not read: each name, its items' type, and how many it has."""
    for name, text in message_class(kind).get_fields_and_field_types().items():
        item, length = re.fullmatch(r"(?:sequence<)?([\w/]+)(?:, \d+)?>?(?:\[(\d+)\])?", text).groups()
        yield name, item.replace("/", "/msg/"), text.startswith("sequence") or int(length or 0)


def text(rng):
    return "".join(rng.choice(list("aé→"), rng.integers(6)))


def columns(kind, shape, rng, prefix=""):
    found = {}
    for name, item, many in fields(kind):
        length = int(rng.integers(3)) if many is True else many
        if many is True:
            found[prefix + name] = length
            if not length:
                continue
        inner = (*shape, length) if many else shape
        if "/" in item:
            found |= columns(item, inner, rng, f"{prefix}{name}.")
        elif item == "string":
            found[prefix + name] = [text(rng) for _ in range(shape[0])] if rng.integers(2) else text(rng)
        else:
            values = rng.integers(2 if item == "boolean" else 100, size=inner)
            found[prefix + name + ".*" * (many is True)] = values / 8 if item in ("float", "double") else values
    return found


def built(kind, values, index, prefix=""):
    """The message for one row of the columns."""
    message = message_class(kind)()
    for name, item, many in fields(kind):
        path = prefix + name
        places = [(*index, at) for at in range(values[path] if many is True else many)] if many else [index]
        if "/" in item:
            items = [built(item, values, place, f"{path}.") for place in places]
        elif item == "string":
            items = [values[path] if isinstance(values[path], str) else values[path][index[0]]]
        else:
            items = [values[path + ".*" * (many is True)][place].item() for place in places]
            items = list(map(bool, items)) if item == "boolean" else items
        setattr(message, name, items if many else items[0])
    return message


@pytest.mark.parametrize("kind", KINDS)
def test_rclpy_reads_back_what_was_given(kind):
    store = typestore()
    writers, rng = [MessageWriter(kind, installed=True), MessageWriter(kind)], np.random.default_rng(0)
    for _ in range(12):
        sequences = {name: item for name, item, many in fields(kind) if many is True}
        values = {
            path: value for path, value in columns(kind, (1,), rng).items() if path.split(".")[0] not in sequences
        }
        expected = built(kind, values | dict.fromkeys(sequences, 0), (0,))
        for name, item in sequences.items():
            if item == "uint8":
                values[name] = rng.bytes(rng.integers(9))
                setattr(expected, name, values[name])
            else:
                values[name] = [Rows(count, columns(item, (count,), rng)) for count in rng.integers(3, size=2).tolist()]
                rows = [built(item, group.values, (row,)) for group in values[name] for row in range(group.length)]
                setattr(expected, name, rows)
        for writer in writers:
            data = writer.write(values)
            assert deserialize_message(data, type(expected)) == expected
            assert data == bytes(store.serialize_cdr(store.deserialize_cdr(data, kind), kind))  # so nothing is to spare


def test_a_text_that_ros_cannot_hold_is_cut_or_escaped():
    kind = WORLD_TOPIC_TYPES["objects"]
    data = MessageWriter(kind).write({"cause": "é" * 1000, "header.frame_id": "a\0b"})
    message = deserialize_message(data, message_class(kind))
    assert (message.cause, message.header.frame_id) == ("é" * (MAX_TEXT // 2), "a\\x00b")
