"""Counts of what went wrong, and warnings that do not repeat with every frame."""

from collections import Counter

from noougat_ros.core import Warn


class Health:
    """`counts` holds how often each cause has arisen."""

    def __init__(self, warn: Warn) -> None:
        self.counts: Counter[str] = Counter()
        self._recent: dict[str, str] = {}
        self.warn = warn

    def note(self, cause: str, text: str, times: int = 1) -> None:
        """Count a cause. Its first, tenth, hundredth... occurrence is also a warning."""
        before = self.counts[cause]
        self.counts[cause] = after = before + times
        self._recent[cause] = text
        if not before or len(str(after)) > len(str(before)):
            self.warn(f"{text} ({cause.replace('_', ' ')}: {after} so far)")

    def take_recent(self) -> list[str]:
        """The latest text of each cause that has arisen since the last call."""
        recent, self._recent = self._recent, {}
        return list(recent.values())
