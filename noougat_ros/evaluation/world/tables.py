"""The tables of a run in metres."""

from collections.abc import Iterator, Sequence

from noougat_ros.evaluation.tables import ResultTable, Summary, cell, entries_of, total_row

_ON_TIME = ("HOTA", "DetA", "AssA", "MOTA", "IDF1", "IDSW", "FP", "FN")
_AHEAD = {
    "still": "error in m, holding still",
    "constant_velocity": "error in m, const. velocity",
    "forecast": "error in m, forecast",
    "covered": "% inside the 90 % ellipse",
}
Entries = Sequence[tuple[str, Summary]]


def world_tables(summary: Summary) -> list[ResultTable]:
    entries = entries_of(summary)
    return [_inputs(entries), *_on_time(entries), _late(entries), _ahead(summary["overall"])]


def _inputs(entries: Entries) -> ResultTable:
    rows = []
    for name, one in entries:
        facts = [", ".join(one["sensors"]), "3D boxes" if one["truth"] else "none"] if "name" in one else ["", ""]
        latency = (str(one["latency_ms"][key]) for key in ("median", "p99", "max"))
        rows.append([name, *facts, cell(one["frames"]), cell(one["tracks"]), one.get("latency_source", ""), *latency])
    headings = ["input", "sensors", "truth", "messages", "tracks", "source", "median", "p99", "max"]
    return ResultTable("Inputs", headings, rows, {5: "latency in ms"}, total_row(entries, rows))


def _on_time(entries: Entries) -> Iterator[ResultTable]:
    if scores := entries[-1][1].get("on_time"):
        rows = [(name, one["on_time"]) for name, one in entries if "on_time" in one]
        total = total_row(entries, rows)
        if len(scores["classes"]) > 1:
            for name, figures in scores["classes"].items():
                rows.append((f"  class {name}" + " (left out)" * (name in scores["untracked"]), figures))
        cells = [
            [name, *(cell(one[key]) for key in _ON_TIME), cell(one["position_m"], 2), cell(one["velocity_m_s"], 2)]
            for name, one in rows
        ]
        headings = ["input", *_ON_TIME, "position m", "velocity m/s"]
        yield ResultTable(
            "On time, by distance on the ground", headings, cells, {1 + len(_ON_TIME): "mean error"}, total
        )


def _late(entries: Entries) -> ResultTable:
    scored = "on_time" in entries[-1][1]
    rows = []
    for name, one in entries:
        ways = [one["late"][way] for way in ("held", "forecast")]
        errors = [*(way["position_m"] for way in ways), ways[1]["velocity_m_s"]]
        rows.append([name, *(cell(way.get("HOTA")) for way in ways if scored), *(cell(error, 2) for error in errors)])
    groups = ({1: "HOTA"} if scored else {}) | {1 + 2 * scored: "position error in m", 3 + 2 * scored: "velocity error"}
    headings = ["input", *["held", "forecast"] * (1 + scored), "m/s"]
    title = "Under latency" + ", against the later estimates" * (not scored)
    return ResultTable(title, headings, rows, groups, total_row(entries, rows))


def _ahead(overall: Summary) -> ResultTable:
    ahead = overall["ahead"]
    rows = [
        [text, *(cell(value, 0 if name == "covered" else 2) for value in ahead[name])] for name, text in _AHEAD.items()
    ]
    headings = ["", *(f"{seconds:g} s" if seconds else "now" for seconds in ahead["seconds"])]
    return ResultTable("Forecasts under latency, by time ahead", headings, rows, {})
