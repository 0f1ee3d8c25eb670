"""The report's cards and charts. A chart that would say nothing is left out."""

from collections.abc import Iterator, Mapping, Sequence

from noougat_ros.evaluation.report import charts
from noougat_ros.evaluation.report.markup import Markup, element, key
from noougat_ros.evaluation.tables import MEASURES, Summary
from noougat_ros.evaluation.verdict import key_figures

_WAYS = {
    "held": "Held",
    "still": "Holding still",
    "constant_velocity": "Constant velocity",
    "learned": "Learned forecast",
    "forecast": "Forecast",
    "published": "As published",
}
_AXES = {"HOTA": "HOTA", "AUC": "AUC", "IoU": "mean IoU (%)", "error_px": "centre error (px)"}
_HEADLINES = {"HOTA": ("HOTA", 1), "error_px": ("px off", 1), "position_m": ("m off", 2)}
_RUN_STYLES = 6
_FLAT = 0.005  # the range of a chart's values, as a share of the largest, under which it shows no change
Curves = Mapping[str, Sequence[float | None]]


def cards(runs: Sequence[Summary]) -> Iterator[Markup]:
    if len(runs) > 1:
        for index, run in enumerate(runs):
            if figures := key_figures(run):
                value = f"{figures.forecast:.{2 if figures.unit == 'm' else 1}f}"
                detail = "HOTA under latency" if figures.unit == "HOTA" else f"{figures.unit} off under latency"
                yield _card(run["label"], value, detail, f"run{index % _RUN_STYLES}")
        return
    overall = runs[0]["overall"]
    latency = overall["latency_ms"]
    yield _card("Latency", f"{latency['median']} ms", f"median; p99 {latency['p99']} ms")
    if on_time := overall.get("on_time"):
        yield _card("On time", f"{on_time['HOTA']:.1f}", "HOTA, with no latency")
    late = {way: one.get("lae", one) for way, one in overall["late"].items()}
    for measure in [name for name in _HEADLINES if late["held"].get(name) is not None][:1]:
        unit, decimals = _HEADLINES[measure]
        for way, figures in late.items():
            if (late_value := figures.get(measure)) is not None:
                detail = "late" if way == "held" else f"{late_value - late['held'][measure]:+.{decimals}f} on held"
                yield _card(_WAYS[way], f"{late_value:.{decimals}f}", f"{unit}, {detail}", way)


def panels(runs: Sequence[Summary]) -> Iterator[Markup]:
    overall = runs[0]["overall"]
    if len(runs) > 1:
        yield from _compared(runs)
    elif runs[0]["space"] == "world":
        yield from _against_latency("Accuracy against latency", runs[0], "HOTA")
        yield from _ahead(overall["ahead"])
    else:
        for measure in ("HOTA", "AUC", "IoU"):
            yield from _against_latency("Accuracy against latency", runs[0], measure)
            yield from _e_lae(runs[0], measure)
        yield from _against_latency("Error against latency", runs[0], "error_px")
        yield from _recall(overall.get("recall_by_visibility", {}))
    yield from _latency(overall)


def _card(name: str, value: str, detail: str, style: str = "") -> Markup:
    parts = element("span", name), element("strong", value), element("span", detail, class_="muted")
    return element("div", *parts, class_=f"card {style}")


def _panel(title: str, text: str, chart: Markup, names: Mapping[str, str]) -> Markup:
    return element("figure", element("h3", title), element("p", text, class_="muted"), chart, key(names))


def _tells(curves: Curves) -> bool:
    known = [[y for y in ys if y is not None] for ys in curves.values()]
    values = [y for ys in known for y in ys]
    return any(len(ys) > 1 for ys in known) and max(values) - min(values) > max(_FLAT * max(values), 0.01)


def _by_latency(title: str, text: str, run: Summary, measure: str, curves: Curves, names: Mapping[str, str]) -> Markup:
    median, milliseconds = run["overall"]["latency_ms"]["median"], [1000 * latency for latency in run["latencies"]]
    chart = charts.lines(milliseconds, curves, ("latency (ms)", _AXES[measure]), {f"{median} ms": median})
    return _panel(title, f"{text}, if every result came this late.", chart, names)


def _curve(late: Summary, measure: str) -> list[float | None]:
    return late.get("by_latency", {}).get(measure, [])


def _against_latency(title: str, run: Summary, measure: str) -> Iterator[Markup]:
    curves = {way: curve for way, one in run["overall"]["late"].items() if (curve := _curve(one, measure))}
    if _tells(curves):
        yield _by_latency(title, MEASURES[measure], run, measure, curves, {way: _WAYS[way] for way in curves})


def _compared(runs: Sequence[Summary]) -> Iterator[Markup]:
    shown = {f"run{index}": run for index, run in enumerate(runs[:_RUN_STYLES])}
    names = {style: run["label"] for style, run in shown.items()}
    best = {style: run["overall"]["late"][figures.way] for style, run in shown.items() if (figures := key_figures(run))}
    for title, measure in (("Accuracy against latency", "HOTA"), ("Error against latency", "error_px")):
        if _tells(curves := {style: curve for style, late in best.items() if (curve := _curve(late, measure))}):
            yield _by_latency(title, f"{MEASURES[measure]} with forecasts", runs[0], measure, curves, names)
    if runs[0]["space"] == "world":
        curves = {style: run["overall"]["ahead"]["forecast"] for style, run in shown.items()}
        yield from _by_horizon(runs[0]["overall"]["ahead"]["seconds"], curves, names)
    recalls = {style: run["overall"].get("recall_by_visibility") for style, run in shown.items()}
    yield from _recall({style: recall["tracker"] for style, recall in recalls.items() if recall}, names)


def _e_lae(run: Summary, measure: str) -> Iterator[Markup]:
    """Under a steady latency each curve is a single step, which the tables say better."""
    late = {way: one for way, one in run["overall"]["late"].items() if measure in one["e_lae"]}
    curves = {way: one["by_grace"][measure] for way, one in late.items()}
    if _tells(curves) and any(len(set(curve)) > 3 for curve in curves.values()):
        chart = charts.lines(run["graces"], curves, ("grace period (frames)", _AXES[measure]))
        names = {way: f"{_WAYS[way]} {one['e_lae'][measure]:.1f}" for way, one in late.items()}
        yield _panel("e-LAE", "At this latency, with some grace for each frame. Means are in the key.", chart, names)


def _by_horizon(seconds: Sequence[float], curves: Curves, names: Mapping[str, str]) -> Iterator[Markup]:
    if _tells(curves):
        chart = charts.lines(seconds, curves, ("seconds ahead", "mean error (m)"))
        yield _panel(
            "Error against time ahead", "How far objects were from where a planner expected them.", chart, names
        )


def _ahead(ahead: Summary) -> Iterator[Markup]:
    names = {way: _WAYS[way] for way in ("still", "constant_velocity", "forecast")}
    yield from _by_horizon(ahead["seconds"], {way: ahead[way] for way in names}, names)
    if _tells(curves := {"held": [90.0] * len(ahead["seconds"]), "forecast": ahead["covered"]}):
        chart = charts.lines(ahead["seconds"], curves, ("seconds ahead", "objects inside (%)"))
        text = "How often an object was inside the ellipse that should hold it 90 % of the time."
        yield _panel(
            "Can the uncertainty be trusted?", text, chart, {"held": "As it should be", "forecast": "Measured"}
        )


def _recall(recall: Curves, names: Mapping[str, str] | None = None) -> Iterator[Markup]:
    if _tells(recall):
        bins = len(next(iter(recall.values())))
        middles = [100 * (index + 0.5) / bins for index in range(bins)]
        chart = charts.lines(middles, recall, ("visible share of the object (%)", "recall (%)"))
        text = "Labelled objects with a box at an IoU of 0.5 or more, on time."
        yield _panel("Recall against visibility", text, chart, names or {name: name.capitalize() for name in recall})


def _latency(overall: Summary) -> Iterator[Markup]:
    latency = overall.get("latency_seen_ms") or overall["latency_ms"]
    limit, counts = min(latency["max"], 2 * latency["p99"] + 10), latency["histogram"]
    text = "From capture to arrival, as recorded." if "latency_seen_ms" in overall else "As modelled; none is recorded."
    text += f" The longest is {latency['max']} ms" + "; the last bar holds the tail" * (limit < latency["max"]) + "."
    if chart := charts.histogram(counts["ms"], counts["frames"], limit, {"median": latency["median"]}):
        yield _panel("Latency", text, chart, {})
