"""TrackArray and ForecastArray of format 1, serialised by `rosbags` from that format's own .msg files."""

from functools import cache
from pathlib import Path

from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from noougat_ros.formats.bags.types import typestore
from noougat_ros.formats.messages.definitions import FORECASTS_TYPE, TRACKS_TYPE


@cache
def store():
    types = get_typestore(Stores.ROS2_HUMBLE)
    for path in (Path(__file__).parent / "stored/messages_1").glob("*.msg"):
        types.register(get_types_from_msg(path.read_text(), f"noougat_ros/msg/{path.stem}"))
    return types


def in_format_1(kind, data):
    """A message of the newest format without the fields that format 1 lacks. Other types stay as they are."""

    def rebuilt(value):
        if isinstance(value, list):
            return list(map(rebuilt, value))
        if (name := getattr(value, "__msgtype__", None)) is None:
            return value
        return store().types[name](**{field: rebuilt(getattr(value, field)) for field, _ in store().fielddefs[name][1]})

    if kind not in (TRACKS_TYPE, FORECASTS_TYPE):
        return data
    return bytes(store().serialize_cdr(rebuilt(typestore().deserialize_cdr(data, kind)), kind))
