"""ALT's passes through a window, a frame at a time: forwards, backwards, and along links that are already made.

In the paper ALT takes the hierarchy's tracklets whole. But their first links were made with little to go on, and boxes
alone are a weak cue. So here ALT goes through the window as it does online, and may cut a tracklet anywhere: each
detection comes as the head of the rest of its tracklet, and so every decision sees both a past and a future.
"""

from collections.abc import Callable, Iterator

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel

from .alt import Linker
from .chains import look_back, tie, unlinked
from .graph import WINDOWED
from .neighbours import UNGROUPED
from .reversal import Reversal
from .settings import TrackerSettings
from .track_manager import TrackManager
from .tracklets import END

THRESHOLD = 0.33
BLOCK = 256  # frames whose heads are in memory at once; they see at least as many more

Chooser = Callable[[Array, Array, Array], tuple[Array, Array]]
"""From the live tails, a scene and its detections, to each detection's tail (or -1) and probability of being real."""


def heads_by_frame(detections: Array, links: Array, scenes: Array, sizes: list[int]) -> Iterator[Array]:
    """Each detection as the head of the rest of its chain, for as many frames as there are `sizes`."""
    starts = np.cumsum([0, *sizes]).tolist()
    for first in range(0, len(sizes), BLOCK):
        last = min(first + BLOCK, len(sizes))
        seen = slice(starts[first], starts[last + BLOCK] if last + BLOCK < len(sizes) else None)
        wanted = np.arange(starts[last] - starts[first])
        heads = look_back(detections[seen], links[seen], scenes, wanted) if len(wanted) else np.zeros(0, END)
        yield from (heads[starts[i] - seen.start : starts[i + 1] - seen.start] for i in range(first, last))


def by_network(link: Linker, futures: Iterator[Array], links: Array, offset: int, max_age: float) -> Chooser:
    """`futures` are each frame's heads. The choices go into `links`, whose first is that of serial `offset`."""
    pending = (heads for heads in futures if len(heads))

    def choose(tails: Array, scene: Array, detections: Array) -> tuple[Array, Array]:
        heads, start = next(pending), detections["serial"][0] - offset
        slots, real, sureness = link(tails, heads, scene, WINDOWED, UNGROUPED, max_age, THRESHOLD)
        tie(tails, heads, slots, sureness, links, offset)
        links["real"][start : start + len(real)] = real
        return slots, real

    return choose


def by_links(links: Array, offset: int) -> Chooser:
    def choose(tails: Array, _: Array, detections: Array) -> tuple[Array, Array]:
        own = links[detections["serial"][0] - offset :][: len(detections)]
        return slots_along(tails, own), own["real"].copy()

    return choose


@kernel
def slots_along(tails: Array, links: Array) -> Array:
    """The live track that each link's detection continues, or -1."""
    serials, slots = np.array([tail.last.serial for tail in tails]), np.full(len(links), -1)
    order = np.argsort(serials)
    serials = serials[order]
    for i in range(len(links)):
        place = np.searchsorted(serials, links[i].previous)
        if place < len(serials) and serials[place] == links[i].previous:
            slots[i] = order[place]
    return slots


def run_pass(
    manager: TrackManager,
    scenes: list[Array],
    frames: list[Array],
    choose: Chooser,
    settings: TrackerSettings,
    ended: list[Array] | None = None,
) -> None:
    """Take the tracks through the frames. `ended` collects the tails of those that end on the way."""
    for scene, detections in zip(scenes, frames, strict=True):
        if ended is not None:
            ended.append(manager.expiring(scene, settings))
        manager.age(scene, settings)
        if len(detections):
            manager.extend(scene, detections, *choose(manager.tails, scene, detections), settings)


def backward_links(
    link: Linker, scenes: Array, detections: Array, proposals: Array, sizes: list[int], settings: TrackerSettings
) -> Array:
    """The chains that ALT finds from a window's last frame to its first. `proposals` are the hierarchy's."""
    window, sizes, links = Reversal(scenes, detections), sizes[::-1], unlinked(len(detections))
    futures = heads_by_frame(window.detections, window.backwards(proposals), window.scenes, sizes)
    choose = by_network(link, futures, links, detections["serial"][0], settings.max_age)
    frames = np.split(window.detections, np.cumsum(sizes)[:-1])
    run_pass(TrackManager(), np.split(window.scenes, len(sizes)), frames, choose, settings)
    return window.forwards(links)
