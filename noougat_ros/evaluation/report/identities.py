"""The timeline of identities: a lane for each object, in which a new colour is a new id."""

from collections.abc import Iterator, Sequence

from noougat_ros.evaluation.report.charts import Axis
from noougat_ros.evaluation.report.markup import Markup, element, key
from noougat_ros.evaluation.timeline import IdentityTimeline, Lane

_WIDTH, _LEFT, _RIGHT, _LANE = 1060, 130, 1040, 20
_CHARACTER = 7  # the width of one, roughly
_MOST_INPUTS = 3
_KEY = {
    "id0": "followed under its first id",
    "id1": "under a later id",
    "missed": "missed",
    "switch": "identity switch",
}


def section(labels: Sequence[str], runs: Sequence[Sequence[IdentityTimeline | None]]) -> Iterator[Markup]:
    """Each run has a timeline for each input. Those with the most switches are shown, and of several runs only one."""
    drawn = (list(filter(None, same)) for same in zip(*runs, strict=True) if all(same))
    inputs = [same for same in drawn if any(timeline.lanes for timeline in same)]
    inputs.sort(key=lambda same: -sum(timeline.switches or 0 for timeline in same))
    if not (shown := inputs[: _MOST_INPUTS if len(runs) == 1 else 1]):
        return
    labelled = shown[0][0].switches is not None
    text = "Each lane is a labelled object, and each number the id that the tracker gave it, on time."
    if not labelled:
        text = "Each lane is a track. Without ground truth, a switch shows only as one that ends where another begins."
    if len(shown) < len(inputs):
        text += f" This shows {len(shown)} of {len(inputs)} inputs" + ", with the most switches" * labelled + "."
    yield element("h2", "Identities over time")
    yield element("p", text, class_="muted")
    if labelled:
        yield key(_KEY)
    for same in shown:
        for label, timeline in zip(labels, same, strict=True):
            title = element("h3", timeline.name + f", with {label}" * (len(runs) > 1))
            yield element(
                "figure", title, element("p", _extent(timeline), class_="muted"), _chart(timeline), class_="wide"
            )


def _extent(timeline: IdentityTimeline) -> str:
    noun, order = ("Tracks", "longest") if timeline.switches is None else ("Objects", "with the most switches")
    text = f"{noun}: {timeline.objects:,}." + (
        "" if timeline.switches is None else f" Switches: {timeline.switches:,}."
    )
    return text + f" These are the {len(timeline.lanes)} {order}." * (len(timeline.lanes) < timeline.objects)


def _chart(timeline: IdentityTimeline) -> Markup:
    axis = Axis.covering("seconds", [0, timeline.seconds], _LEFT, _RIGHT, least=0.1)
    bottom, parts = _LANE * len(timeline.lanes) + 6, []

    def place(seconds: float) -> float:
        return _LEFT + (_RIGHT - _LEFT) * seconds / timeline.seconds

    for tick in (tick for tick in axis.ticks if tick <= timeline.seconds + 1e-6):
        parts.append(element("line", x1=place(tick), x2=place(tick), y1=0, y2=bottom, class_="grid"))
        parts.append(element("text", f"{tick:g} s", x=place(tick), y=bottom + 16, text_anchor="middle"))
    for row, lane in enumerate(timeline.lanes):
        top = 4 + row * _LANE
        name = lane.label if len(lane.label) <= 18 else f"{lane.label[:8]}…{lane.label[-9:]}"
        parts.append(element("text", name, x=_LEFT - 8, y=top + 12, text_anchor="end"))
        for (start, end, identity), style in zip(lane.stretches, _styles(lane), strict=True):
            left, width = place(start), max(place(end) - place(start), 1.0)
            y, height = (top + 6, 4) if identity is None else (top + 1, 14)
            hint = element("title", f"{'missed' if identity is None else f'id {identity}'}, {start:.2f} to {end:.2f} s")
            parts.append(element("rect", hint, x=left, y=y, width=width, height=height, class_=f"stretch {style}"))
            if identity is not None and timeline.switches is not None and width > _CHARACTER * len(identity) + 8:
                parts.append(element("text", identity, x=left + 5, y=top + 12, class_="id"))
        for seconds in lane.switches:
            hint, x = element("title", f"switch at {seconds:.2f} s"), place(seconds)
            parts.append(element("line", hint, x1=x, x2=x, y1=top - 1, y2=top + 17, class_="switch"))
    label = f"Identities over time in {timeline.name}"
    return element("svg", *parts, viewBox=f"0 0 {_WIDTH} {bottom + 22}", class_="chart", role="img", aria_label=label)


def _styles(lane: Lane) -> Iterator[str]:
    """The first id has a colour of its own. Later ones take turns with two."""
    order = list(dict.fromkeys(stretch.identity for stretch in lane.stretches if stretch.identity is not None))
    for stretch in lane.stretches:
        rank = None if stretch.identity is None else order.index(stretch.identity)
        yield "missed" if rank is None else f"id{rank and 2 - rank % 2}"
