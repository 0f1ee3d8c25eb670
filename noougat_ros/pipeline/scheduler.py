"""When the planner's outputs are due, and with what status. Times are nanoseconds."""

import time
from collections.abc import Callable

from noougat_ros.core import SECOND
from noougat_ros.formats.messages.tracks import Status
from noougat_ros.pipeline.settings import PlannerSettings
from noougat_ros.tracking.settings import MAX_HORIZON, MAX_LATENCY

HEARTBEAT = SECOND // 10
"""Between outputs while the detector is silent."""

_MAX_HORIZON = round(MAX_HORIZON * SECOND)
_CLOCK_SLACK = 3 * SECOND // 20  # a simulator's clock may tick at only 10 Hz, and so trail its own stamps
_OVERDUE_INTERVALS = 2.5


class Scheduler:
    """`overdue` is whether the detector's next message should have come by now."""

    def __init__(self, settings: PlannerSettings, clock: Callable[[], int]) -> None:
        self._settings, self._clock = settings, clock
        self.reset()

    def reset(self) -> None:
        self._stamp, self._waiting, self.overdue, self._interval = 0, True, False, float(HEARTBEAT)
        self._fresh_image = self._predicted = 0  # when an image came that no output has used, and when the last went
        self._heard = self._ticked = self._next_forecast = self.time()  # the last frame, and the last look at the clock
        self._next_beat = self._heard + self.timeout

    def configure(self, settings: PlannerSettings) -> None:
        self._settings, self._next_forecast = settings, min(self._next_forecast, self._ticked)

    def time(self) -> int:
        """The clock's, or until there is one that of a steady clock."""
        return self._clock() or time.monotonic_ns()

    @property
    def due(self) -> int:
        """When `tick` next has something to publish."""
        other = self._next_forecast if self._settings.forecast_rate else self._fresh_image
        return min(self._next_beat, other) if other else self._next_beat

    @property
    def timeout(self) -> int:
        return round(self._settings.stale_timeout * SECOND)

    def status(self, now: int) -> Status:
        if self._waiting:
            return Status.WAITING
        if (now or time.monotonic_ns()) - self._heard >= self.timeout:
            return Status.STALE
        age = now - self._stamp
        furthest = round((self._settings.lead + max(self._settings.forecast_horizons)) * SECOND)
        in_reach = now and -_CLOCK_SLACK <= age <= MAX_LATENCY * SECOND and age + furthest <= _MAX_HORIZON
        return Status.OK if in_reach else Status.HORIZON_CAPPED

    def explain_cap(self, now: int, messages: str) -> str:
        """Why the status is HORIZON_CAPPED. `messages` is what the frames are called."""
        if not now:
            return "use_sim_time is set but /clock has not come, so boxes are not predicted. Play bags with --clock"
        age, planner = (now - self._stamp) / SECOND, self._settings
        seen = f"{age:.2f} s old" if age > 0 else f"{-age:.2f} s ahead of the clock"
        seen = f"{messages.capitalize()} are {seen}"
        if 0 <= age <= MAX_LATENCY:
            return (
                f"{seen}, and forecasts reach {MAX_HORIZON:g} s past capture: too short for "
                f"a lead of {planner.lead:g} s and forecast_horizons of {max(planner.forecast_horizons):g} s"
            )
        return (
            f"{seen}, and must be 0 to {MAX_LATENCY:g} s old. "
            "For a bag or a simulator set use_sim_time and publish /clock; otherwise check the clocks and stamp_offset"
        )

    def target(self, now: int, ahead: float = 0.0) -> int:
        """The time to predict for, `ahead` seconds past now plus the lead, as far as forecasts reach."""
        wanted = now + round(self._settings.lead * SECOND) + round(ahead * SECOND)
        return min(max(wanted, self._stamp), self._stamp + _MAX_HORIZON)

    def frame(self, stamp: int, received: int, now: int) -> bool:
        """Note that a frame has been tracked. Returns whether it brings a forecast."""
        if 0 < stamp - self._stamp <= SECOND:
            self._interval += (stamp - self._stamp - self._interval) / 4
        self._stamp, self._waiting, self.overdue, self._heard = stamp, False, False, now or time.monotonic_ns()
        self._next_beat = self._heard + round(min(max(HEARTBEAT, _OVERDUE_INTERVALS * self._interval), self.timeout))
        if received < self._ticked - SECOND:  # the clock jumped back
            self._next_forecast = self._heard
        self._ticked, self._fresh_image, self._predicted = self._heard, 0, now
        return not self._settings.forecast_rate

    def image(self) -> None:
        self._fresh_image = self._clock()

    def tick(self, now: int, deserves_output: Callable[[int], bool]) -> tuple[bool, bool]:
        """Whether a forecast and a heartbeat are due. The function judges a new image, by the time since a forecast."""
        moment = now or time.monotonic_ns()
        if moment < self._ticked - _CLOCK_SLACK:  # the clock jumped back: carry on from there
            self._heard += moment - self._ticked
            self._next_beat = self._next_forecast = moment
        if beat := moment >= self._next_beat:
            self.overdue, stale_at = True, self._heard + self.timeout
            self._next_beat = min(moment + HEARTBEAT, stale_at) if moment < stale_at else moment + HEARTBEAT
        fresh, self._fresh_image, self._ticked = self._fresh_image, 0, moment
        if not self._settings.forecast_rate:
            forecast = beat or bool(fresh and self.status(now) is Status.OK and deserves_output(now - self._predicted))
        elif forecast := moment >= self._next_forecast:
            period = round(SECOND / self._settings.forecast_rate)
            self._next_forecast = moment + period - (moment - self._next_forecast) % period
        self._predicted = now if forecast else self._predicted
        return forecast, beat
