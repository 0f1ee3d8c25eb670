"""Counts of what went wrong, warnings that do not repeat with every frame, and the faults that blind the tracker."""

from collections import Counter
from collections.abc import Callable

from noougat_ros.core import Warn


class Health:
    """`counts` holds how often each cause has arisen. `clock` gives nanoseconds, and times the faults."""

    def __init__(self, warn: Warn, clock: Callable[[], int] = lambda: 0) -> None:
        self.counts: Counter[str] = Counter()
        self._recent: dict[str, str] = {}
        self._faults: dict[str, tuple[int, str]] = {}
        self.warn, self._clock = warn, clock

    def note(self, cause: str, text: str, times: int = 1) -> None:
        """Count a cause. Its first, tenth, hundredth... occurrence is also a warning."""
        before = self.counts[cause]
        self.counts[cause] = after = before + times
        self._recent[cause] = text
        if not before or len(str(after)) > len(str(before)):
            self.warn(f"{text} ({cause.replace('_', ' ')}: {after} so far)")

    def fault(self, cause: str, text: str, times: int = 1) -> None:
        """Note a cause for which an object may be missing or misplaced."""
        self.note(cause, text, times)
        self._faults[cause] = self._clock(), text

    def mended(self, cause: str) -> None:
        self._faults.pop(cause, None)

    def forget_faults(self) -> None:
        self._faults.clear()

    def faults(self, within: int) -> str:
        """Those that have arisen `within` this many nanoseconds, in words. It is empty if there are none."""
        if not self._faults:
            return ""
        now = self._clock()
        self._faults = {cause: fault for cause, fault in self._faults.items() if abs(now - fault[0]) < within}
        return "; ".join(text for _, text in self._faults.values())

    def take_recent(self) -> list[str]:
        """The latest text of each cause that has arisen since the last call."""
        recent, self._recent = self._recent, {}
        return list(recent.values())
