"""When frames were really captured.

A driver that stamps frames as they arrive gives them in bunches: a few within a millisecond or two, then a pause.
Taken at their word, such stamps make objects dart and halt. So while there are bunches, each frame is given one period
of the camera, unless its pause is longer than a bunch explains. Other stamps are left as they are.
"""

import numpy as np

from noougat_ros.core.compiling import subroutine

from .boxes import Record

FIRST_PERIOD = 1 / 30  # seconds, until steps have been seen
BUNCHED, BUNCHED_SHARE = 0.012, 0.2  # a step is in a bunch if it is under both: seconds, and this share of the period
LONGEST_BUNCH = 40  # frames, after which the camera is taken to be that fast
PERIOD_MEMORY, BUNCH_MEMORY = 80, 20  # frames

CLOCK = np.dtype(
    [
        ("given", "f8"),  # the last stamp
        ("offset", "f8"),  # from it to the tracker's own time
        ("period", "f8"),  # the mean step
        ("steps", "i8"),
        ("bunch", "i8"),  # steps in the current bunch
        ("longest", "i8"),  # and in the longest recent one
        ("calm", "i8"),  # steps since the last one
    ]
)


@subroutine
def capture_time(clock: Record, stamp: float, first: bool) -> float:
    """The frame's time on a clock that runs evenly."""
    step, clock.given = stamp - clock.given, stamp
    if first:
        return stamp
    period = clock.period if clock.steps > clock.bunch else FIRST_PERIOD
    if step < min(BUNCHED, BUNCHED_SHARE * period):
        clock.bunch, clock.calm = clock.bunch + 1, 0
        clock.longest = max(clock.longest, clock.bunch)
    else:
        clock.bunch, clock.calm = 0, clock.calm + 1
    if clock.bunch == LONGEST_BUNCH:
        clock.bunch = clock.longest = clock.steps = 0
    elif clock.calm > BUNCH_MEMORY:
        clock.longest = 0
    if clock.longest and step < (clock.longest + 2.5) * period:
        clock.offset += period - step
    clock.steps += 1
    clock.period += (min(step, 1.0) - clock.period) / min(clock.steps, PERIOD_MEMORY)
    return stamp + clock.offset
