"""Child processes. Work on images holds Python's lock for milliseconds, so a thread would delay tracking."""

import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

from rclpy.node import Node

from noougat_ros.nodes.internals import overrides

_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 30.0  # seconds before a restart, while it keeps failing


def start_child(module: str, *arguments: str, shared: Sequence[int] = ()) -> "subprocess.Popen[bytes]":
    """Run a module of this very install, with the file descriptors in `shared`. It stops when its input closes.

    It inherits blocked signals, so none reaches it before its `Stopper`.
    """
    command = [sys.executable, "-m", f"noougat_ros.nodes.{module}", *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, cwd=Path(__file__).parents[2], pass_fds=shared)


def child_arguments(parent: Node, role: str, topics: Iterable[str], **values: object) -> list[str]:
    """For a node that is named after its parent, and has its namespace, topics and QoS overrides, and these values."""
    remaps = {name: parent.resolve_topic_name(name) for name in topics}
    remaps |= {"__ns": parent.get_namespace(), "__node": f"{parent.get_name()}_{role}"}
    parameters = {name: item.value for name, item in overrides(parent).items() if name.startswith("qos_overrides.")}
    flags = [("-r", f"{name}:={value}") for name, value in remaps.items()]
    flags += [("-p", f"{name}:={value}") for name, value in (parameters | values).items()]
    return ["--ros-args", *(word for flag in flags for word in flag)]


class Supervisor:
    """Keeps a child running until `stop`. Its first argument is the descriptor of a `Connection`.

    On a thread, `talk` has the other end until it hangs up or gives up. `failed` is then told how the child ended.
    """

    def __init__(
        self,
        module: str,
        arguments: list[str],
        failed: Callable[[str], object],
        talk: Callable[[Connection], object] = Connection.recv,
    ) -> None:
        self._command, self._talk, self._failed = (module, arguments), talk, failed
        self._process: subprocess.Popen[bytes] | None = None
        self._stopped = threading.Event()
        threading.Thread(target=self._supervise, name=module, daemon=True).start()

    def stop(self) -> None:
        """The child ends within a moment."""
        self._stopped.set()
        if self._process:
            self._process.terminate()

    def _supervise(self) -> None:
        pause = _FIRST_PAUSE
        while not self._stopped.is_set():
            started = time.monotonic()
            try:
                fate = self._run_once()
            except OSError as error:
                fate = f"could not start ({error})"
            if not self._stopped.wait(_FIRST_PAUSE):  # Ctrl-C reaches the child too, and maybe first
                pause = _FIRST_PAUSE if time.monotonic() - started > _LONGEST_PAUSE else pause
                self._failed(fate)
                self._stopped.wait(pause - _FIRST_PAUSE)
                pause = min(2 * pause, _LONGEST_PAUSE)

    def _run_once(self) -> str:
        (ours, theirs), (module, arguments) = Pipe(), self._command
        with ours, theirs, start_child(module, str(theirs.fileno()), *arguments, shared=[theirs.fileno()]) as process:
            theirs.close()
            self._process = process
            with suppress(OSError, EOFError):
                if not self._stopped.is_set():
                    self._talk(ours)
            try:
                status = process.wait(1)
            except subprocess.TimeoutExpired:
                process.kill()
                return "stopped answering"
        return f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
