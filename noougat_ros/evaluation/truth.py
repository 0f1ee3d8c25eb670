"""Ground truth, and each data set's rules for which boxes count."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from noougat_ros.core import Array
from noougat_ros.evaluation.frames import BoxFrames
from noougat_ros.evaluation.matching import ROUNDING, Overlaps, overlaps
from noougat_ros.evaluation.metrics import Comparison
from noougat_ros.formats.boxes import Boxes, area, intersection
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.sequence import Sequence

_PEOPLE = frozenset({"pedestrian", "person"})
_MOT_PEDESTRIAN = _PEOPLE | {"1"}
_MOT_DISTRACTORS = {"mot17": frozenset({"2", "7", "8", "12"}), "mot20": frozenset({"2", "6", "7", "8", "12"})}
_MOT_UNSCORED = frozenset(map(str, range(2, 14)))
_MOT20_CROWD = "13"
_KITTI = {  # each scored class by word and by number, then its look-alike
    "car": (frozenset({"car", "1"}), frozenset({"van", "2"})),
    "pedestrian": (frozenset({"pedestrian", "4"}), frozenset({"person", "person_sitting", "5"})),
}
_KITTI_MIN_HEIGHT = 25.0
_KITTI_MAX_OCCLUSION = 2


class ClassRule(NamedTuple):
    """How one class is scored. Sets hold class names in lower case; None is every class.

    Attributes:
        truth: The labelled classes that are to be found.
        results: The tracker's classes that stand for them.
        rivals: The other labelled classes, which a result may turn out to match.
        excused: A result that matches an unscored box of these classes is neither right nor wrong.
        min_height: Nor is an unmatched result of this height or less.
    """

    truth: frozenset[str] | None = None
    results: frozenset[str] | None = None
    rivals: frozenset[str] | None = frozenset()
    excused: frozenset[str] = frozenset()
    min_height: float = -np.inf


@dataclass(frozen=True, eq=False)
class Truth:
    """What was really there.

    Attributes:
        stamps: (frames,) capture times in seconds, rising.
        objects: The labelled boxes.
        scored: (n,) false for boxes that need not be found.
        visibility: (n,) each box's visible share, or -1.
        regions: Areas in which an unmatched result is not an error.
        rules: "mot17", "mot20", "kitti" or "plain".
        aliases: For some of a tracker's classes, in lower case, the labelled class that each stands for.
    """

    stamps: Array
    objects: BoxFrames
    scored: Array
    visibility: Array
    regions: BoxFrames
    rules: str
    aliases: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, stamps: Array, labels: Boxes, ignore: Boxes, name: str, rules: str = "auto") -> "Truth":
        objects = BoxFrames.from_rows(labels, len(stamps))
        if rules == "auto":
            rules = _recognise(name, labels, objects)
        scored, visibility = labels.scored, labels.visibility
        if rules == "plain":
            objects, scored, visibility = objects.where(scored), scored[scored], visibility[scored]
        elif rules == "kitti":
            scored = scored & (labels.occlusion <= _KITTI_MAX_OCCLUSION) & (labels.truncation < 1)
        if not scored.any():
            raise InputError(f"The ground truth of {name} has no box that is to be scored")
        objects = objects.identified(f"The ground truth of {name}")
        return cls(stamps, objects, scored, visibility, BoxFrames.from_rows(ignore, len(stamps)), rules)

    @classmethod
    def of_sequence(cls, sequence: Sequence, rules: str = "auto") -> "Truth":
        if sequence.truth is None:
            raise InputError(f"{sequence.path} has no ground truth")
        rules = "kitti" if rules == "auto" and sequence.style == "kitti" else rules
        labels = replace(sequence.truth, class_names=sequence.truth.class_names or sequence.standard_class_names)
        return cls.of(sequence.stamps, labels, sequence.ignore, sequence.name, rules)

    def at(self, frames: Array) -> "Truth":
        rows = self.objects.rows(frames)[1]
        objects, regions = self.objects.at(frames), self.regions.at(frames)
        scored, visibility = self.scored[rows], self.visibility[rows]
        return Truth(self.stamps[frames], objects, scored, visibility, regions, self.rules, self.aliases)

    @property
    def single_target(self) -> bool:
        ids = self.objects.ids[self.scored]
        return self.rules == "plain" and bool((ids == ids[0]).all())

    def class_rules(self, offered: set[str]) -> dict[str, ClassRule]:
        """The classes to score, given those that the tracker reports."""
        rules = self._rules({self.aliases.get(name, name) for name in offered})
        return {name: rule._replace(results=self._standing_for(rule.results)) for name, rule in rules.items()}

    def _standing_for(self, names: frozenset[str] | None) -> frozenset[str] | None:
        if names is None:
            return None
        return names - set(self.aliases) | {own for own, label in self.aliases.items() if label in names}

    def _rules(self, offered: set[str]) -> dict[str, ClassRule]:
        if self.rules == "kitti":
            return _kitti_rules(offered)
        if self.rules in _MOT_DISTRACTORS:
            walkers = _PEOPLE & offered or None
            return {"pedestrian": ClassRule(_MOT_PEDESTRIAN, walkers, None, _MOT_DISTRACTORS[self.rules])}
        labelled = self.objects.present()
        placeholder = len(labelled) == 1 and min(labelled).isdigit()  # MOTChallenge files call every object 1
        stand_ins = {name: frozenset({name}) for name in sorted(labelled)}
        if len(people := labelled & _PEOPLE) == 1:
            stand_ins[min(people)] = _PEOPLE
        if placeholder or "" in labelled or not any(names & offered for names in stand_ins.values()):
            return {"all": ClassRule()}
        return {name: ClassRule(frozenset({name}), names) for name, names in stand_ins.items()}

    def counted(self, rule: ClassRule) -> Array:
        """(n,) which labelled boxes are to be found."""
        return self.scored & _among(self.objects, rule.truth)

    def scenes(self, results: BoxFrames, rules: Mapping[str, ClassRule]) -> dict[str, Comparison]:
        """For each class, what is left to score of the labels and of `results`, which has the same frames."""
        return {name: self._scene(results.where(_among(results, rule.results)), rule) for name, rule in rules.items()}

    def _scene(self, results: BoxFrames, rule: ClassRule) -> Comparison:
        involved = _among(self.objects, rule.truth) | _among(self.objects, rule.rivals)
        objects, counted = self.objects.where(involved), self.counted(rule)[involved]
        pairs = overlaps(objects, results)
        excusing = ~counted & objects.named(rule.excused)
        kept = results.corners[:, 3] - results.corners[:, 1] > rule.min_height
        if len(self.regions.ids):
            inside, region, _ = overlaps(results, self.regions)
            covered = intersection(results.corners[inside], self.regions.corners[region])
            kept[inside[covered > (0.5 + ROUNDING) * area(results.corners[inside])]] = False
        if excusing.any() or not kept.all():
            matches = pairs.matched()
            kept[matches.second] = ~excusing[matches.first]
        first, second, iou = pairs.where(counted[pairs.first] & kept[pairs.second])
        renumbered = Overlaps((np.cumsum(counted) - 1)[first], (np.cumsum(kept) - 1)[second], iou)
        return Comparison(objects.where(counted), results.where(kept), renumbered)


def _among(boxes: BoxFrames, names: frozenset[str] | None) -> Array:
    return np.ones(len(boxes.ids), bool) if names is None else boxes.named(names)


def _recognise(name: str, labels: Boxes, objects: BoxFrames) -> str:
    """KITTI labels occlusion levels. MOT17 and MOT20 score class 1 and list other numbered classes unscored."""
    if (labels.occlusion >= 0).any() and objects.named(_KITTI["car"][0] | _KITTI["pedestrian"][0]).any():
        return "kitti"
    others = objects.where(~labels.scored).present()
    if objects.where(labels.scored).present() == {"1"} and others & _MOT_UNSCORED:
        return "mot20" if "MOT20" in name.upper() or _MOT20_CROWD in others else "mot17"
    return "plain"


def _kitti_rules(offered: set[str]) -> dict[str, ClassRule]:
    rules = {name: ClassRule(own, own, alike, own | alike, _KITTI_MIN_HEIGHT) for name, (own, alike) in _KITTI.items()}
    if not offered & _KITTI["pedestrian"][0]:  # to most detectors a person is anyone, not someone sitting
        rules["pedestrian"] = rules["pedestrian"]._replace(results=frozenset({"person"}))
    if offered and not any(offered & (rule.results or set()) for rule in rules.values()):
        raise InputError(
            "KITTI's rules score cars (Car or 1) and pedestrians (Pedestrian or 4), but the tracked classes are "
            f"{sorted(offered)[:10]}. Map them with --class-map, such as 2=car 0=pedestrian, or pass --rules plain "
            "to score all classes together"
        )
    return rules
