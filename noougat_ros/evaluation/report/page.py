"""The report's sections."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from noougat_ros.evaluation import worst_frames
from noougat_ros.evaluation.report import charts
from noougat_ros.evaluation.report.markup import Markup, element
from noougat_ros.evaluation.tables import MEASURES, ResultTable, Summary, tables, verdict
from noougat_ros.evaluation.worst_frames import WorstFrame

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_WAYS = {
    "held": "Held boxes",
    "constant_velocity": "Constant velocity",
    "learned": "Learned forecast",
    "published": "As published",
}
_AXES = {"HOTA": "HOTA", "AUC": "AUC", "IoU": "mean IoU (%)", "error_px": "centre error (px)"}
_BOXES = {
    "expected right": "where the object was",
    "shown right": "forecast",
    "expected wrong": "object that no forecast fits",
    "shown wrong": "forecast that fits no object",
}
_TERMS = {
    "On time": "Each result against the ground truth of its own frame, as if it took no time.",
    "LAE": "Latency-aware evaluation. Each frame is scored against the newest result that was ready when that frame "
    "was captured, as a planner would meet it.",
    "e-LAE": "The mean of LAE over 51 grace periods from 0 to 1 frame, so that a gain of under a frame shows too.",
    "Held boxes": "The newest result as it is.",
    "Constant velocity": "The same boxes moved on in straight lines, with gains fitted to this input in hindsight.",
    "Learned forecast": "The tracker's own prediction for the frame's time.",
    "As published": "The node's newest predicted_detections as recorded: with coasting objects, without doubtful ones, "
    "and not moved on.",
    "Later detections": "Without ground truth, a box is compared with the detection that its own track took in the "
    "frame that it was shown for. This measures forecasts; it cannot see missed objects or wrong identities.",
}


def render(summary: Summary, worst: Sequence[WorstFrame]) -> str:
    inputs, overall = summary["inputs"], summary["overall"]
    title = inputs[0]["name"] if len(inputs) == 1 else f"{len(inputs)} inputs"
    extent = f"{overall['frames']:,} frames, {_duration(overall['seconds'])}, {overall['tracks']:,} tracks"
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("title", f"{title}: tracking under latency"),
        element("style", Markup(Path(__file__).with_name("style.css").read_text("utf-8"))),
    )
    body = element(
        "main",
        element("p", "noougat eval: tracking under latency", class_="kicker"),
        element("h1", title),
        element("p", extent, class_="muted"),
        element("p", verdict(summary), class_="verdict"),
        *_notices(summary),
        element("div", *_cards(overall), class_="cards"),
        element("div", *_charts(summary), class_="panels"),
        *_worst(worst),
        *(part for table in tables(summary) for part in _table(table)),
        element("h2", "Terms"),
        element(
            "dl", *(element(tag, text) for item in _TERMS.items() for tag, text in zip(("dt", "dd"), item, strict=True))
        ),
    )
    return "<!DOCTYPE html>\n" + element("html", head, element("body", body), lang="en") + "\n"


def _duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 120 else f"{seconds / 60:.1f} min"


def _notices(summary: Summary) -> Iterator[Markup]:
    lines = [f"{failure['path']} was not scored: {failure['error']}" for failure in summary["failed"]]
    lines += [f"{one['name']}: {note}" for one in summary["inputs"] for note in one["notes"]]
    if any(one["latency_source"] == "assumed" for one in summary["inputs"]):
        lines.append("Where an input records no latency, one is assumed. Pass --latency SECONDS to give yours.")
    if lines:
        yield element("ul", *(element("li", line) for line in lines), class_="notices")


def _cards(overall: Summary) -> Iterator[Markup]:
    def card(name: str, value: str, detail: str, style: str = "") -> Markup:
        parts = element("span", name), element("strong", value), element("span", detail, class_="muted")
        return element("div", *parts, class_=f"card {style}")

    latency, held = overall["latency_ms"], overall["late"]["held"]["lae"]
    yield card("Latency", f"{latency['median']} ms", f"median; p99 {latency['p99']} ms")
    if "on_time" in overall:
        yield card("On time", f"{overall['on_time']['HOTA']:.1f}", f"HOTA; IDF1 {overall['on_time']['IDF1']:.1f}")
    for measure in [name for name in ("HOTA", "IoU") if name in held][:1]:
        for way, late in overall["late"].items():
            if (value := late["lae"].get(measure)) is not None:
                detail = "late" if way == "held" else f"{value - held[measure]:+.1f} on held"
                yield card(_WAYS[way], f"{value:.1f}", f"{measure}, {detail}", way)


def _charts(summary: Summary) -> Iterator[Markup]:
    overall = summary["overall"]
    measures = overall["late"]["held"]["lae"]
    for measure in filter(measures.__contains__, ("HOTA", "AUC", "IoU")):
        yield _against_latency("Accuracy against latency", summary, measure)
        yield _e_lae(summary, measure)
    if "error_px" in measures:
        yield _against_latency("Error against latency", summary, "error_px")
    yield _latency(overall)
    if recall := overall.get("recall_by_visibility"):
        bins = len(recall["tracker"])
        middles = [100 * (index + 0.5) / bins for index in range(bins)]
        chart = charts.lines(middles, recall, ("visible share of the object (%)", "recall (%)"))
        text = "Labelled objects with a box at an IoU of 0.5 or more, on time."
        yield _panel("Recall against visibility", text, chart, {name: name.capitalize() for name in recall})


def _against_latency(title: str, summary: Summary, measure: str) -> Markup:
    late, median = summary["overall"]["late"], summary["overall"]["latency_ms"]["median"]
    curves = {way: one["by_latency"][measure] for way, one in late.items() if measure in one["by_latency"]}
    milliseconds = [1000 * latency for latency in summary["latencies"]]
    chart = charts.lines(milliseconds, curves, ("latency (ms)", _AXES[measure]), {f"{median} ms": median})
    return _panel(title, f"{MEASURES[measure]}, if every result came this late.", chart, {w: _WAYS[w] for w in curves})


def _e_lae(summary: Summary, measure: str) -> Markup:
    late = {way: one for way, one in summary["overall"]["late"].items() if measure in one["e_lae"]}
    curves = {way: one["by_grace"][measure] for way, one in late.items()}
    chart = charts.lines(summary["graces"], curves, ("grace period (frames)", _AXES[measure]))
    key = {way: f"{_WAYS[way]} {one['e_lae'][measure]:.1f}" for way, one in late.items()}
    return _panel("e-LAE", "At this latency, with some grace for each frame. Means are in the key.", chart, key)


def _latency(overall: Summary) -> Markup:
    latency = overall.get("latency_seen_ms") or overall["latency_ms"]
    limit, counts = min(latency["max"], 2 * latency["p99"] + 10), latency["histogram"]
    text = "From capture to arrival, as recorded." if "latency_seen_ms" in overall else "As modelled; none is recorded."
    text += f" The longest is {latency['max']} ms" + "; the last bar holds the tail" * (limit < latency["max"]) + "."
    chart = charts.histogram(counts["ms"], counts["frames"], limit, {"median": latency["median"]})
    return _panel("Latency", text, chart, {})


def _panel(title: str, text: str, chart: Markup, key: Mapping[str, str]) -> Markup:
    return element("figure", element("h3", title), element("p", text, class_="muted"), chart, _key(key))


def _key(entries: Mapping[str, str]) -> Markup:
    return element("p", *(element("span", text, class_=style) for style, text in entries.items()), class_="key")


def _worst(worst: Sequence[WorstFrame]) -> Iterator[Markup]:
    figures = []
    for moment in sorted(worst, key=lambda moment: -moment.loss)[: worst_frames.COUNT]:
        missed = sum(not box.matched for box in moment.expected)
        astray = sum(not box.matched for box in moment.shown)
        place = element("b", f"{moment.name}, frame {moment.frame:,}, {moment.seconds:.2f} s")
        errors = element("span", f"{missed} of {len(moment.expected)} objects missed, {astray} astray", class_="muted")
        figures.append(element("figure", charts.picture(moment), element("figcaption", place, errors)))
    if figures:
        yield element("h2", "Worst moments")
        yield element("p", "The frames with the most late boxes under an IoU of 0.5, or missing.", class_="muted")
        yield _key(_BOXES)
        yield element("div", *figures, class_="panels")


def _table(table: ResultTable) -> Iterator[Markup]:
    def row(tag: str, cells: Sequence[str], style: str = "") -> Markup:
        styled = (element(tag, cell, class_="first" * (column in table.groups)) for column, cell in enumerate(cells))
        return element("tr", *styled, class_=style)

    edges = [0, *table.groups, len(table.headings)]
    groups = [
        element("th", table.groups.get(start, ""), colspan=end - start, class_="group first" * (start > 0))
        for start, end in pairwise(edges)
    ]
    head = element("thead", *([element("tr", *groups)] if table.groups else []), row("th", table.headings))
    rows = (row("td", cells, "total" * (index == table.total)) for index, cells in enumerate(table.rows))
    yield element("h2", table.title)
    yield element("div", element("table", head, element("tbody", *rows)), class_="scroll")
