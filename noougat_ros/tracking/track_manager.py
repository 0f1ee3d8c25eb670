"""The live tracks, and their life cycle: tentative, listed, coasting, remembered, gone."""

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import blank, kernel, subroutine

from .boxes import H, Record, W, X, Y, box_of, intersection, iou
from .chains import joined, picked
from .existence import SURE, TRY, existence_of, is_confident, is_in_plain_view, is_persistent
from .gating import course_of
from .occlusion import follow_occlusion
from .population import is_in_the_open, take_census
from .scores import ALONE
from .settings import MAX_DETECTIONS, SLACK, TrackerSettings
from .tracklets import END, SLOW, absorb, begin, begin_each, believed, carry, predicted

TENTATIVE_FRAMES, TENTATIVE_TIME = 2.5, 0.2  # a tentative track ends once unseen for both
MOST_TRACKS = 2 * MAX_DETECTIONS  # that go into a frame; beyond it, those unseen for longest end early
SAME_PLACE = 0.6  # IoU from which a box of another class is taken for an unseen object itself
LEAST_INSIDE = 0.25  # share of a coasting box that must be in the image

TRACK = np.dtype(
    [
        ("id", "i8"),  # 0 while tentative
        ("row", "i8"),  # of this frame's detection, or -1 if it has none or no id
        ("bridged", "i8"),  # whether a window vouches for it in this frame
        ("replaced", "i8"),  # whether another track has taken over its box since it was last seen
        ("began_in_the_open", "i8"),  # away from the image's border and from other boxes
        ("existence", "f8"),  # at the last detection
        ("sure_for", "f8"),  # seconds in all for which that has been SURE or more
        ("last_sure", "f8"),  # the last time that it was
        ("stddev", "f8", 4),  # as last reported
    ]
)


@subroutine
def _lives_on(track: Record, tail: Record, scene: Record, max_age: float) -> bool:
    """A track that was never sure is remembered for about as long as it was seen."""
    patience = max(TENTATIVE_FRAMES * scene.interval, TENTATIVE_TIME, tail.span if track.id else 0.0)
    return scene.stamp - tail.last.stamp <= (max_age if track.sure_for else min(patience, max_age)) + SLACK


@kernel
def _age(tracks: Array, tails: Array, scene: Array, max_age: float) -> int:
    """Move the tracks that have not ended to the front, in this frame's coordinates, and count them."""
    count = 0
    for i in range(len(tracks)):
        if _lives_on(tracks[i], tails[i], scene[0], max_age):
            if count < i:
                tracks[count], tails[count] = tracks[i], tails[i]
            tracks[count].row, tracks[count].bridged = -1, False
            carry(tails[count], scene, scene[0].frames - 1)
            count += 1
    take_census(scene[0].population, tracks[:count], tails[:count], scene[0].stamp)
    return count


@kernel
def _extend(
    tracks: Array,
    tails: Array,
    count: int,
    scene: Array,
    detections: Array,
    slots: Array,
    real: Array,
    confident_score: float,
    last_id: int,
) -> tuple[int, int]:
    """Returns the new number of tracks and the last id given out."""
    lefts, owners = np.empty(len(detections)), np.full(len(detections), -1)
    for j in range(len(detections)):
        detection, slot = detections[j], slots[j]
        lefts[j] = detection.state[X] - detection.state[W] / 2
        if slot >= 0:
            absorb(tails[slot], detection, scene[0].interval)
        elif _starts_track(detection, real[j], confident_score):
            slot, count = count, count + 1
            tracks[slot].id, tracks[slot].row, tracks[slot].bridged, tracks[slot].sure_for = 0, -1, False, 0.0
            tracks[slot].began_in_the_open = is_in_the_open(detection)
            begin(tails[slot], detection)
        else:
            continue
        track = tracks[slot]
        track.existence = existence_of(tails[slot], track.sure_for, real[j], scene[0], confident_score)
        if track.existence >= SURE:
            track.sure_for, track.last_sure = track.sure_for + scene[0].interval, detection.stamp
        if not track.id and (track.sure_for or is_persistent(tails[slot])):
            track.id = last_id = last_id + 1
        if track.id:
            track.row, track.replaced, owners[j] = detection.row, False, slot
    for slot in range(count):
        tail = tails[slot]
        if tail.last.stamp < scene[0].stamp:
            host = follow_occlusion(tail.occlusion, detections, lefts, scene[0].interval)
            if host >= 0 and owners[host] >= 0 and _is_relabelled(tail, tails[owners[host]]):
                tracks[slot].replaced = True
    return count, last_id


@subroutine
def _starts_track(detection: Record, real: float, confident_score: float) -> bool:
    recurs = detection.streak > 1 and detection.rivalled < ALONE
    return real >= TRY or recurs or is_confident(detection, confident_score) or is_in_plain_view(detection)


@subroutine
def _is_relabelled(tail: Record, other: Record) -> bool:
    """Whether another track's newest box is the unseen object itself, under another class."""
    course = course_of(tail, other.last.stamp - tail.last.stamp)
    relabelled = other.label != tail.label or other.last.label != tail.label
    return relabelled and iou(course, box_of(other.last.state)) > SAME_PLACE


@subroutine
def _in_image(tail: Record, scene: Record) -> bool:
    width, height = scene.image_size[X], scene.image_size[Y]
    box = predicted(tail, tail.slow, believed(scene.stamp - tail.last.stamp, scene.interval, SLOW))
    smaller = min(box[W], width) * min(box[H], height)
    return intersection(box, (width / 2, height / 2, width, height)) >= LEAST_INSIDE * smaller


@subroutine
def is_listed(track: Record, tail: Record, scene: Record, coast_time: float) -> bool:
    """Whether the track has a row in this frame's results."""
    if not track.id or track.replaced:
        return False
    if track.row >= 0 or track.bridged:
        return True
    return scene.stamp - tail.last.stamp <= coast_time + SLACK and _in_image(tail, scene)


class TrackManager:
    """`tracks` and `tails` run beside each other, oldest first, and each frame changes them in place."""

    def __init__(self) -> None:
        self._last_id = 0
        self.reset()

    def reset(self) -> None:
        self.restore(np.zeros(0, TRACK), np.zeros(0, END))

    def snapshot(self) -> tuple[Array, Array]:
        return joined([self.tracks]), joined([self.tails])

    def restore(self, tracks: Array, tails: Array) -> None:
        self.tracks, self.tails = self._room = tracks, tails

    def keep(self, wanted: Array) -> None:
        self.restore(picked(self.tracks, wanted), picked(self.tails, wanted))

    def slots_of(self, ids: Array) -> Array:
        """-1 for an id that no track has."""
        slots = {identity: slot for slot, identity in enumerate(self.tracks["id"].tolist()) if identity}
        return np.array([slots.get(identity, -1) for identity in ids.tolist()], np.int64)

    def expiring(self, scene: Array, settings: TrackerSettings) -> Array:
        """The tails of the once sure tracks that `age` is about to end."""
        unseen = scene["stamp"] - self.tails["last"]["stamp"]
        return picked(self.tails, (self.tracks["sure_for"] > 0) & (unseen > settings.max_age + SLACK))

    def age(self, scene: Array, settings: TrackerSettings) -> None:
        """Begin a frame: end the tracks that have been unseen for too long, and follow the camera."""
        max_age = settings.max_age
        if len(self.tracks) > MOST_TRACKS:
            unseen = scene["stamp"] - self.tails["last"]["stamp"]
            max_age = min(max_age, np.partition(unseen, MOST_TRACKS)[MOST_TRACKS] - 2 * SLACK)
        self._resize(_age(self.tracks, self.tails, scene, max_age))

    def heads_of(self, detections: Array) -> Array:
        """Each detection as a tracklet of its own. They lie in the free slots, and last until `extend`."""
        count = self._make_room(len(detections))
        heads = self._room[1][count : count + len(detections)]
        begin_each(heads, detections)
        return heads

    def extend(self, scene: Array, detections: Array, slots: Array, real: Array, settings: TrackerSettings) -> None:
        """Give each detection to the track in its slot, or start one for it if its slot is -1 and it may be `real`."""
        count = self._make_room(len(detections))
        tracks, tails = self._room
        count, self._last_id = _extend(
            tracks, tails, count, scene, detections, slots, real, settings.confident_score, self._last_id
        )
        self._resize(count)

    def _make_room(self, more: int) -> int:
        """Returns the first free slot."""
        count = len(self.tracks)
        if count + more > len(self._room[0]):
            spare = count // 2 + 2 * more
            self._room = joined([self.tracks, blank(spare, TRACK)]), joined([self.tails, blank(spare, END)])
            self.tracks, self.tails = self._room[0][:count], self._room[1][:count]
        return count

    def _resize(self, count: int) -> None:
        if count != len(self.tracks):
            self.tracks, self.tails = self._room[0][:count], self._room[1][:count]
