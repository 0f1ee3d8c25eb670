"""The layout of the visual branch's input. It is filled from images elsewhere, but is part of the weights format."""

from .features import layout, names

MAP_SIDE = 7  # shifts on each side of a correlation map

VISUAL_OFFSETS, VISUAL_RATES = ("carried", "peak"), ("latest", "recent")
VISUAL_CUES = layout(*((name, 4) for name in VISUAL_OFFSETS + VISUAL_RATES))
"""Further motions for the predictor to mix: by optical flow, to the correlation's peak, and the flow's speeds."""

SIGHT = layout("seen", "elapsed", "discord", "coarseness", "best_fit", ("cues", VISUAL_CUES))
VISUAL_CUE_WIDTH, SIGHT_WIDTH = len(names(VISUAL_CUES)), len(names(SIGHT))
