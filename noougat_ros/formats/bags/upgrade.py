"""A bag with this package's messages in the newest format, which is the only one that ROS itself can play to a node."""

from collections import Counter
from collections.abc import Iterator

from noougat_ros.formats.bags import Bag, Message
from noougat_ros.formats.bags.types import typestore
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.messages.cdr import MessageError
from noougat_ros.formats.messages.definitions import FORECASTS_TYPE, TRACKS_TYPE
from noougat_ros.formats.messages.tracks import decode_forecasts, decode_tracks, encode_forecasts, encode_tracks

_OWN_TYPES = (TRACKS_TYPE, FORECASTS_TYPE)


class Upgrade:
    """`messages` yields the bag's messages by receive time. Those of other packages keep their bytes.

    Attributes:
        topics: Each topic's type.
        definitions: The bag's own text for each type that is copied. Where it has none, a known type is left out, so
            that it gets the usual text, and any other gets an empty one.
        upgraded: The topics that are written anew.
    """

    def __init__(self, bag: Bag) -> None:
        found = bag.topics.values()
        self.upgraded = [topic.name for topic in found if topic.type in _OWN_TYPES]
        if not self.upgraded:
            raise InputError(f"{bag.path} is a bag already, and has no {' or '.join(_OWN_TYPES)} topic to upgrade")
        if other := next((topic for topic in found if topic.encoding != "cdr"), None):
            raise InputError(f"{bag.path}: {other.name} is stored as {other.encoding!r}, and only cdr can be copied")
        self.topics = {topic.name: topic.type for topic in found}
        self.definitions = {
            topic.type: topic.definition
            for topic in found
            if topic.type not in _OWN_TYPES and (topic.definition or topic.type not in typestore().types)
        }
        self._bag = bag
        self._refused: Counter[str] = Counter()
        self._causes: dict[str, str] = {}

    def __len__(self) -> int:
        return sum(topic.messages for topic in self._bag.topics.values())

    def messages(self) -> Iterator[Message]:
        for message in self._bag.messages():
            try:
                yield message._replace(data=_rewritten(self.topics[message.topic], message.data))
            except MessageError as error:
                self._refused[message.topic] += 1
                self._causes.setdefault(message.topic, str(error))

    def missing(self) -> list[str]:
        """Why the copy lacks messages, if it does. Ask after reading."""
        refusals = [f"{n} messages on {name} were refused: {self._causes[name]}" for name, n in self._refused.items()]
        return [*self._bag.missing(self.topics), *refusals]


def _rewritten(kind: str, data: bytes) -> bytes:
    if kind == TRACKS_TYPE:
        return encode_tracks(decode_tracks(data))
    if kind == FORECASTS_TYPE:
        if not (message := decode_forecasts(data)).stamps and len(message.tracks):
            raise MessageError("the message has forecasts, but no stamps")
        return encode_forecasts(message)
    return data
