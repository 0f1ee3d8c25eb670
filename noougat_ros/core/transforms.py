"""A tree of frames over time, which behaves as tf2's buffer does and needs no ROS. Times are nanoseconds."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from noougat_ros.core import SECOND, Array
from noougat_ros.core.rigid import IDENTITY, Rigid, as_matrix, compose, from_values, interpolate, inverse

CACHE_TIME = 10 * SECOND
"""How long a transform is kept behind its frame's newest, as in tf2."""

MAX_TREE_FRAMES = 2000
MAX_SAMPLES = 12_000
"""For each frame: over ten seconds at 1 kHz."""


class StampedTransform(NamedTuple):
    """A geometry_msgs/TransformStamped. `values` are the translation, then the quaternion x, y, z, w."""

    stamp: int
    parent: str
    child: str
    values: Sequence[float]


class TransformError(ValueError):
    """A transform that cannot be stored or looked up. The text says why."""


class UnknownFrame(TransformError):
    """As tf2's LookupException."""


class UnconnectedFrames(TransformError):
    """As tf2's ConnectivityException."""


class TransformTooOld(TransformError):
    """As tf2's extrapolation into the past: waiting does not help."""


class TransformNotYet(TransformError):
    """As tf2's extrapolation into the future: the transform may still come."""


class _Link:
    """One frame's place in its parent over time."""

    def __init__(self, child: str, static: bool) -> None:
        self.child, self.static = child, static
        self.stamps: list[int] = []
        self.samples: list[tuple[str, Rigid]] = []

    def add(self, stamp: int, sample: tuple[str, Rigid], cache_time: int) -> None:
        stamps, samples = self.stamps, self.samples
        if self.static or not stamps:
            self.stamps, self.samples = [stamp], [sample]
            return
        if stamp < stamps[-1] - cache_time:
            raise TransformTooOld(f"it is {(stamps[-1] - stamp) / SECOND:.1f} s older than the newest for that frame")
        index = len(stamps) if stamp > stamps[-1] else bisect_left(stamps, stamp)
        if stamps[index : index + 1] == [stamp]:
            samples[index] = sample
            return
        stamps.insert(index, stamp)
        samples.insert(index, sample)
        if stamps[0] < stamps[-1] - cache_time or len(stamps) > MAX_SAMPLES:
            old = slice(max(bisect_left(stamps, stamps[-1] - cache_time), 1))
            del stamps[old], samples[old]

    def at(self, stamp: int | None) -> tuple[str, Rigid]:
        stamps, samples = self.stamps, self.samples
        if self.static or stamp is None:
            return samples[-1]
        if not stamps[0] <= stamp <= stamps[-1]:
            early = stamp < stamps[0]
            miss = f"start {(stamps[0] - stamp) / SECOND:.3f} s after" if early else ""
            miss = miss or f"end {(stamp - stamps[-1]) / SECOND:.3f} s before"
            raise (TransformTooOld if early else TransformNotYet)(
                f"the transforms from {self.child!r} to {samples[-1][0]!r} {miss} the time asked for"
            )
        index = bisect_left(stamps, stamp)
        if stamps[index] == stamp:
            return samples[index]
        (parent, before), (later_parent, after) = samples[index - 1], samples[index]
        if parent != later_parent:
            return parent, before
        return parent, interpolate(before, after, (stamp - stamps[index - 1]) / (stamps[index] - stamps[index - 1]))


class TransformBuffer:
    """Holds what comes on /tf and /tf_static. It interpolates, and never extrapolates.

    A leading slash in a frame's name is ignored. A stamp of 0 is a time like any other: `latest` gives the newest.
    """

    def __init__(self, cache_time: int = CACHE_TIME) -> None:
        self.cache_time = cache_time
        self._links: dict[str, _Link] = {}
        self._frames: set[str] = set()

    @property
    def frames(self) -> list[str]:
        """The names of all that have been seen."""
        return sorted(self._frames)

    def clear(self) -> None:
        """Forget what moves, as when time has jumped back. Static transforms are sent only once, so they stay."""
        self._links = {name: link for name, link in self._links.items() if link.static}

    def add(self, transform: StampedTransform, static: bool = False) -> None:
        """Store one transform, or raise TransformError."""
        stamp, parent, child, values = transform
        parent, child = parent.removeprefix("/"), child.removeprefix("/")
        try:
            if not parent or not child or parent == child:
                raise ValueError("it needs the names of two different frames")
            sample = parent, from_values(values)
            if parent not in self._frames or child not in self._frames:
                if len(self._frames) >= MAX_TREE_FRAMES:
                    raise ValueError(f"there are over {MAX_TREE_FRAMES} frames")
                self._frames |= {parent, child}
            link = self._links.get(child)
            if link is None or link.static != static:
                link = self._links[child] = _Link(child, static)
            link.add(stamp, sample, self.cache_time)
        except ValueError as error:
            raise TransformError(f"The transform from {child!r} to {parent!r} was ignored: {error}") from error

    def add_all(self, transforms: Iterable[StampedTransform], static: bool = False) -> list[str]:
        """Store a message's transforms. Returns why each that was left out was."""
        faults = []
        for transform in transforms:
            try:
                self.add(transform, static)
            except TransformError as error:
                faults.append(str(error))
        return faults

    def lookup(self, target: str, source: str, stamp: int) -> Array:
        """The 4x4 transform that takes points from the source frame to the target frame. Raises TransformError."""
        return as_matrix(self.rigid(target, source, stamp))

    def rigid(self, target: str, source: str, stamp: int) -> Rigid:
        """As `lookup`."""
        up, down = (_composed(steps) for steps in self._path(target, source, stamp))
        return up if down is IDENTITY else compose(inverse(down), up)

    def latest(self, target: str, source: str) -> int | None:
        """The newest time that can be looked up, or None if only static transforms lie between the two."""
        return min((link.stamps[-1] for link in self._moving(target, source)), default=None)

    def stamps(self, target: str, source: str, after: int) -> list[int]:
        """The times at which a transform between the two was given, past this one and up to `latest`."""
        links = self._moving(target, source)
        end = min((link.stamps[-1] for link in links), default=after)
        start = max([after + 1, *(link.stamps[0] for link in links)])
        found = {stamp for link in links for stamp in link.stamps[bisect_left(link.stamps, start) :] if stamp <= end}
        return sorted(found)

    def between(self, target: str, source: str) -> list[str]:
        """The frames whose transforms lie between the two now. Raises TransformError if none do."""
        return [link.child for steps in self._path(target, source, None) for link, _ in steps]

    def ancestors(self, frame: str) -> list[str]:
        """The frame, its parent and so on, up to its tree's root."""
        return list(self._climb(frame.removeprefix("/"), None, {})[0])

    def _moving(self, target: str, source: str) -> list[_Link]:
        return [link for name in self.between(target, source) if not (link := self._links[name]).static]

    def _path(self, target: str, source: str, stamp: int | None) -> list[list[tuple[_Link, Rigid]]]:
        """The steps from the source, and from the target, up to the first frame that they share."""
        target, source = target.removeprefix("/"), source.removeprefix("/")
        if target == source:
            return [[], []]
        for name in (target, source):
            if name not in self._frames:
                known = f"It has {', '.join(self.frames[:30])}" if self._frames else "No transform has come"
                raise UnknownFrame(f"TF has no frame {name!r}. {known}")
        above_source, up, fault = self._climb(source, stamp, {target: 0})
        above_target, down, other_fault = self._climb(target, stamp, above_source)
        meeting = next(reversed(above_target))
        if meeting in above_source:
            return [up[: above_source[meeting]], down]
        roots = f"{next(reversed(above_source))!r} and {meeting!r}"
        raise (
            fault
            or other_fault
            or UnconnectedFrames(f"TF does not connect {source!r} and {target!r}: {roots} are roots")
        )

    def _climb(
        self, frame: str, stamp: int | None, goals: dict[str, int]
    ) -> tuple[dict[str, int], list[tuple[_Link, Rigid]], TransformError | None]:
        """Towards the root, until a goal: each frame with the number of steps to it, the steps, and any obstacle."""
        heights, steps = {frame: 0}, list[tuple[_Link, Rigid]]()
        while frame not in goals and (link := self._links.get(frame)):
            try:
                frame, step = link.at(stamp)
            except TransformError as error:
                return heights, steps, error.with_traceback(None)
            if frame in heights:
                return heights, steps, TransformError(f"The TF tree has a loop through {frame!r}")
            steps.append((link, step))
            heights[frame] = len(steps)
        return heights, steps, None


def _composed(steps: list[tuple[_Link, Rigid]]) -> Rigid:
    total = IDENTITY
    for _, step in steps:
        total = step if total is IDENTITY else compose(step, total)
    return total
