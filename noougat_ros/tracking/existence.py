"""How sure the tracker is that a track is a real object, and whether it gets a row.

The network judges each detection. Under it lie two rules: what the detector gives frame after frame is listed, and an
object that was sure stays so while it is detected in plain view, whatever its score.
"""

from noougat_ros.core.compiling import subroutine

from .boxes import Record

SURE = 0.5  # the existence from which a row is more likely an object than not

# The network's probabilities that a detection is real, from which it...
TRY = 0.25  # starts a tentative track, which nobody is told of
GO_ON = 0.4  # is sure, as part of a track that has been
ANNOUNCE = 0.55  # is sure otherwise

PLAIN_VIEW = 0.1  # overlap with other boxes, under which a box is in plain view
SECOND_BOX = 0.5  # IoU with a stronger box from which a doubtful one needs no row of its own
DUPLICATE = 0.7  # and from which it is no new object, whatever its score
PLAIN_SCORE = 0.5  # under it, a box must recur before it is believed: on an empty road it may be the best there is
PERSISTENT, OFTEN = 4, 0.6  # sightings, and their share of the recent frames
ESTABLISHED = 0.5  # seconds of being sure
TYPICAL, FAINT = 0.8, 0.2  # shares of its class's usual best


@subroutine
def is_confident(detection: Record, confident_score: float) -> bool:
    return detection.score >= confident_score and detection.rivalled < DUPLICATE


@subroutine
def is_in_plain_view(detection: Record) -> bool:
    return max(detection.crowded, detection.contained) < PLAIN_VIEW


@subroutine
def is_persistent(tail: Record) -> bool:
    """Whether a track has been seen often enough to be no chance, and is not a second box on something else."""
    often = tail.hits >= PERSISTENT and (tail.density > OFTEN or tail.hits >= 2 * PERSISTENT)
    return often and tail.last.rivalled < SECOND_BOX


@subroutine
def existence_of(tail: Record, sure_for: float, real: float, scene: Record, confident_score: float) -> float:
    """For a track that has just been detected, and has been sure for some seconds in all."""
    detection, even = tail.last, GO_ON if sure_for else ANNOUNCE
    existence = real * (1 - even) / (real * (1 - even) + (1 - real) * even)  # so that `even` becomes SURE
    if is_confident(detection, confident_score):
        return max(existence, detection.score, SURE)
    unproven = detection.score < PLAIN_SCORE and max(tail.hits, detection.streak) < PERSISTENT - 1
    faint = max(tail.usual_score, detection.relative_score) < FAINT
    if not sure_for and (unproven or faint or detection.rivalled >= DUPLICATE):
        return existence * SURE * 0.99
    if is_in_plain_view(detection) and tail.density > OFTEN:
        typical = tail.usual_score > TYPICAL or not scene.knows_scores
        if sure_for >= ESTABLISHED or (typical and tail.hits >= 2 * PERSISTENT):
            return max(existence, SURE + existence / 10)
    return existence
