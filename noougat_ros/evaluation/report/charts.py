"""Line charts, histograms and pictures of boxes, as inline SVG. The style sheet gives the colours."""

import base64
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from noougat_ros.evaluation.report.markup import Markup, element
from noougat_ros.evaluation.worst_frames import WorstFrame

_WIDTH, _HEIGHT = 520, 300
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 502, 18, 256
_MOST_BARS = 40


class Axis(NamedTuple):
    title: str
    ticks: list[float]
    start: int
    end: int

    @classmethod
    def covering(cls, title: str, values: Sequence[float], start: int, end: int, least: float = 1.0) -> "Axis":
        low, high = min(values), max(*values, min(values) + least)
        step = _round_step((high - low) / 6)
        ticks = range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
        return cls(title, [tick * step for tick in ticks], start, end)

    def place(self, value: float) -> float:
        return self.start + (self.end - self.start) * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])


def lines(
    xs: Sequence[float],
    series: Mapping[str, Sequence[float | None]],
    titles: tuple[str, str],
    marks: Mapping[str, float] | None = None,
) -> Markup:
    """`series` is keyed by style class. `marks` are named places along x."""
    values = [y for ys in series.values() for y in ys if y is not None]
    x, y = Axis.covering(titles[0], xs, _LEFT, _RIGHT), Axis.covering(titles[1], values or [0.0], _BOTTOM, _TOP)
    shapes = []
    for name, ys in series.items():
        known = [(a, b) for a, b in zip(xs, ys, strict=True) if b is not None]
        path = element("polyline", points=" ".join(f"{x.place(a):.1f},{y.place(b):.1f}" for a, b in known))
        dots = [
            element("circle", element("title", f"{b:.3g} at {a:g}"), cx=x.place(a), cy=y.place(b), r=3)
            for a, b in (known if len(xs) <= 20 else [])
        ]
        shapes.append(element("g", path, *dots, class_=f"series {name}"))
    return _chart(x, y, shapes, marks or {})


def histogram(
    milliseconds: Sequence[int], counts: Sequence[int], limit: int, marks: Mapping[str, float]
) -> Markup | None:
    """The last bar also holds everything past `limit`. None if there would be only one."""
    width = max(round(_round_step(max(limit, 1) / _MOST_BARS)), 1)
    heights = np.bincount(np.minimum(milliseconds, limit) // width, counts) * 100 / sum(counts)
    if np.count_nonzero(heights) < 2:
        return None
    x = Axis.covering("latency (ms)", [0, len(heights) * width], _LEFT, _RIGHT, least=6)
    y = Axis.covering("share of frames (%)", [0, heights.max()], _BOTTOM, _TOP)
    bars = []
    for bar in np.flatnonzero(heights).tolist():
        left, right, top = x.place(bar * width), x.place((bar + 1) * width), min(y.place(heights[bar]), _BOTTOM - 1)
        hint = element("title", f"{heights[bar]:.2f} % from {bar * width} ms")
        bars.append(element("rect", hint, x=left, y=top, width=right - left, height=_BOTTOM - top, class_="bar"))
    return _chart(x, y, bars, marks)


def picture(moment: WorstFrame) -> Markup:
    corners = np.array([box.corners for box in moment.expected + moment.shown]).reshape(-1, 4)
    width, height = moment.size if all(moment.size) else np.maximum(corners[:, 2:].max(axis=0) * 1.05, 1).tolist()
    parts = []
    if moment.jpeg:
        source = "data:image/jpeg;base64," + base64.b64encode(moment.jpeg).decode()
        parts.append(element("image", href=source, width=width, height=height, preserveAspectRatio="none"))
    boxes = [(box, "expected") for box in moment.expected] + [(box, "shown") for box in moment.shown]
    for ((x1, y1, x2, y2), label, matched), side in sorted(boxes, key=lambda pair: not pair[0].matched):
        size = {"width": max(x2 - x1, 0.0), "height": max(y2 - y1, 0.0)}
        style = f"{side} {'right' if matched else 'wrong'}"
        parts.append(element("rect", element("title", f"{side} {label}"), x=x1, y=y1, **size, class_=style))
    return element("svg", *parts, viewBox=f"0 0 {width:g} {height:g}", class_="picture", role="img")


def _chart(x: Axis, y: Axis, shapes: Sequence[Markup], marks: Mapping[str, float]) -> Markup:
    parts = []
    for tick in y.ticks:
        parts.append(element("line", x1=_LEFT, x2=_RIGHT, y1=y.place(tick), y2=y.place(tick), class_="grid"))
        parts.append(element("text", f"{tick:g}", x=_LEFT - 8, y=y.place(tick) + 4, text_anchor="end"))
    parts += [element("text", f"{tick:g}", x=x.place(tick), y=_BOTTOM + 18, text_anchor="middle") for tick in x.ticks]
    parts.append(element("text", x.title, x=(_LEFT + _RIGHT) // 2, y=_HEIGHT - 6, text_anchor="middle"))
    turned = f"translate(12 {(_TOP + _BOTTOM) // 2}) rotate(-90)"
    parts += [element("text", y.title, transform=turned, text_anchor="middle"), *shapes]
    for name, value in marks.items():
        if x.ticks[0] <= value <= x.ticks[-1]:
            parts.append(element("line", x1=x.place(value), x2=x.place(value), y1=_TOP, y2=_BOTTOM, class_="mark"))
            parts.append(element("text", name, x=min(x.place(value), _RIGHT - 30), y=_TOP - 6, text_anchor="middle"))
    label = f"{y.title} against {x.title}"
    return element("svg", *parts, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", class_="chart", role="img", aria_label=label)


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least * (1 - 1e-9))
