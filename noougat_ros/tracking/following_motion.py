"""Where objects go while they are out of sight, judged by those that stay in sight.

Each object has a steady course. What the visible ones depart from their courses together is the camera's doing, and
moves the hidden ones too. The followed object also brakes and turns with the objects that travel beside it.
"""

import math
from collections.abc import Callable

import numpy as np

from noougat_ros.core import Array

from .chains import joined, picked

BRIEF = 0.35  # seconds unseen, after which a track's next box may be another object's
MEMORY, SIZE_MEMORY, CAMERA_MEMORY = 0.7, 0.2, 1.5  # seconds
SETTLED = 0.5  # seconds in sight, after which a course is known
SWERVE = 0.3  # sizes by which a box must miss its course for the course to be learned anew
FIRST_UNREST = 0.05**2
FEWEST_VOTERS = 3
OUTLIER = 0.15  # sizes by which a voter departs from the others when it has half a vote
_STIFFNESS = np.diag([0.1, 0.1, 6, 3, 30, 30])  # votes against a shift, zoom, roll and stretch of the image
LEVER = 15.0  # sizes from the followed object at which a vote has as much say in the others as in the shift
BESIDE, ALIKE = 3.0, 0.5  # a companion's distance in sizes, and its difference in velocity as a share of the speed
GROUND_SHARE, FASTEST_GROWTH = 0.8, 0.2  # of the growth that the ground suggests, and its limit a second
MOST_HIDDEN, HIDDEN_TIME = 256, 10.0  # other objects that are remembered, and for how many seconds

MOVER = np.dtype(
    [
        ("id", "i8"),  # of its track, or 0 once that may be another object's
        ("last_id", "i8"),
        ("label", "i8"),
        ("place", "f8", 2),  # the box's centre
        ("extent", "f8", 2),  # its width and height
        ("velocity", "f8", 2),
        ("age", "f8"),  # seconds from its first box to its last
        ("steady", "f8"),  # seconds for which it has kept its course
        ("unrest", "f8"),  # the mean square by which its boxes miss the course, in sizes
        ("unseen", "f8"),
        ("cut", "?"),  # whether its last box touched the image's border
        ("score", "f8"),  # its usual one, as a share of its class's usual best
        # For the search:
        ("suspect", "?"),  # whether it came into sight while the followed object was hidden
        ("linked", "?"),  # whether the network took it for the followed object
        ("entered", "?"),  # whether its first box touched the border
        ("likeness", "f8"),  # how much it looks like the followed object, in log odds
        ("looks", "i8"),  # frames that this is the mean of
        ("odds", "f8"),  # that it is the followed object
    ],
    align=True,
)
FOLLOWED = 0  # its row


def size_of(movers: Array) -> Array:
    return np.sqrt(movers["extent"][..., 0] * movers["extent"][..., 1])


def squares(vectors: Array) -> Array:
    return vectors[..., 0] ** 2 + vectors[..., 1] ** 2


def _matches(known: Array, wanted: Array) -> tuple[Array, Array]:
    """Where each wanted id is among the known ones, the newest if twice, and whether it is there at all."""
    order = np.argsort(known, kind="stable")
    rows = order[np.searchsorted(known, wanted, "right", order) - 1]
    return rows, known[rows] == wanted


def _warp_terms(offsets: Array) -> Array:
    """How each point moves with a shift right and down, a zoom, a roll and two stretches, (n, 2, 6)."""
    terms, (x, y) = np.zeros((len(offsets), 2, 6)), offsets.T
    terms[:, 0, 0] = terms[:, 1, 1] = 1
    terms[:, 0, 2] = terms[:, 1, 3] = terms[:, 0, 4] = terms[:, 1, 5] = x
    terms[:, 1, 2] = terms[:, 0, 5] = y
    terms[:, 0, 3] = terms[:, 1, 4] = -y
    return terms


class Traffic:
    """`movers` are the followed object and then the others. `drift` is the image's own velocity at the former."""

    def __init__(self, movers: Array) -> None:
        self.movers, self.drift = movers, np.zeros(2)

    def carry(self, warp_at: Callable[[Array], Array]) -> None:
        movers = self.movers
        warps = warp_at(np.array(movers["place"]))
        linear = warps[:, :, :2]
        movers["place"] = np.einsum("nij,nj->ni", linear, movers["place"]) + warps[:, :, 2]
        movers["velocity"] = np.einsum("nij,nj->ni", linear, movers["velocity"])
        movers["extent"] *= np.sqrt(np.abs(np.linalg.det(linear)))[:, None]
        self.drift = linear[FOLLOWED] @ self.drift

    def advance(self, elapsed: float, ground_slope: float, seen: Array) -> Array:
        """Take in a frame's tracks, as movers. Returns the row of each."""
        movers = self.movers
        movers["place"] += elapsed * movers["velocity"]
        movers["id"][movers["unseen"] > BRIEF] = 0  # a pause in the frames does not count
        movers["unseen"] += elapsed
        rows, known = _matches(movers["id"], seen["id"])
        again = picked(seen, known)
        if len(again) < FEWEST_VOTERS:  # as after a blur: those that the network finds again must do
            former, recognised = _matches(movers["last_id"], seen["id"])
            self._follow_camera(former[recognised], picked(seen, recognised), elapsed)
        else:
            self._follow_camera(rows[known], again, elapsed)
        turns = self._correct(rows[known], again)
        if len(again) < len(movers):
            self._follow_ground(elapsed, ground_slope)
        if movers["unseen"][FOLLOWED]:
            self._keep_company(rows[known], turns)
        if len(again) < len(seen):
            rows[~known] = len(movers) + np.arange(len(seen) - len(again))
            new = picked(seen, ~known)
            new["age"] = new["steady"] = 0.0
            new["unrest"] = FIRST_UNREST
            new["entered"], new["suspect"] = new["cut"], movers["unseen"][FOLLOWED] > 0
            self.movers = joined([movers, new])
        return rows

    def take(self, row: int, track_id: int) -> None:
        """The object in this row is the followed one."""
        movers = self.movers
        movers["id"][movers["id"] == track_id] = 0
        movers["suspect"], movers["odds"], movers["id"][row] = False, 0.0, track_id
        movers["last_id"][row] = track_id
        movers[FOLLOWED] = movers[row]
        self.movers = picked(movers, np.arange(len(movers)) != row)

    def forget(self) -> None:
        """Drop the objects that were never well known, or have been gone for longest."""
        movers = self.movers
        if movers["id"][FOLLOWED + 1 :].all():
            return
        patience = np.where(movers["age"] < SETTLED, 0.0, HIDDEN_TIME)
        if len(hidden := movers["unseen"][movers["id"] == 0]) > MOST_HIDDEN:
            patience = np.minimum(patience, np.partition(hidden, MOST_HIDDEN)[MOST_HIDDEN])
        kept = (movers["id"] > 0) | (movers["unseen"] < patience)
        kept[FOLLOWED] = True
        if not kept.all():
            self.movers = picked(movers, kept)

    def _follow_camera(self, rows: Array, seen: Array, elapsed: float) -> None:
        movers, shift = self.movers, np.zeros(2)
        sizes, size = size_of(seen), size_of(movers[FOLLOWED])
        votes = np.minimum(movers["age"][rows] / SETTLED, 1) ** 2 * ~seen["cut"]
        if np.count_nonzero(settled := votes > 0.5) >= FEWEST_VOTERS:
            votes *= np.minimum(size / sizes, 2)  # small boxes jitter by fewer pixels
            lever = LEVER * size
            terms = _warp_terms((movers["place"] - movers["place"][FOLLOWED]) / lever)
            misses = seen["place"] - movers["place"][rows]
            typical = np.sort(misses[settled], axis=0)[np.count_nonzero(settled) // 2]
            voters, misses, warp = terms[rows].reshape(-1, 6), (misses - typical).ravel(), np.zeros(6)
            for _ in range(2):
                weights = votes / (1 + squares((misses - voters @ warp).reshape(-1, 2)) / (OUTLIER * sizes) ** 2)
                weighted = voters.T * np.repeat(weights, 2)
                warp = np.linalg.solve(weighted @ voters + _STIFFNESS, weighted @ misses)
            shifts = typical + terms @ warp
            movers["place"] += shifts
            movers["velocity"] += shifts / max(CAMERA_MEMORY, elapsed)
            movers["extent"] *= math.exp(min(max(warp[2] / lever, -0.1), 0.1))
            shift = shifts[FOLLOWED]
        self.drift += min(elapsed / SIZE_MEMORY, 1) * (shift / elapsed - self.drift)

    def _correct(self, rows: Array, seen: Array) -> Array:
        """A straight-line fit of each course, which forgets. Returns the changes of velocity."""
        movers = self.movers
        gaps, misses = movers["unseen"][rows], seen["place"] - movers["place"][rows]
        unrest, ages = squares(misses) / size_of(seen) ** 2, movers["age"][rows] + gaps
        movers["unrest"][rows] += gaps / (np.minimum(ages, MEMORY) + 2 * gaps) * (unrest - movers["unrest"][rows])
        swerves = unrest / SWERVE**2
        steady = np.minimum(movers["steady"][rows], 4 * MEMORY) / (1 + swerves**2 * gaps / SIZE_MEMORY) + gaps
        share = gaps / steady
        scale = (1 + share) * (1 + 2 * share)
        turns = misses * (6 * share**2 / scale / gaps)[:, None]
        movers["place"][rows] += misses * (2 * share * (2 + share) / scale)[:, None]
        movers["velocity"][rows] += turns
        growth = np.minimum(np.maximum(gaps / SIZE_MEMORY, gaps / (ages + gaps)), 1)
        movers["extent"][rows] += growth[:, None] * (seen["extent"] - movers["extent"][rows])
        movers["age"][rows], movers["steady"][rows], movers["unseen"][rows] = ages, steady, 0.0
        for name in ("label", "cut", "score"):
            movers[name][rows] = seen[name]
        return turns

    def _follow_ground(self, elapsed: float, slope: float) -> None:
        """A hidden object that moves down the image comes nearer, and grows as the scene's other boxes do."""
        movers = self.movers
        rates = GROUND_SHARE * slope * movers["velocity"][:, 1] / movers["extent"][:, 1] * (movers["unseen"] > 0)
        movers["extent"] *= np.exp(elapsed * rates.clip(-FASTEST_GROWTH, FASTEST_GROWTH))[:, None]

    def _keep_company(self, rows: Array, turns: Array) -> None:
        followed, others = self.movers[FOLLOWED], picked(self.movers, rows)
        size = size_of(followed)
        apart = squares(others["place"] - followed["place"]) / (BESIDE * size) ** 2
        pace = ALIKE**2 * (squares(followed["velocity"]) + size**2 / 4)
        apart += squares(others["velocity"] - followed["velocity"]) / pace
        weights = np.exp(-apart / 2) * ((others["age"] > SETTLED) & ~others["cut"])
        followed["velocity"] += weights @ turns / (weights.sum() + 0.5)
