"""Several runs on the same inputs, side by side."""

from collections.abc import Iterator, Sequence

from noougat_ros.evaluation.tables import ResultTable, Summary, cell, listed, tables
from noougat_ros.evaluation.verdict import key_figures
from noougat_ros.evaluation.world.tables import world_tables

_ON_TIME = ("HOTA", "DetA", "AssA", "MOTA", "IDF1", "IDSW", "FP", "FN")
_UNITS = {"HOTA": "HOTA", "px": "error in px", "m": "error in m"}


def tables_of(runs: Sequence[Summary]) -> list[ResultTable]:
    """One run's own tables, or those that compare several."""
    if len(runs) == 1:
        return world_tables(runs[0]) if runs[0]["space"] == "world" else tables(runs[0])
    return [_overall(runs), *_breakdowns(runs)]


def notes_of(runs: Sequence[Summary]) -> list[str]:
    """Each once, after its input's name. One that does not hold for every run names those that it does hold for."""
    holders: dict[tuple[str, str], list[str]] = {}
    for run in runs:
        for one in run["inputs"]:
            for note in one["notes"]:
                holders.setdefault((one["name"], note), []).append(run["label"])
    return [
        f"{name}{f', with {listed(labels)}' * (len(labels) < len(runs))}: {note}"
        for (name, note), labels in holders.items()
    ]


def _overall(runs: Sequence[Summary]) -> ResultTable:
    columns = list(_ON_TIME) if "on_time" in runs[0]["overall"] else []
    keys = list(map(key_figures, runs))
    unit = next((key.unit for key in keys if key), "HOTA")
    rows = []
    for run, key in zip(runs, keys, strict=True):
        overall = run["overall"]
        late = [cell(value, 2 if unit == "m" else 1) for value in ((key.held, key.forecast) if key else (None, None))]
        counts = cell(overall["tracks"]), cell(overall["latency_ms"]["median"])
        rows.append([run["label"], *counts, *(cell(overall["on_time"][name]) for name in columns), *late])
    groups = ({3: "on time"} if columns else {}) | {3 + len(columns): f"{_UNITS[unit]} under latency"}
    return ResultTable("Side by side", ["run", "tracks", "latency in ms", *columns, "held", "forecast"], rows, groups)


def _breakdowns(runs: Sequence[Summary]) -> Iterator[ResultTable]:
    labels = [run["label"] for run in runs]
    if len(runs[0]["inputs"]) > 1:
        rows = []
        for same in zip(*(run["inputs"] for run in runs), strict=True):
            keys = [key_figures({"overall": one}) for one in same]
            unit = next((key.unit for key in keys if key), "HOTA")
            late = (cell(key and key.forecast, 2 if unit == "m" else 1) for key in keys)
            rows.append([same[0]["name"], _UNITS[unit], *late])
        yield ResultTable("By input, under latency with forecasts", ["input", "measure", *labels], rows, {})
    classes = [run["overall"].get("on_time", {}).get("classes", {}) for run in runs]
    if len(names := sorted({name for one in classes for name in one})) > 1:
        rows = [[name, *(cell(one.get(name, {}).get("HOTA")) for one in classes)] for name in names]
        yield ResultTable("By class, HOTA on time", ["class", *labels], rows, {})
