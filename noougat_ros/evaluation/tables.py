"""A summary's tables, and their form on a terminal."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from noougat_ros.formats.errors import printable

Summary = dict[str, Any]

WAYS = {"held": "held", "constant_velocity": "const. velocity", "learned": "learned", "published": "published"}
MEASURES = {
    "HOTA": "HOTA",
    "AUC": "AUC of single targets",
    "precision": "Precision of single targets at 20 px",
    "IoU": "Mean IoU with the later detections",
    "hits": "Boxes with IoU of 0.5 or more",
    "error_px": "Mean centre error in pixels",
}
_BY_INPUT = ("HOTA", "AUC", "precision", "IoU")
_ON_TIME = ("HOTA", "DetA", "AssA", "MOTA", "MOTP", "IDF1", "IDSW", "FP", "FN", "AUC", "precision")


class ResultTable(NamedTuple):
    """The first column is text. `groups` name runs of columns, by the first of each. `total` is a row, or -1."""

    title: str
    headings: list[str]
    rows: list[list[str]]
    groups: dict[int, str]
    total: int = -1


def tables(summary: Summary) -> list[ResultTable]:
    overall, entries = summary["overall"], entries_of(summary)
    found = [_inputs(entries), *_on_time(entries)]
    found += [_late(entries, measure) for measure in _BY_INPUT if measure in overall["late"]["held"]["lae"]]
    if "IoU" in overall["late"]["held"]["lae"]:
        rows = [_late_row(MEASURES[name], overall, name, list(overall["late"])) for name in ("hits", "error_px")]
        found.append(_late_table("Other measures against the later detections", "", list(overall["late"]), rows, -1))
    return found


def entries_of(summary: Summary) -> list[tuple[str, Summary]]:
    """Each input under its name and, if there are several, all together."""
    named = [(one["name"] + " (partial)" * one["partial"], one) for one in summary["inputs"]]
    return [*named, ("overall", summary["overall"])] if len(named) > 1 else named


def as_text(shown: Sequence[ResultTable], sentences: Sequence[str]) -> str:
    return "\n\n".join([*("\n".join(_lines(table)) for table in shown), "\n".join(map(printable, sentences))])


def listed(words: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _our_tracker(one: Summary) -> str:
    return "noougat" + f", window {one['window']}" * (one["window"] > 1) + ", camera" * one["camera"]


def _inputs(entries: Sequence[tuple[str, Summary]]) -> ResultTable:
    headings = ["input", "scored", "truth", "frames", "skipped", "tracks", "ms/frame", "source", "median", "p99", "max"]
    rows = []
    for name, one in entries:
        scored = one["results"] or _our_tracker(one) if "name" in one else ""
        truth = (f"{one['rules']} rules" if one["rules"] else "none") if "name" in one else ""
        counts = (cell(one[key]) for key in ("frames", "skipped_frames", "tracks"))
        latency = (str(one["latency_ms"][key]) for key in ("median", "p99", "max"))
        speed = f"{one['tracker_ms']:.2f}" if "tracker_ms" in one else ""
        rows.append([name, scored, truth, *counts, speed, one.get("latency_source", ""), *latency])
    return ResultTable("Inputs", headings, rows, {7: "latency in ms"}, total_row(entries, rows))


def _on_time(entries: Sequence[tuple[str, Summary]]) -> Iterator[ResultTable]:
    if scores := entries[-1][1].get("on_time"):
        columns = [name for name in _ON_TIME if name in scores]
        rows = [(name, one["on_time"]) for name, one in entries if "on_time" in one]
        total = total_row(entries, rows)
        if len(scores["classes"]) > 1:
            rows += [(f"  class {name}", figures) for name, figures in scores["classes"].items()]
        cells = [[name, *(cell(figures.get(column)) for column in columns)] for name, figures in rows]
        yield ResultTable("On time", ["input", *columns], cells, {}, total)


def _late(entries: Sequence[tuple[str, Summary]], measure: str) -> ResultTable:
    measured = [(name, one) for name, one in entries if measure in one["late"]["held"]["lae"]]
    ways = [way for way in WAYS if any(way in one["late"] for _, one in measured)]
    rows = [_late_row(name, one, measure, ways) for name, one in measured]
    total = total_row(entries, rows)
    return _late_table(f"{MEASURES[measure]}, under latency", "input", ways, rows, total)


def _late_table(title: str, corner: str, ways: list[str], rows: list[list[str]], total: int) -> ResultTable:
    return ResultTable(
        title, [corner, *[WAYS[way] for way in ways] * 2], rows, {1: "LAE", 1 + len(ways): "e-LAE"}, total
    )


def _late_row(name: str, one: Summary, measure: str, ways: list[str]) -> list[str]:
    values = (one["late"].get(way, {}).get(kind, {}).get(measure) for kind in ("lae", "e_lae") for way in ways)
    return [name, *map(cell, values)]


def total_row(entries: Sequence[object], rows: Sequence[object]) -> int:
    return len(rows) - 1 if len(entries) > 1 else -1


def cell(value: float | None, decimals: int = 1) -> str:
    return "" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.{decimals}f}"


def _lines(table: ResultTable) -> Iterator[str]:
    rows = [[printable(text) for text in row] for row in (table.headings, *table.rows)]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    for start, end in pairwise([*table.groups, len(widths)]):  # a group is as wide as its name
        widths[start] += max(len(table.groups[start]) - sum(widths[start:end]) - 2 * (end - start - 1), 0)
    gaps = [0, *(5 if column in table.groups else 2 for column in range(1, len(widths)))]
    yield table.title
    if table.groups:
        line = ""
        for column, name in table.groups.items():
            line = line.ljust(sum(widths[:column]) + sum(gaps[: column + 1])) + name
        yield line
    for row in rows:
        pads = [" " * (width - _width(text) + gap) for text, width, gap in zip(row, widths, gaps, strict=True)]
        yield (row[0] + pads[0] + "".join(pad + text for pad, text in zip(pads[1:], row[1:], strict=True))).rstrip()


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
