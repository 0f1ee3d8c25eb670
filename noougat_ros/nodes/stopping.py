"""Ending the process cleanly, whatever it is doing. This module must stay quick to import."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SIGNALS = {signal.SIGINT, signal.SIGTERM}
_GRACE = 3.0  # seconds allowed for cleaning up


class Stopper:
    """On Ctrl-C or SIGTERM, runs `cleanup` and exits with status 0. An uncaught error in any thread exits with 1.

    A thread waits for the signals, since a Python handler would not run until a long import or compilation ended.
    Make it before any other thread starts.
    """

    def __init__(self) -> None:
        self.cleanup: Callable[[], object] = lambda: None
        self._stopping = threading.Lock()
        signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
        sys.excepthook = lambda _kind, error, _trace: self._crash(error)
        threading.excepthook = lambda failure: self._crash(failure.exc_value)
        self._stop_after(lambda: signal.sigwait(_SIGNALS))

    @classmethod
    def of_program(cls) -> "Stopper":
        """For a node's own process, before it imports NumPy."""
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads cost memory, start-up time and CPU
        return cls()

    @classmethod
    def of_child(cls) -> "Stopper":
        """For a process from `start_child`: it also stops when its parent closes its input, or is killed."""
        stopper = cls()
        stopper._stop_after(lambda: os.read(sys.stdin.fileno(), 1))
        return stopper

    def _stop_after(self, wait: Callable[[], object]) -> None:
        def run() -> None:
            wait()
            self.stop()

        threading.Thread(target=run, daemon=True).start()

    @property
    def stopping(self) -> bool:
        return self._stopping.locked()

    @contextmanager
    def finishing(self) -> Iterator[None]:
        """For a block that watches `stopping` and ends by itself. The cleanup waits for it."""
        finished, cleanup = threading.Event(), self.cleanup
        self.cleanup = lambda: finished.wait() and cleanup()
        try:
            yield
        finally:
            finished.set()

    def stop(self, status: int = 0) -> None:
        """Never returns."""
        self._stopping.acquire()
        cleaning = threading.Thread(target=self.cleanup, daemon=True)
        cleaning.start()
        cleaning.join(_GRACE)
        os._exit(status)

    def _crash(self, error: BaseException | None) -> None:
        if error and not self.stopping:  # cleaning up takes things from under the other threads
            sys.__excepthook__(type(error), error, error.__traceback__)
        self.stop(1)
