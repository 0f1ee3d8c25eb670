import operator
import os
import socket
from functools import partial
from pathlib import Path

import pytest
from clusters import loopback_cluster

from noougat_ros.core import parallel
from noougat_ros.core.parallel import run_all


@pytest.mark.parametrize("jobs", [1, 2, 0])
def test_a_bad_input_is_reported_and_the_rest_finish_in_order(tmp_path, jobs):
    paths = [tmp_path / name for name in "abcd"]
    for path in paths[:1] + paths[2:]:
        path.write_text(path.name)
    outcomes = run_all(Path.read_text, paths, jobs=jobs)
    assert [outcome.item for outcome in outcomes] == paths
    assert [outcome.value for outcome in outcomes] == ["a", None, "c", "d"]
    assert [bool(outcome.error) for outcome in outcomes] == [False, True, False, False]
    assert "No such file" in outcomes[1].error


def test_a_crash_costs_only_the_input_that_caused_it():
    calls = [os.getpid, partial(os._exit, 9), os.getpid, os.getpid]
    outcomes = run_all(operator.methodcaller("__call__"), calls, jobs=2)
    assert "died" in outcomes[1].error
    assert all(outcome.value not in (None, os.getpid()) for outcome in outcomes[:1] + outcomes[2:])


def test_a_negative_number_of_jobs_is_refused():
    with pytest.raises(ValueError, match="jobs must be"):
        run_all(abs, [1], jobs=-1)


def test_a_cluster_runs_the_inputs_in_its_own_processes():
    calls = [os.getpid, partial(int, "x"), os.getpid]
    with loopback_cluster(1) as cluster:
        outcomes = run_all(operator.methodcaller("__call__"), calls, cluster=cluster)
    assert "invalid literal" in outcomes[1].error
    assert all(outcome.value not in (None, os.getpid()) for outcome in outcomes[::2])


def test_an_address_without_a_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(parallel, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        with pytest.raises(ConnectionError, match=f"No Dask scheduler answers at {address}"):
            run_all(abs, [1], cluster=address)
