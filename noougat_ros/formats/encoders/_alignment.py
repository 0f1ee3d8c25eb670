"""The compiled loop that turns a message's packed values into CDR.

Packed values lie in the order of the fields with no padding. A sequence starts with its count, and a text is a number.
"""

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine

COPY, TEXT, NUMBERS, LOOP, REPEAT = range(5)
"""A step is one of these and two values:

- COPY: an alignment and a count of bytes.
- TEXT: none.
- NUMBERS, a sequence whose items need no padding: an item's alignment and its count of bytes.
- LOOP and REPEAT, around the steps of a sequence's item: the place of the other.
"""

PREFIX_BYTES = 4


@subroutine
def _count_at(packed: Array, at: int) -> int:
    count = 0
    for byte in range(4):
        count |= np.int64(packed[at + byte]) << 8 * byte  # type: ignore[assignment]
    return count


@subroutine
def _put(body: Array, at: int, alignment: int, source: Array) -> int:
    """Returns the position after it. An empty body is only being measured."""
    at = (at + alignment - 1) & -alignment
    if len(body):
        target = body[at : at + len(source)]
        for byte in range(len(source)):
            target[byte] = source[byte]
    return at + len(source)


@subroutine
def _follow(steps: Array, packed: Array, texts: Array, starts: Array, body: Array) -> int:
    left = np.zeros(len(steps), np.int64)  # items of the sequence that each LOOP starts
    step = read = at = 0
    while step < len(steps):
        action, first, size = steps[step, 0], steps[step, 1], steps[step, 2]
        if action == COPY:
            at, read = _put(body, at, first, packed[read : read + size]), read + size
        elif action == REPEAT:
            left[first] -= 1
            step = first if left[first] else step
        else:
            count = _count_at(packed, read)
            source = texts[starts[count] : starts[count + 1]] if action == TEXT else packed[read : read + 4]
            at, read = _put(body, at, 4, source), read + 4
            if action == LOOP:
                left[step] = count
                step = step if count else first
            elif action == NUMBERS and count:
                at, read = _put(body, at, first, packed[read : read + count * size]), read + count * size
        step += 1
    return at


@kernel
def aligned(steps: Array, packed_values: bytes, packed_texts: bytes, text_count: int) -> Array:
    """The message, after room for its prefix. `packed_texts` holds each text in turn, with its length before it."""
    packed, texts = np.frombuffer(packed_values, np.uint8), np.frombuffer(packed_texts, np.uint8)
    starts = np.zeros(text_count + 1, np.int64)
    for number in range(text_count):
        starts[number + 1] = starts[number] + 4 + _count_at(texts, starts[number])
    message = np.zeros(PREFIX_BYTES, np.uint8)
    for measuring in (True, False):
        size = _follow(steps, packed, texts, starts, message[PREFIX_BYTES:])
        if measuring:
            message = np.zeros(PREFIX_BYTES + size, np.uint8)
    return message
