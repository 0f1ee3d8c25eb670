"""One task over many inputs: in this process, in several, or on a Dask cluster. A bad input stops no other."""

import contextlib
import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from multiprocessing.connection import wait
from typing import Any, Generic, TypeVar

from noougat_ros.core.interrupts import interruptible

Item = TypeVar("Item")
Value = TypeVar("Value")

_CONNECT_SECONDS = 10
_CLEANUP_SECONDS = 5
_DIED = "the process working on it died; it may have run out of memory"
_Results = Generator[tuple[int, Any, str | None], None, None]  # position of the item, value, error


@dataclass(frozen=True)
class Outcome(Generic[Item, Value]):
    """What came of one input: a value, or else an error message."""

    item: Item
    value: Value | None
    error: str | None


def run_all(
    task: Callable[[Item], Value],
    items: Sequence[Item],
    *,
    jobs: int = 1,
    cluster: str | None = None,
    quiet: bool = False,
) -> list[Outcome[Item, Value]]:
    """Call `task` on each item and return the outcomes in the items' order, with a progress bar on a terminal.

    `jobs` is a number of processes, 0 for one a core. `cluster` is the address of a Dask scheduler whose workers have
    this package and see the same files. Unless one process does it all, tasks, items and values must pickle.
    """
    from tqdm import tqdm

    if jobs < 0:
        raise ValueError(f"jobs must be a number of processes, or 0 for one a core; got {jobs}")
    jobs = min(jobs or os.cpu_count() or 1, len(items))
    if cluster:
        results = _on_cluster(task, items, cluster)
    elif jobs > 1:
        results = _in_processes(task, items, jobs)
    else:
        results = ((index, *_attempt(task, item)) for index, item in enumerate(items))
    outcomes = {}
    with contextlib.closing(results):
        hidden = None if len(items) > 1 and not quiet else True  # None: shown on a terminal only
        for index, value, error in tqdm(results, total=len(items), unit="input", delay=1, leave=False, disable=hidden):
            outcomes[index] = Outcome(items[index], value, error)
    return [outcomes[index] for index in range(len(items))]


def _attempt(task: Callable[[Any], Any], item: Any) -> tuple[Any, str | None]:
    try:
        with interruptible():
            return task(item), None
    except (ValueError, OSError, ImportError) as error:  # written for the user
        return None, str(error)
    except Exception as error:
        return None, f"{type(error).__name__}: {error}"


def _in_processes(task: Callable[[Any], Any], items: Sequence[Any], jobs: int) -> _Results:
    """Each worker has a pipe of its own: in a shared pool, one crash fails every input."""
    context = multiprocessing.get_context("spawn")
    waiting = deque(enumerate(items))
    workers: dict[Any, Any] = {}
    busy: dict[Any, int] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < jobs:
                pipe: Any = next((pipe for pipe in workers if pipe not in busy), None)
                if pipe is None:
                    pipe, theirs = context.Pipe()
                    process = context.Process(target=_work, args=(theirs, task), daemon=True)
                    process.start()
                    workers[pipe] = process
                    theirs.close()
                busy[pipe], item = waiting.popleft()
                with contextlib.suppress(ConnectionError):  # a dead worker shows when its answer is read
                    pipe.send(item)
            answered: list[Any] = wait(list(busy))
            for pipe in answered:
                try:
                    value, error = pipe.recv()
                except (EOFError, ConnectionError):
                    workers.pop(pipe).join()
                    value, error = None, _DIED
                yield busy.pop(pipe), value, error
    finally:
        for pipe, process in workers.items():
            pipe.close()
            if pipe in busy:
                process.terminate()
        for process in workers.values():
            process.join(_CLEANUP_SECONDS)
            process.kill()


def _work(pipe: Any, task: Callable[[Any], Any]) -> None:
    """Ctrl-C is the parent's to handle. It then terminates us, which unwinds the task so that it can clean up."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(EOFError, ConnectionError, KeyboardInterrupt):
        while True:
            pipe.send(_attempt(task, pipe.recv()))


def _on_cluster(task: Callable[[Any], Any], items: Sequence[Any], address: str) -> _Results:
    from distributed import Client, KilledWorker, as_completed

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        futures = {client.submit(_attempt, task, item, pure=False): index for index, item in enumerate(items)}
        for future in as_completed(list(futures), loop=client.loop):
            try:
                value, problem = future.result()
            except KilledWorker:
                value, problem = None, _DIED
            except Exception as error:
                value, problem = None, f"the cluster could not run it: {error!r}"
            yield futures.pop(future), value, problem
