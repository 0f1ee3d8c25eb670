"""A detector's messages, from CDR bytes to sensor frames. `rosbags` takes them apart, faster than rclpy does."""

from collections.abc import Callable
from typing import Any

from noougat_ros.core.frames import SensorFrame
from noougat_ros.formats.detectors.adapters import ADAPTERS, SOLIDS_TYPE, decode_solids
from noougat_ros.formats.detectors.fields import installed_text, message_type, parsed_types, standard_store
from noougat_ros.formats.detectors.interfaces import INTERFACES
from noougat_ros.formats.messages.cdr import MAX_SPARE_BYTES, MAX_TEXT, PREFIX, CdrReader, MessageError
from noougat_ros.formats.messages.definitions import DETECTIONS_TYPE, definitions
from noougat_ros.formats.messages.detections import check_size, decode_detections
from noougat_ros.tracking.settings import MAX_DETECTIONS

Decode = Callable[[bytes], SensorFrame]

_HEADER = "std_msgs/msg/Header"


def decoder_for(kind: str, definition: str = "") -> Decode:
    """The function that reads one topic's messages. One that is damaged or too large is a MessageError.

    The type's fields come from `definition`, which a bag may hold, or from its installed package, or from our own list.
    """
    return decode_detections if kind == DETECTIONS_TYPE else _AdaptingDecoder(kind, definition)


def adapt(kind: str, message: Any) -> SensorFrame:
    """The frame of a message that has been taken apart."""
    try:
        frame = ADAPTERS[kind](message)
    except (AttributeError, TypeError) as error:
        raise MessageError(f"this definition of {kind} is not a known one: {error}") from error
    _check_count(len(frame.boxes))
    if any(len(text.encode()) > MAX_TEXT for text in {frame.frame_id, frame.metric_frame, *frame.classes}):
        raise MessageError(f"a class or frame_id is longer than {MAX_TEXT} bytes")
    return frame


class _AdaptingDecoder:
    def __init__(self, kind: str, definition: str) -> None:
        self._kind, self._space = kind, ""
        known = definitions() | INTERFACES
        try:
            self._store = _store(
                kind, lambda name: (name == kind and definition) or installed_text(name) or known[name]
            )
        except ImportError:
            raise
        except Exception as error:  # such as a definition in IDL
            if kind not in known:
                raise MessageError(f"the fields of {kind} are not known. Install its package") from error
            self._store = _store(kind, known.__getitem__)
        self._layout, self._headers = self._store.get_msgdef(kind), _headers_before_list(self._store, kind)

    def __call__(self, data: bytes) -> SensorFrame:
        frame = (self._kind == SOLIDS_TYPE and decode_solids(data)) or adapt(self._kind, self._message(data))
        if len(frame.boxes):
            self._space = frame.space
        elif self._space:  # an empty message may not show it
            frame = frame._replace(space=self._space)
        return frame

    def _message(self, data: bytes) -> Any:
        check_size(data)
        start = CdrReader(data)
        if self._headers:  # too many are refused before time and memory go into them
            for _ in range(self._headers):
                start.header()
            _check_count(start.count())
        body = bytes(data[len(PREFIX) :])
        try:  # not deserialize_cdr, which refuses the spare bytes that a middleware leaves
            message, end = self._layout.deserialize_cdr_le(body, 0, self._layout.cls, self._store)
        except Exception as error:  # rosbags lets assertion, struct, index and key errors through
            raise MessageError(f"the message is cut short, or is not a valid {self._kind}") from error
        if end > len(body):
            raise MessageError("the message is cut short")
        if len(body) - end > MAX_SPARE_BYTES:
            raise MessageError(f"bytes are left after the last detection: is it another version of {self._kind}?")
        return message


def _check_count(count: int) -> None:
    if count > MAX_DETECTIONS:
        raise MessageError(f"{count} detections in one message are over the limit of {MAX_DETECTIONS}")


def _store(kind: str, text_of: Callable[[str], str]) -> Any:
    """The standard types, with `kind` and all that it holds."""
    store = standard_store()
    standard = store.fielddefs
    needed = parsed_types(kind, lambda name: "" if name in standard else text_of(name), standard)
    store.register({name: fields for name, fields in needed.items() if name not in standard})
    store.get_msgdef(kind)
    return store


def _headers_before_list(store: Any, kind: str) -> int:
    """How many headers come before the list of detections. 0 if anything else does."""
    for count, (_, field) in enumerate(store.fielddefs[kind][1]):
        node, inner = field[0].name, message_type(field)
        if node == "SEQUENCE" and inner:
            return count
        if node != "NAME":
            break
        if inner != _HEADER:
            return (more := _headers_before_list(store, inner)) and count + more
    return 0
