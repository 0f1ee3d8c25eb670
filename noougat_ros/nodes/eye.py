"""The process that does a tracker's image work: `image` in, glimpses out. tracker_node starts it for `use_images`."""

import socket
import sys
import time
from contextlib import suppress
from functools import partial

from noougat_ros.formats.messages.cdr import SECOND, MessageError, Reader
from noougat_ros.formats.recordings import Picture
from noougat_ros.nodes.channel import Channel
from noougat_ros.nodes.children import SILENCE, Child
from noougat_ros.nodes.eye_process import Report
from noougat_ros.nodes.inbox import Doorbell, Letter
from noougat_ros.nodes.reporter import PERIOD
from noougat_ros.nodes.stopping import Stopper
from noougat_ros.pipeline.looking import Looker

_BACKLOG = 3  # the newest of the waiting images that are worked on
_CHORES = 0.25  # seconds between looks at the graph, and at most between reports


class EyeNode(Child):
    """It gets the settings, and then a briefing before each report, so one report at most is on its way."""

    QUEUE = 2 * _BACKLOG

    def __init__(self) -> None:
        super().__init__()
        self._channel = Channel(socket.socket(fileno=int(sys.argv[1])))
        self._notes: list[tuple[str, str, int]] = []
        self._received = 0

    def run(self, stopper: Stopper) -> None:
        with suppress(OSError):  # the parent has hung up
            self._looker = Looker(self._channel.receive(), self._note)
            doorbell, matched = Doorbell(self, self._images), 0.0
            explain_at = time.monotonic() + SILENCE
            while not stopper.stopping:
                doorbell.wait(round(_CHORES * SECOND))
                letters, moment = self._take(), time.monotonic()
                if letters:
                    explain_at = moment + SILENCE
                elif moment >= explain_at:
                    explain_at = moment + PERIOD
                    self._note(*self._images.silence())
                for letter in letters or (None,):
                    self._report(letter)
                if moment - matched >= _CHORES:
                    matched = moment
                    self._images.match()

    def _take(self) -> list[Letter]:
        letters = self._images.take()
        self._received += len(letters)
        if len(letters) > _BACKLOG:
            text = "Images come faster than they can be worked on, so the oldest are dropped"
            self._note("dropped_images", text, len(letters) - _BACKLOG)
        lost, self._images.lost = self._images.lost, 0
        if lost:
            text = (
                "Images were lost on their way here. For large ones use image_transport compressed, or large_images.xml"
            )
            self._note("lost_images", text, lost)
        return letters[-_BACKLOG:]

    def _report(self, letter: Letter | None) -> None:
        briefing, clock_offset = self._channel.receive()
        glimpse = self._looker.look(self._picture(letter, clock_offset), briefing) if letter else None
        self._channel.send(Report(glimpse, self._received, self._notes))
        self._received, self._notes = 0, []

    def _picture(self, letter: Letter, clock_offset: int) -> Picture:
        received = (letter.received or time.time_ns()) + clock_offset
        try:
            stamp = Reader(letter.data).time()
        except MessageError:  # decoding it will say so
            stamp = received
        return Picture(stamp or received, partial(self._images.decode, letter.data), received, stamped=stamp != 0)

    def _note(self, cause: str, text: str, times: int = 1) -> None:
        self._notes.append((cause, text, times))


if __name__ == "__main__":
    EyeNode.main()
