"""A summary's tables, and their form on a terminal."""

import unicodedata
from collections.abc import Iterator, Sequence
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
    overall = summary["overall"]
    named = [(one["name"] + " (partial)" * one["partial"], one) for one in summary["inputs"]]
    entries = [*named, ("overall", overall)] if len(named) > 1 else named
    found = [_inputs(entries), *_on_time(entries)]
    found += [_late(entries, measure) for measure in _BY_INPUT if measure in overall["late"]["held"]["lae"]]
    if "IoU" in overall["late"]["held"]["lae"]:
        rows = [_late_row(MEASURES[name], overall, name, list(overall["late"])) for name in ("hits", "error_px")]
        found.append(_late_table("Other measures against the later detections", "", list(overall["late"]), rows, -1))
    return found


def verdict(summary: Summary) -> str:
    """What latency costs and what forecasting wins back, in a sentence."""
    overall = summary["overall"]
    late, latency = overall["late"], overall["latency_ms"]["median"]
    way = "learned" if "learned" in late else "constant_velocity"
    forecast = "the learned forecast" if way == "learned" else "constant velocity"
    held, best = late["held"]["lae"], late[way]["lae"]
    if "HOTA" in held:
        return (
            f"HOTA is {overall['on_time']['HOTA']:.1f} on time. {latency} ms late it is {held['HOTA']:.1f} with held "
            f"boxes and {best['HOTA']:.1f} with {forecast}."
        )
    if "IoU" in held:
        return (
            f"{latency} ms late, held boxes are {held['error_px']:.1f} px from the later detections (IoU "
            f"{held['IoU']:.1f}). With {forecast} they are {best['error_px']:.1f} px off (IoU {best['IoU']:.1f})."
        )
    return "No object was tracked for longer than the latency, so there is no forecast to score."


def as_text(summary: Summary) -> str:
    return "\n\n".join([*("\n".join(_lines(table)) for table in tables(summary)), verdict(summary)])


def _our_tracker(one: Summary) -> str:
    return "noougat" + f", window {one['window']}" * (one["window"] > 1) + ", camera" * one["camera"]


def _inputs(entries: Sequence[tuple[str, Summary]]) -> ResultTable:
    headings = ["input", "scored", "truth", "frames", "skipped", "tracks", "ms/frame", "source", "median", "p99", "max"]
    rows = []
    for name, one in entries:
        scored = one["results"] or _our_tracker(one) if "name" in one else ""
        truth = (f"{one['rules']} rules" if one["rules"] else "none") if "name" in one else ""
        counts = (_cell(one[key]) for key in ("frames", "skipped_frames", "tracks"))
        latency = (str(one["latency_ms"][key]) for key in ("median", "p99", "max"))
        speed = f"{one['tracker_ms']:.2f}" if "tracker_ms" in one else ""
        rows.append([name, scored, truth, *counts, speed, one.get("latency_source", ""), *latency])
    return ResultTable("Inputs", headings, rows, {7: "latency in ms"}, _total(entries, rows))


def _on_time(entries: Sequence[tuple[str, Summary]]) -> Iterator[ResultTable]:
    if scores := entries[-1][1].get("on_time"):
        columns = [name for name in _ON_TIME if name in scores]
        rows = [(name, one["on_time"]) for name, one in entries if "on_time" in one]
        total = _total(entries, rows)
        if len(scores["classes"]) > 1:
            rows += [(f"  class {name}", figures) for name, figures in scores["classes"].items()]
        cells = [[name, *(_cell(figures.get(column)) for column in columns)] for name, figures in rows]
        yield ResultTable("On time", ["input", *columns], cells, {}, total)


def _late(entries: Sequence[tuple[str, Summary]], measure: str) -> ResultTable:
    measured = [(name, one) for name, one in entries if measure in one["late"]["held"]["lae"]]
    ways = [way for way in WAYS if any(way in one["late"] for _, one in measured)]
    rows = [_late_row(name, one, measure, ways) for name, one in measured]
    total = _total(entries, rows)
    return _late_table(f"{MEASURES[measure]}, under latency", "input", ways, rows, total)


def _late_table(title: str, corner: str, ways: list[str], rows: list[list[str]], total: int) -> ResultTable:
    return ResultTable(
        title, [corner, *[WAYS[way] for way in ways] * 2], rows, {1: "LAE", 1 + len(ways): "e-LAE"}, total
    )


def _late_row(name: str, one: Summary, measure: str, ways: list[str]) -> list[str]:
    values = (one["late"].get(way, {}).get(kind, {}).get(measure) for kind in ("lae", "e_lae") for way in ways)
    return [name, *map(_cell, values)]


def _total(entries: Sequence[object], rows: Sequence[object]) -> int:
    return len(rows) - 1 if len(entries) > 1 else -1


def _cell(value: float | None) -> str:
    return "" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.1f}"


def _lines(table: ResultTable) -> Iterator[str]:
    rows = [[printable(cell) for cell in row] for row in (table.headings, *table.rows)]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    gaps = [0, *(5 if column in table.groups else 2 for column in range(1, len(widths)))]
    yield table.title
    if table.groups:
        line = ""
        for column, name in table.groups.items():
            line = line.ljust(sum(widths[:column]) + sum(gaps[: column + 1])) + name
        yield line
    for row in rows:
        pads = [" " * (width - _width(cell) + gap) for cell, width, gap in zip(row, widths, gaps, strict=True)]
        yield (row[0] + pads[0] + "".join(pad + cell for pad, cell in zip(pads[1:], row[1:], strict=True))).rstrip()


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
