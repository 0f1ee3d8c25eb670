"""Tallies in metres as plain figures."""

from collections.abc import Mapping

from noougat_ros.evaluation import metrics
from noougat_ros.evaluation.metrics import Tally
from noougat_ros.evaluation.tables import Summary
from noougat_ros.evaluation.world import scoring
from noougat_ros.evaluation.world.records import HORIZONS


def world_figures(tallies: Tally) -> Summary:
    """Those of the inputs that have ground truth, if any has. Classes that were never reported are left out."""
    if "on_time" not in tallies:
        errors = scoring.mean_errors(tallies["later"])
        return {"late": _late(errors), "ahead": _ahead(errors)}
    classes = metrics.labelled(tallies["on_time"]["classes"])
    names = metrics.reported(classes).keys()

    def chosen(tally: Mapping[str, Tally]) -> dict[str, Tally]:
        return {name: tally[name] for name in names}

    def hota(tally: Mapping[str, Tally]) -> float:
        return metrics.overall(chosen(tally))["HOTA"]

    on_time = _scores(chosen(classes)) | metrics.in_plain_terms(chosen(classes))
    on_time |= {"untracked": sorted(classes.keys() - names), "ahead": _ahead(scoring.mean_errors(chosen(classes)))}
    on_time["classes"] = {name: _scores({name: tally}) for name, tally in classes.items()}
    errors = scoring.mean_errors(chosen(tallies["late"]["forecast"]))
    late = _late(errors)
    for way, figures in late.items():
        figures["HOTA"] = hota(tallies["late"][way])
        figures["by_latency"] = {"HOTA": list(map(hota, tallies["by_latency"][way].values()))}
    return {"on_time": on_time, "late": late, "ahead": _ahead(errors)}


def _scores(classes: Mapping[str, Tally]) -> Summary:
    errors = scoring.mean_errors(classes)
    return metrics.overall(classes) | {"position_m": errors["forecast"][0], "velocity_m_s": errors["velocity"]}


def _late(errors: Tally) -> Summary:
    forecast = {"position_m": errors["forecast"][0], "velocity_m_s": errors["velocity"]}
    return {"held": {"position_m": errors["still"][0]}, "forecast": forecast}


def _ahead(errors: Tally) -> Summary:
    return {"seconds": list(HORIZONS)} | {name: curve for name, curve in errors.items() if name != "velocity"}
