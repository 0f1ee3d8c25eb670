"""`noougat train-world`, and that what is fitted is what the tracker computes."""

import numpy as np
import pytest
import streets
import torch
from commands import noougat
from solids import Street, Thing, nearest, times

from noougat_ros.learning.world.fitting import covariances_of
from noougat_ros.learning.world.samples import HORIZONS


def test_it_trains_weights_that_track(tmp_path):
    (tmp_path / "paths").mkdir()
    rows = [f"{t},{k},pedestrian,{k + t},{2 * k}" for t in np.arange(0, 8, 0.4) for k in range(4)]
    (tmp_path / "paths/square.csv").write_text("\n".join(["stamp,id,class,x,y", *rows]))
    streets.write_scene(tmp_path / "scene")
    command = (
        "train-world",
        tmp_path / "scene",
        tmp_path / "paths",
        "-o",
        tmp_path / "new",
        "--drives",
        2,
        "--steps",
        100,
    )
    result = noougat(*command)
    assert result.status == 0, result.said
    street, shipped = Street(weights=tmp_path / "new"), Street()
    for t in times(1):
        own, other = (one.scan(t, [Thing("car", 10 + 5 * t, 2)]) for one in (street, shipped))
    assert nearest(own, Thing("car", 15, 2))[1] < 0.3
    assert own.covariances.tolist() != other.covariances.tolist()
    assert "exists" in noougat(*command).said


def test_the_covariances_that_are_fitted_are_those_of_the_forecasts():
    street = Street()
    for t in times(1):
        street.film(t, [Thing("car", 20 + 5 * t, 2)])
    track = street.tracker.engine.tracks[0]
    cos, sin, planar = np.cos(track["course"]), np.sin(track["course"]), [0, 1, 3, 4]
    turn = np.array([[cos, sin], [-sin, cos]])
    filtered = (
        np.kron(np.eye(2), turn) @ track["estimate"]["covariance"][planar][:, planar] @ np.kron(np.eye(2), turn).T
    )
    fitted = covariances_of(*(torch.tensor(one[None], dtype=torch.float32) for one in (track["corrections"], filtered)))
    forecast = street.tracker.paths(t + np.array(HORIZONS)).covariances[0]
    assert turn.T @ fitted[0].numpy() @ turn == pytest.approx(forecast, rel=1e-3, abs=1e-4)
