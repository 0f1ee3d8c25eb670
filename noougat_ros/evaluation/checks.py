"""Boxes against their ground truth, before any score: signs that the two were not written to the same conventions."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from noougat_ros.core import Warn
from noougat_ros.evaluation.eval_input import Options
from noougat_ros.evaluation.frames import BoxFrames
from noougat_ros.evaluation.matching import overlaps
from noougat_ros.evaluation.truth import ClassRule, Truth
from noougat_ros.formats.agreement import CLEARLY_BETTER, FramedBoxes, fit, misreading
from noougat_ros.formats.errors import InputError

_MARGINS = {0: 0.0, 1: 0.005, -1: CLEARLY_BETTER, 2: CLEARLY_BETTER, -2: CLEARLY_BETTER}
"""By shift in frames, how much better it must fit. Boxes often lag, but lead only if their frames count from 0."""

_LEAST_MATCHES = 5  # for two classes to be taken as one
_FRAMES = 2000  # behind the comparison of classes


def check_boxes(truth: Truth, boxes: BoxFrames, what: str, size: tuple[int, int], note: Warn) -> None:
    """`boxes` have the ground truth's frames. `what` is "results" or "detections"."""
    labels, found = (FramedBoxes(side.frame, side.corners) for side in (truth.objects, boxes))
    if not len(found.frames):
        return
    if cause := misreading(labels, found):
        raise InputError(f"The {what} do not fit the ground truth, because their rows seem to {cause}")
    if cause := misreading(found, labels):
        raise InputError(f"The ground truth does not fit the {what}, because its rows seem to {cause}")
    for name, side in (("ground truth's boxes", labels), (what, found)):
        centres = (side.corners[:, :2] + side.corners[:, 2:]) / 2
        if all(size) and ((centres < 0) | (centres > size)).any(axis=1).mean() > 0.25:
            note(f"Over a quarter of the {name} lie outside the {size[0]}x{size[1]} image. Is that the right size?")

    unlabelled = (np.diff(truth.objects.starts)[found.frames] == 0).mean()
    if unlabelled > 0.25:
        note(f"{unlabelled:.0%} of the {what} are in frames that have no ground truth, and count as false")
    if ((labels.frames < found.frames[0]) | (labels.frames > found.frames[-1])).mean() > 0.25:
        spans = [f"{side.frames[0] + 1} to {side.frames[-1] + 1}" for side in (found, labels)]
        note(f"The {what} cover frames {spans[0]}, but the ground truth {spans[1]}. The rest count as missed")
    fits = {shift: fit(labels, found, shift) for shift in _MARGINS}
    best = max(fits, key=fits.__getitem__)
    if fits[best] > fits[0] + _MARGINS[best] and fits[best] > 0.3:
        when = f"{abs(best)} frame{'s' * (abs(best) > 1)} {'later' if best > 0 else 'earlier'}"
        note(
            f"The {what} fit the ground truth better {when} (mean IoU {fits[best]:.3f}, and {fits[0]:.3f} as scored). "
            "If their file numbers the frames differently, pass --first-frame with its number for the first one"
        )
    elif max(fits[0], fit(found, labels)) < 0.1:
        note(f"Next to none of the {what} lie on a labelled object. Are both of the same video and image size?")


def check_classes(truth: Truth, results: BoxFrames, rules: Mapping[str, ClassRule], note: Warn) -> None:
    """Refuse classes that are matched by name but lie on each other's objects, and say where classes are pooled."""
    frames = np.arange(len(results))[:: len(results) // _FRAMES + 1]
    sample, shown = truth.at(frames), results.at(frames)
    pairs = overlaps(sample.objects, shown).matched()
    pairs = pairs.where(sample.scored[pairs.first])
    together = Counter(zip(_names(shown, pairs.second), _names(sample.objects, pairs.first), strict=True))
    tracked, labelled = Counter[str](), Counter[str]()
    for (own, label), count in together.items():
        tracked[own] += count
        labelled[label] += count
    alike = {
        (own, label): count
        for (own, label), count in sorted(together.items())
        if count >= _LEAST_MATCHES and 2 * count > max(tracked[own], labelled[label]) and own not in truth.aliases
    }
    if any(rule.results is None for rule in rules.values()):
        _note_pooling(truth, sorted(results.present()), list(alike), note)
        return
    crossed = {
        (own, name): count
        for (own, label), count in alike.items()
        for name, rule in rules.items()
        if label in (rule.truth or ()) and own not in (rule.results or ())
    }
    if crossed:
        seen = ", ".join(f"{own or 'no class'} lies on {name}" for own, name in crossed)
        text = f"The tracked classes disagree with the ground truth's: {seen}. {_how_to_map(list(crossed))}"
        if 2 * sum(crossed.values()) >= len(pairs.first) or any(own.isdigit() for own, _ in crossed):
            raise InputError(text)
        note(text)


def chosen_classes(scored: Sequence[str], wanted: Sequence[str], note: Warn) -> list[str]:
    """Those of the `scored` classes that --score-only asks for."""
    chosen, known = [name for name in scored if name in wanted or not wanted], ", ".join(scored[:20])
    if not chosen:
        raise InputError(f"--score-only leaves none of the scored classes: {known}")
    if unknown := sorted(set(wanted) - set(scored)):
        note(f"--score-only names {', '.join(unknown)}, but the scored classes are {known}")
    return chosen


def needing_truth(options: Options) -> list[str]:
    flags = {"--trackeval": options.trackeval, "--class-map": options.class_map, "--score-only": options.scored_classes}
    return [f"There is no ground truth, so {flag} has no effect" for flag, given in flags.items() if given]


def _note_pooling(truth: Truth, tracked: list[str], alike: list[tuple[str, str]], note: Warn) -> None:
    labelled = sorted(truth.objects.where(truth.scored).present())
    if len(labelled) > 1 and alike and tracked != [""]:
        note(
            f"The tracked classes ({', '.join(tracked[:10])}) disagree with the ground truth's "
            f"({', '.join(labelled[:10])}), so all are scored together. {_how_to_map(alike)}"
        )
    elif len(labelled) == 1 and len(tracked) > 1:
        note(
            f"The ground truth has one class, and every tracked class ({', '.join(tracked[:10])}) is scored as that. "
            "--classes leaves out the others"
        )


def _how_to_map(pairs: list[tuple[str, str]]) -> str:
    entries = (f"{own}={label}" for own, label in pairs)
    flag = " ".join(f"'{entry}'" if " " in entry else entry for entry in entries)
    numbered = any(own.isdigit() and not label.isdigit() for own, label in pairs)
    return f"To map them, pass --class-map {flag}" + ", or name the numbers with --class-names, such as coco" * numbered


def _names(boxes: BoxFrames, rows: np.ndarray) -> list[str]:
    return [boxes.names[code].lower() for code in boxes.classes[rows].tolist()]
