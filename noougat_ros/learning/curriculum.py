"""Which scenes teach what.

Model-labelled scenes teach forecasts only. Where an object went next is there to be seen in any recording. But whose a
box is, in the moments that matter, is just what the tracker gets wrong, and training on that entrenches its mistakes.
"""

from collections.abc import Sequence
from typing import NamedTuple

from noougat_ros.formats.errors import InputError
from noougat_ros.learning.plan import Plan
from noougat_ros.learning.scenes import Scene, Source

WITHHELD = 0.25  # share of each model-labelled scene, at its end
SHORTEST_SPLIT = 40  # frames


class Curriculum(NamedTuple):
    """The sources for each network, and the model-labelled scenes' ends, on which adapted forecasts must do better."""

    association: list[Source]
    motion: list[Source]
    withheld: list[Scene]


def curriculum_of(sources: Sequence[Source], plan: Plan) -> Curriculum:
    found = Curriculum([], [], [])
    for source in sources:
        labelled = [scene for scene in source.scenes if not scene.model_labelled]
        scenes = list(labelled)
        for scene in source.scenes:
            if scene.model_labelled and scene.length >= SHORTEST_SPLIT:
                cut = round((1 - WITHHELD) * scene.length)
                start, end = scene.during(0, cut), scene.during(cut, scene.length)
                if start.truth.scored.any() and end.truth.scored.any():
                    scenes.append(start)
                    found.withheld.append(end)
        for chosen, own in ((found.association, labelled), (found.motion, scenes)):
            chosen += [Source(own, source.share)] if own else []
    if not found.association:
        if not plan.adapt or plan.new_predictors or not plan.motion_clips:
            raise InputError(
                "Data without ground truth can only adapt a trained motion predictor. Add labelled sequences, or leave "
                "--adapt, --new-predictors and --motion-clips at their defaults"
            )
        if not found.withheld:
            raise InputError(
                f"Adapting without ground truth needs a run of {SHORTEST_SPLIT} frames or more, with objects both in "
                "its last quarter and before it"
            )
    return found
