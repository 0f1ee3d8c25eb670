"""The part of TF that connects two frames, at little cost however large the tree is."""

from noougat_ros.core import SECOND
from noougat_ros.core.transforms import TransformBuffer, TransformError
from noougat_ros.formats.messages.motion import decode_transforms

_RESTART = SECOND  # a transform that is this much older than its frame's newest starts a new time line
_REVIEW = 200  # messages between looks at how the tree is joined


class TransformFeed:
    """Until the two frames are connected it keeps every transform, so that an error can name the frames that exist.

    Attributes:
        restarts: How often the stamps went back, upon which all that moves was forgotten.
    """

    def __init__(self) -> None:
        self.buffer, self.restarts = TransformBuffer(), 0
        self._ends, self._newest, self._unreviewed = ("", ""), dict[str, int](), 0
        self._needed: set[bytes] | None = None

    def connect(self, target: str, source: str) -> None:
        """Say which frames will be looked up."""
        if (target, source) != self._ends:
            self._ends, self._needed = (target, source), None

    def receive(self, data: bytes, static: bool) -> list[str]:
        """Take in a tf2_msgs/TFMessage. Returns why transforms were left out; raises MessageError if it is damaged."""
        transforms = decode_transforms(data, None if static else self._needed)
        for stamp, _, child, _ in () if static or self._needed is None else transforms:
            if stamp < self._newest.get(child, stamp) - _RESTART:
                self.restarts += 1
                self.buffer.clear()
                self._newest.clear()
            self._newest[child] = stamp
        faults = self.buffer.add_all(transforms, static)
        self._unreviewed += 1
        if static or self._needed is None or self._unreviewed >= _REVIEW:
            self._review()
        return faults

    def _review(self) -> None:
        self._unreviewed = 0
        try:
            self._needed = {name.encode() for name in self.buffer.between(*self._ends)}
        except TransformError:
            self._needed = None
        if self._needed is not None:
            self._newest = {name: stamp for name, stamp in self._newest.items() if name.encode() in self._needed}
