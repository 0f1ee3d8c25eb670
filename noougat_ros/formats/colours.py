"""An object's colour, the same in videos, markers and annotations. This loads no OpenCV."""

import colorsys

Colour = tuple[int, int, int]
"""Blue, green and red, from 0 to 255."""


def colour_of(track_id: int) -> Colour:
    """A bright colour, far from those of neighbouring ids, on which black can be read."""
    red, green, blue = colorsys.hsv_to_rgb(track_id * 0.618034 % 1, 0.62, 255)
    return int(blue), int(green), int(red)
