"""What the figures come to, in plain words. The first sentence is the headline."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from noougat_ros.evaluation.tables import Summary, listed

_TIE = 0.5  # points of HOTA
_CLOSE = 0.03  # as a share of an error


class KeyFigures(NamedTuple):
    """A run's figures under latency, without and with the best forecast that it has.

    They are HOTA if the unit is "HOTA". Otherwise they are errors, in "px" or "m", and less is better.
    """

    unit: str
    held: float
    forecast: float
    way: str


def key_figures(run: Summary) -> KeyFigures | None:
    late = run["overall"]["late"]
    way = next(way for way in ("learned", "forecast", "constant_velocity") if way in late)
    held, best = (late[name].get("lae", late[name]) for name in ("held", way))
    for measure, unit in (("HOTA", "HOTA"), ("error_px", "px"), ("position_m", "m")):
        if held.get(measure) is not None and best.get(measure) is not None:
            return KeyFigures(unit, held[measure], best[measure], way)
    return None


def verdict(runs: Sequence[Summary]) -> list[str]:
    return list(_of_one(runs[0]) if len(runs) == 1 else _of_several(runs))


def _of_one(run: Summary) -> Iterator[str]:
    overall, key = run["overall"], key_figures(run)
    on_time, latency = overall.get("on_time", {}), overall["latency_ms"]["median"]
    assumed = all(one["latency_source"] == "assumed" for one in run["inputs"])
    late = f"{latency} ms late" + " (an assumed figure)" * assumed
    if on_time and not (on_time["found"] or on_time["false"]):
        yield f"The tracker reports nothing that is scored, so it misses all {_count(on_time['objects'], 'object')}."
        return
    if key is None:
        yield "No object was tracked for longer than the latency, so there is no forecast to score."
        return
    way = {"learned": "the learned forecast", "forecast": "the forecast"}.get(key.way, "constant velocity")
    if key.unit == "HOTA":
        yield f"The tracker {_finding(run)}, and {_won_back(on_time['HOTA'], key)}."
        yield (
            f"Of what it reports, {on_time['false']:.0f} % is false. It gives an object another identity "
            f"{_times(on_time['IDSW'])}, among {_count(on_time['objects'], 'object')}."
        )
        yield (
            f"Its overall score (HOTA, out of 100) is {on_time['HOTA']:.1f} on time. Results reach a planner {late}, "
            f"and then score {key.held:.1f} as they are and {key.forecast:.1f} with {way}."
        )
        yield from _untracked(run)
        if run["space"] == "world":
            yield "A place is correct within 2 m, or 1 m for people, and counts up to 50 m from the robot."
    else:
        yield _error_headline(key)
        yield (
            f"Results reach a planner {late}. By then they are {_amount(key.held, key.unit)} from where their objects "
            f"were next seen, and {_amount(key.forecast, key.unit)} with {way}."
        )
    yield from _ahead(overall)
    if key.unit != "HOTA":
        yield "There is no ground truth, so this tells nothing of missed objects, false ones or wrong identities."
    elif not all(one["truth"] for one in run["inputs"]):
        labelled = sum(one["truth"] for one in run["inputs"])
        yield f"These figures are of the {_count(labelled, 'input')} with ground truth."


def _finding(run: Summary) -> str:
    on_time = run["overall"]["on_time"]
    if run["space"] != "world":
        return f"finds {on_time['found']:.0f} % of what is there"
    tracked = [name for name in on_time["classes"] if name not in on_time["untracked"]]
    what = f"each {listed(tracked, 'or')}" if on_time["untracked"] else "each object"
    return f"places {what} correctly {on_time['found']:.0f} % of the time"


def _won_back(on_time: float, key: KeyFigures) -> str:
    cost, gain = on_time - key.held, key.forecast - key.held
    if gain < -_TIE:
        return "forecasting makes its late results worse"
    if cost < 2 * _TIE:
        return "latency costs it next to nothing"
    share = "none" if gain < 0.005 * cost else "all" if gain > 0.995 * cost else f"{100 * gain / cost:.0f} %"
    return f"forecasting wins back {share} of what latency costs"


def _error_headline(key: KeyFigures) -> str:
    if abs(key.forecast - key.held) <= _CLOSE * key.held:
        return "Forecasting makes next to no difference on this recording."
    if key.forecast > key.held:
        return "Forecasting makes the late results worse on this recording."
    return f"Forecasting removes {100 * (1 - key.forecast / key.held):.0f} % of the error that latency causes."


def _ahead(overall: Summary) -> Iterator[str]:
    """Of a run in metres."""
    ahead = overall.get("ahead", {})
    if known := [index for index, error in enumerate(ahead.get("forecast", [])) if index and error is not None]:
        at = min(known, key=lambda index: abs(ahead["seconds"][index] - 1))
        yield (
            f"{ahead['seconds'][at]:g} s ahead, a forecast is {ahead['forecast'][at]:.2f} m off on average, where "
            f"taking everything to stand still would be {ahead['still'][at]:.2f} m off. The ellipse that should "
            f"hold the object 90 % of the time then does so {ahead['covered'][at]:.0f} % of the time."
        )


def _untracked(run: Summary, named: bool = False) -> Iterator[str]:
    on_time = run["overall"]["on_time"]
    if names := on_time["untracked"]:
        start = f"{run['label'] if named else 'It'} never reports {listed(names, 'or')}"
        if run["space"] == "world":
            yield f"{start}, although labelled. The figures leave {'those' if names[1:] else 'that'} out."
        else:
            yield (
                f"{start}, and that 0 is averaged into the score. Over the classes that it does report, HOTA on time "
                f"is {on_time['HOTA_tracked']:.1f}; --score-only chooses classes."
            )


def _of_several(runs: Sequence[Summary]) -> Iterator[str]:
    scored = [(key, run) for run in runs if (key := key_figures(run))]
    if len(scored) < 2:
        yield "Too little was tracked for a comparison."
        return
    unit = scored[0][0].unit
    scored.sort(key=lambda pair: -pair[0].forecast if unit == "HOTA" else pair[0].forecast)
    (first, best), (second, next_best) = scored[:2]
    if abs(first.forecast - second.forecast) <= (_TIE if unit == "HOTA" else _CLOSE * second.forecast):
        yield f"{best['label']} and {next_best['label']} do about equally well under latency."
    else:
        yield f"{best['label']} does best under latency."
    figures = listed([f"{_amount(key.forecast, unit)} for {run['label']}" for key, run in scored])
    if unit != "HOTA":
        yield f"Late results, with their forecasts, are off by {figures}."
        yield "There is no ground truth, so one that drops its hard objects can look better than it is."
    else:
        yield f"The overall score (HOTA, out of 100) of late results, with their forecasts, is {figures}."
        each = [
            f"{run['label']} scores {on_time['HOTA']:.1f}, {_finding(run)} and switches identities "
            f"{_times(on_time['IDSW'])}"
            for run, on_time in ((run, run["overall"]["on_time"]) for _, run in scored)
        ]
        yield f"On time, {'; '.join(each)}."
        for _, run in scored:
            yield from _untracked(run, named=True)
    if plain := [run["label"] for key, run in scored if key.way == "constant_velocity"]:
        yield f"Constant velocity stands in as the forecast of {listed(plain)}, since none was recorded."


def _amount(value: float, unit: str) -> str:
    return f"{value:.1f}" if unit == "HOTA" else f"{value:.{1 if unit == 'px' else 2}f} {unit}"


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count) or _count(count, "time")
