"""The network's opinion of a crossing, once both tracks' pasts and futures are known.

While two boxes overlap, either may belong to either object, and the next frame's box says little. So each past is
compared with each future as it is a moment later, when the objects have parted, and the same is done backwards in time.
Every such question is a small graph of two tails and two heads. They are laid end to end as frames of their own, so
that one run of the network answers many.
"""

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import blank, kernel, subroutine

from .alt import EdgeScorer, GraphInput, link
from .boxes import Record, W, X
from .chains import picked, scene_at
from .detections import SCENE_STATE
from .graph import HEAD, LIKELY, RULED_OUT, RULING, TAIL, WINDOWED
from .reversal import turn_round
from .tracklets import END, absorb, begin, carry

PAST_A, FUTURE_A, PAST_B, FUTURE_B = range(4)
"""A crossing is a row of four indices of detections: the last of two tracks before a cut, and their first after it.
FUTURE_A and PAST_B may be -1, where one track ends or the other begins."""

ACROSS, AHEAD, BEHIND = range(3)  # the probes: straight over the cut, to later futures, and to earlier pasts
PROBES = BEHIND + 1
PARTED = 0.3  # seconds from the cut
MEMORY = 3.0  # seconds of a track that go into its end
SPACING = 100.0  # seconds between the probes' frames
BATCH = 256  # crossings
LEAST_LIKELY = 0.5  # the probability of a link that the rules find likely


@subroutine
def _reach(start: int, stamp: float, seconds: float, onward: bool, detections: Array, links: Array) -> int:
    """The first detection along a chain that is some seconds from a stamp, or else its last."""
    while abs(detections[start].stamp - stamp) < seconds:
        serial = links[start].next if onward else links[start].previous
        if serial < detections[0].serial:
            break
        start = serial - detections[0].serial
    return start


@subroutine
def _go_on(end: Record, stop: int, onward: bool, detections: Array, links: Array, scenes: Array) -> None:
    """Extend an end along its chain, up to the detection at `stop`."""
    offset = detections[0].serial
    while end.last.serial != detections[stop].serial:
        own = links[end.last.serial - offset]
        detection = detections[(own.next if onward else own.previous) - offset]
        carry(end, scenes, detection.frame)
        absorb(end, detection, scene_at(scenes, detection.frame).interval)


@kernel
def _lay_out(
    ends: Array, frames: Array, crossings: Array, detections: Array, links: Array, scenes: Array, window: Array
) -> Array:
    """Fill in each probe's scene and four ends, and return the ends' left edges, which are NaN for missing ones."""
    lefts = np.full(len(ends), np.nan)
    for row, crossing in enumerate(crossings):
        cut = detections[crossing[FUTURE_B]]
        moment, first = cut.stamp - scene_at(window, cut.frame).interval / 2, PROBES * row
        for probe in range(PROBES):
            frames[first + probe] = scene_at(window, cut.frame)
            frames[first + probe].frames, frames[first + probe].stamp = first + probe + 1, np.inf
        turn_round(frames[first + BEHIND])
        for part, near in enumerate(crossing):
            if near < 0:
                continue
            onward = part % 2 == 1
            far = _reach(near, moment, PARTED, onward, detections, links)
            oldest = _reach(far, detections[near].stamp, MEMORY, onward, detections, links)
            parted, beside = 4 * (first + (AHEAD if onward else BEHIND)) + part, 4 * (first + ACROSS) + part
            begin(ends[beside], detections[oldest])
            _go_on(ends[beside], far, not onward, detections, links, scenes)
            ends[parted] = ends[beside]
            _go_on(ends[beside], near, not onward, detections, links, scenes)
            ends[4 * (first + (BEHIND if onward else AHEAD)) + part] = ends[beside]
            for probe in range(PROBES):
                end, frame = ends[4 * (first + probe) + part], frames[first + probe]
                carry(end, scenes, cut.frame)
                since = (end.last.stamp - moment) * (-1 if probe == BEHIND else 1)
                end.last.frame, end.last.stamp = first + probe, SPACING * (first + probe) + since
                lefts[4 * (first + probe) + part] = end.last.state[X] - end.last.state[W] / 2
                if onward != (probe == BEHIND):
                    frame.stamp = min(frame.stamp, end.last.stamp)
    return lefts


class Prober:
    """`scenes` cover the `detections`, and `window` holds those that ALT has seen, where the cuts are."""

    def __init__(self, scorer: EdgeScorer, detections: Array, links: Array, scenes: Array, window: Array) -> None:
        self._scorer, self._chains = scorer, (detections, links, scenes, window)

    def probabilities(self, crossings: Array) -> Array:
        """(crossings, PROBES, 2, 2): that each past goes on as each future. It is 0 where the rules forbid that."""
        return np.concatenate([self._ask(crossings[i : i + BATCH]) for i in range(0, len(crossings) or 1, BATCH)])

    def _ask(self, crossings: Array) -> Array:
        count = PROBES * len(crossings)
        ends, frames, answers = blank(4 * count, END), blank(count, SCENE_STATE), np.zeros((count, 2, 2), np.float32)
        lefts = _lay_out(ends, frames, crossings, *self._chains)
        places = np.flatnonzero(np.isfinite(lefts))
        places = places[np.lexsort((lefts[places], ends["last"]["stamp"][places]))]
        leading = (places % 2 == 1) != (places // 4 % PROBES == BEHIND)
        tails, heads = places[~leading], places[leading]

        def note(graph_input: GraphInput) -> tuple[Array, Array]:
            linked, real = self._scorer(graph_input)
            edges = graph_input.graph.links[1:]
            one, other = tails[edges[:, TAIL]], heads[edges[:, HEAD]]
            past, future = np.where(one % 2, other, one), np.where(one % 2, one, other)
            held = np.maximum(linked[1:, 0], LEAST_LIKELY * (edges[:, RULING] == LIKELY))
            answers[one // 4, past % 4 // 2, future % 4 // 2] = held * (edges[:, RULING] != RULED_OUT)
            return linked, real

        if count:
            link(note, picked(ends, tails), picked(ends, heads), frames, WINDOWED, (0, 1), SPACING / 2, 1.0)
        return answers.reshape(-1, PROBES, 2, 2)
