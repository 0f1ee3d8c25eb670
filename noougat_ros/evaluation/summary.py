"""Tallies as plain figures. The JSON file is this, and the table and the report are made from it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from noougat_ros.evaluation import metrics, scorers
from noougat_ros.evaluation.assessment import Assessment
from noougat_ros.evaluation.latency import CURVE, GRACES
from noougat_ros.evaluation.metrics import Tally
from noougat_ros.evaluation.tables import Summary
from noougat_ros.evaluation.world.summary import world_figures

ONE_RUN, RUNS = 1, 2
"""The JSON's formats: one run in pixels, or a list of runs."""


def summarise(assessments: Mapping[str, Assessment], failures: Mapping[str, str]) -> Summary:
    """One run. Both are keyed by the input's path. There is at least one assessment."""
    tallies = [assessment.tallies for assessment in assessments.values()]
    pooled, world = metrics.total(tallies), "sensors" in next(iter(assessments.values())).facts
    if not world:
        pooled["late"] = {way: t for way, t in pooled["late"].items() if all(way in one["late"] for one in tallies)}

    def figures(tally: Tally) -> Summary:
        return _sizes(tally) | (world_figures(tally) if world else _figures(tally))

    return {
        "space": "world" if world else "image",
        **({} if world else {"graces": list(GRACES)}),
        "latencies": list(CURVE),
        "overall": figures(pooled),
        "inputs": [{"path": path, **one.facts, **figures(one.tallies)} for path, one in assessments.items()],
        "failed": [{"path": path, "error": error} for path, error in failures.items()],
    }


def document(runs: Sequence[Summary], origin: Summary) -> Summary:
    """What the JSON file holds. `origin` is what all runs share: the command and the versions."""
    if len(runs) == 1 and runs[0]["space"] == "image":
        return {"format": ONE_RUN, **origin, **runs[0]}
    return {"format": RUNS, **origin, "runs": list(runs)}


def _sizes(tallies: Tally) -> Summary:
    counts = ("frames", "skipped_frames", "seconds", "tracks", "boxes")
    found: Summary = {name: tallies[name] for name in counts if name in tallies}
    if tracker := tallies.get("tracker"):
        found["tracker_ms"] = 1000 * tracker["seconds"] / tracker["frames"]
    found |= {name: _distribution(tallies[name]) for name in ("latency_ms", "latency_seen_ms") if name in tallies}
    return found


def _figures(tallies: Tally) -> Summary:
    found: Summary = {}
    if on_time := tallies.get("on_time"):
        classes = {name: metrics.figures(tally) for name, tally in on_time["classes"].items()}
        found["on_time"] = metrics.overall(on_time["classes"]) | scorers.figures(on_time) | {"classes": classes}
        found["on_time"] |= metrics.in_plain_terms(on_time["classes"]) | _untracked(on_time["classes"])
    if "visibility" in tallies:
        found["recall_by_visibility"] = {
            name: [100 * int(hits) / int(n) if n else None for hits, n in zip(t["found"], t["labelled"], strict=True)]
            for name, t in tallies["visibility"].items()
        }
    found["late"] = {way: _late(tally) for way, tally in tallies["late"].items()}
    return found


def _untracked(classes: Mapping[str, Tally]) -> Summary:
    """The labelled classes of which the tracker reports nothing, although it does of others."""
    tracked = metrics.reported(classes)
    untracked = [name for name in metrics.labelled(classes) if name not in tracked]
    return {"untracked": untracked, "HOTA_tracked": metrics.overall(tracked)["HOTA"]}


def _late(tally: Tally) -> Summary:
    lae = scorers.figures(tally["lae"])
    by_grace, by_latency = (_curves(list(tally[name].values()), list(lae)) for name in ("by_grace", "by_latency"))
    e_lae = {name: float(np.mean(curve)) for name, curve in by_grace.items() if None not in curve}
    return {"lae": lae, "e_lae": e_lae, "by_grace": by_grace, "by_latency": by_latency}


def _curves(tallies: Sequence[Tally], measures: Sequence[str]) -> dict[str, list[Any]]:
    distinct = {id(tally): tally for tally in tallies}
    points = {key: scorers.figures(tally) for key, tally in distinct.items()}
    return {name: [points[id(tally)].get(name) for tally in tallies] for name in measures if tallies}


def _distribution(histogram: Mapping[int, int]) -> Summary:
    values, counts = np.array(sorted(histogram.items())).T
    shares = {"median": 0.5, "p95": 0.95, "p99": 0.99, "max": 1.0}
    quantiles = {name: int(values[np.searchsorted(counts.cumsum(), q * counts.sum())]) for name, q in shares.items()}
    return quantiles | {"histogram": {"ms": values.tolist(), "frames": counts.tolist()}}
