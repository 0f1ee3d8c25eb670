"""From each sensor's status to that of the whole."""

from collections.abc import Sequence

from noougat_ros.formats.encoders.objects import SensorReport
from noougat_ros.formats.messages.tracks import Status


def failed_sensors(reports: Sequence[SensorReport]) -> list[SensorReport]:
    """Those whose part of the world nobody watches. An optional one counts only if no sensor at all can see."""
    failed = [report for report in reports if report.status is not Status.OK]
    return failed if len(failed) == len(reports) else [report for report in failed if not report.optional]


def combined_status(reports: Sequence[SensorReport]) -> tuple[Status, str]:
    """With its cause."""
    if not (failed := failed_sensors(reports)):
        return Status.OK, ""
    if len(reports) == 1:
        return failed[0].status, failed[0].cause
    statuses, cause = {report.status for report in failed}, "; ".join(f"{one.name}: {one.cause}" for one in failed)
    if len(failed) == len(reports) and statuses <= {Status.WAITING, Status.STALE}:
        return max(statuses), cause
    return Status.HORIZON_CAPPED if statuses == {Status.HORIZON_CAPPED} else Status.BLIND, cause
