"""The settings on classes, for what does not pass through the pipeline: results and ground truth."""

from collections.abc import Mapping
from dataclasses import replace

from noougat_ros.core import Warn
from noougat_ros.evaluation.eval_input import Recorded
from noougat_ros.evaluation.truth import Truth
from noougat_ros.formats.errors import InputError
from noougat_ros.pipeline.classes import ClassMap
from noougat_ros.pipeline.settings import DetectorSettings


def as_set(recorded: Recorded, settings: DetectorSettings, note: Warn) -> Recorded:
    """Results under the names that the settings give, and without the classes that those leave out."""
    if settings.box_space != "image" or settings.stamp_offset:
        note("box_space and stamp_offset apply to detections, not to results")
    if not (settings.classes or settings.class_names or settings.class_groups):
        return recorded
    if recorded.forecaster or recorded.published:
        note("The node's results are scored with the classes that it gave. --retrack applies the settings on classes")
        return recorded
    classes, boxes = ClassMap(settings.classes, settings.class_names, settings.class_groups), recorded.results.boxes
    series = replace(recorded.results, boxes=boxes.renamed(classes.name))
    if len(boxes.ids) and not len(series.boxes.ids):
        raise InputError(
            f"classes is {list(settings.classes)}, but {recorded.origin} has {sorted(boxes.present())[:10]}"
        )
    return replace(recorded, results=series, online=series)


def as_tracked(truth: Truth, settings: DetectorSettings, words: Mapping[int, str]) -> Truth:
    """Labels are grouped as the tracked classes are. `words` stand beside the numbers in the tracked file."""
    if settings.class_groups and truth.rules == "plain":
        groups = ClassMap((), (), settings.class_groups)
        truth = replace(
            truth, objects=truth.objects.renamed(lambda name: name if name.isdigit() else groups.name(name))
        )
    worded = not any(map(str.isdigit, truth.objects.present()))
    return replace(truth, aliases={str(number): word.lower() for number, word in words.items() if worded})
