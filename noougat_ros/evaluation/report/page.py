"""The report's sections."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from noougat_ros.evaluation import worst_frames
from noougat_ros.evaluation.assessment import Assessment
from noougat_ros.evaluation.comparison import notes_of, tables_of
from noougat_ros.evaluation.report import charts, identities, terms
from noougat_ros.evaluation.report.markup import Markup, element, key
from noougat_ros.evaluation.report.panels import cards, panels
from noougat_ros.evaluation.tables import ResultTable, Summary
from noougat_ros.evaluation.verdict import verdict
from noougat_ros.evaluation.worst_frames import WorstFrame

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_BOXES = {
    "expected right": "where the object was",
    "shown right": "forecast",
    "expected wrong": "object that no forecast fits",
    "shown wrong": "forecast that fits no object",
}


def render(runs: Sequence[Summary], assessments: Sequence[Sequence[Assessment]], origin: Summary) -> str:
    """Each run has an assessment of each input. `origin` holds the command and the versions."""
    inputs, overall, world = runs[0]["inputs"], runs[0]["overall"], runs[0]["space"] == "world"
    title = inputs[0]["name"] if len(inputs) == 1 else f"{len(inputs)} inputs"
    extent = f"{overall['frames']:,} {'messages' if world else 'frames'}, {_duration(overall['seconds'])}, "
    extent += f"{overall['tracks']:,} tracks" if len(runs) == 1 else f"{len(runs)} runs side by side"
    headline, *sentences = verdict(runs)
    timelines = [[one.timeline for one in run] for run in assessments]
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("title", f"{title}: tracking under latency"),
        element("style", Markup(Path(__file__).with_name("style.css").read_text("utf-8"))),
    )
    parts = [
        element("p", f"Object tracking {'in metres' if world else 'in the image'}, under latency", class_="kicker"),
        element("h1", title),
        element("p", extent, class_="muted"),
        element("section", element("strong", headline), *(element("p", text) for text in sentences), class_="verdict"),
        *_notices(runs),
        element("div", *cards(runs), class_="cards"),
        element("div", *panels(runs), class_="panels"),
        *(_tables(runs) if len(runs) > 1 else ()),
        *identities.section([run["label"] for run in runs], timelines),
        *(_details(runs, assessments[0]) if len(runs) == 1 else _each_run(runs, assessments)),
        *_making(runs, origin),
    ]
    text = re.sub("<[^>]*>", " ", "".join(parts))
    body = element("main", *parts, element("h2", "Terms"), _definitions(terms.used_in(text, runs[0]["space"])))
    return "<!DOCTYPE html>\n" + element("html", head, element("body", body), lang="en") + "\n"


def _duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 120 else f"{seconds / 60:.1f} min"


def _notices(runs: Sequence[Summary]) -> Iterator[Markup]:
    lines = [f"{failure['path']} was not scored: {failure['error']}" for failure in runs[0]["failed"]]
    lines += notes_of(runs)
    if any(one["latency_source"] == "assumed" for run in runs for one in run["inputs"]):
        lines.append("Where an input records no latency, one is assumed. Pass --latency SECONDS to give yours.")
    if lines:
        yield element("ul", *(element("li", line) for line in lines), class_="notices")


def _tables(runs: Sequence[Summary]) -> Iterator[Markup]:
    return (part for table in tables_of(runs) for part in _table(table))


def _details(run: Sequence[Summary], assessments: Sequence[Assessment]) -> Iterator[Markup]:
    yield from _worst([moment for one in assessments for moment in one.moments])
    yield from _tables(run)


def _each_run(runs: Sequence[Summary], assessments: Sequence[Sequence[Assessment]]) -> Iterator[Markup]:
    yield element("h2", "Each run by itself")
    for run, own in zip(runs, assessments, strict=True):
        sentences = element("p", " ".join(verdict([run])))
        yield element("details", element("summary", run["label"]), sentences, *_details([run], own))


def _making(runs: Sequence[Summary], origin: Summary) -> Iterator[Markup]:
    versions = ", ".join(f"{name} {version}" for name, version in origin["versions"].items())
    yield element("h2", "How this was made")
    yield _definitions([("Command", element("code", origin["command"])), ("Versions", versions)])
    for run in runs:
        given = sorted({one["results"] for one in run["inputs"] if one["results"]})
        changed = "; ".join(f"{name}: {_shown(run['settings'][name])}" for name in run["changed"])
        facts: dict[str, Any] = {
            "Scored": f"Results as they were, from {', '.join(given[:5])}{' and others' * (len(given) > 5)}"
            if given
            else "This tracker, run on the input's detections",
            "Parameter file": run["params"],
            "Weights": run["weights"],
            "Settings": f"The defaults, but for {changed}" if changed else run["weights"] and "The defaults",
        }
        if len(runs) > 1:
            yield element("h3", run["label"], class_="run")
        yield _definitions((name, text) for name, text in facts.items() if text)
        if run["weights"]:
            every = _definitions((name, _shown(value)) for name, value in run["settings"].items())
            yield element("details", element("summary", "Every setting"), every)


def _shown(value: Any) -> str:
    """As a parameter file has it."""
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(_shown, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(value) or '""'


def _definitions(entries: Iterable[tuple[str, Any]]) -> Markup:
    return element("dl", *(part for name, text in entries for part in (element("dt", name), element("dd", text))))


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
        yield element(
            "p",
            "The frames in which the most objects have no forecast that fits, or forecasts are astray.",
            class_="muted",
        )
        yield key(_BOXES)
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
