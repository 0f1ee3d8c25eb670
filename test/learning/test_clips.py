import numpy as np
import pytest

from noougat_ros.formats.boxes import Boxes
from noougat_ros.learning.clips import draw_clip
from noougat_ros.learning.generated import generate
from noougat_ros.learning.rollouts import Recorder
from noougat_ros.learning.scenes import Scene
from noougat_ros.learning.viewpoints import drive, flight, stroll


@pytest.mark.parametrize("seed", range(4))
def test_true_links_give_each_end_one_partner_at_most(seed):
    rng = np.random.default_rng(seed)
    recorder = Recorder(rng, None)
    for _ in range(6):
        clip = draw_clip(rng, generate(rng, 0.3), 40, 0.1)
        recorder.run_online(clip)
        recorder.run_windows(clip, 16)
    assert sum((example.links == 1).sum() for example in recorder.examples) > 100
    for graph, _, links, _, _ in recorder.examples:
        assert np.isfinite(graph.edges).all()
        assert np.bincount(graph.ends[links == 1].ravel()).max(initial=0) <= 1


@pytest.mark.parametrize("film", [stroll, flight])
def test_generated_traffic_has_sound_boxes_that_the_camera_motion_helps_to_follow(film):
    rng, gains = np.random.default_rng(0), []
    for scene in (film(rng) for _ in range(25)):
        truth = scene.truth
        assert (truth.boxes[:, 2:] > truth.boxes[:, :2]).all()
        order = np.lexsort((truth.frames, truth.ids))
        frames, centres = truth.frames[order], truth.boxes[order].reshape(-1, 2, 2).mean(1)
        carried = np.einsum("nij,nj->ni", scene.camera_motion[frames[1:]], np.c_[centres, np.ones(len(order))][:-1])
        steps = (np.diff(frames) == 1) & (np.diff(truth.ids[order]) == 0)
        gains += list((np.abs(centres[1:] - centres[:-1]) - np.abs(centres[1:] - carried))[steps].sum(1))
    assert len(gains) > 10_000
    assert np.mean(gains) > 0


def test_a_generated_drive_zooms_into_its_background():
    rng = np.random.default_rng(0)
    zooms = np.concatenate([drive(rng).camera_motion[:, 0, 0] for _ in range(10)])
    assert 1.002 < zooms.mean() < 1.05


def test_a_clips_camera_motion_carries_still_objects_from_frame_to_frame(monkeypatch):
    """Through mirroring, reversal, skipped frames and generated pans, on top of the scene's own."""
    monkeypatch.setattr("noougat_ros.learning.clips.SHAKY", 0)
    left = 200.0 + 2 * np.arange(200)
    truth = Boxes.of(
        np.c_[left, 0 * left + 100, left + 40, 0 * left + 180], frames=np.arange(200), ids=np.zeros(200, int)
    )
    scene = Scene(30.0, 200, (1280, 720), truth, camera_motion=np.tile([[1.0, 0, 2], [0, 1, 0]], (200, 1, 1)))
    rng = np.random.default_rng(0)
    clips = [clip for clip in (draw_clip(rng, scene, 20, 1.0) for _ in range(150)) if clip.camera_motion is not None]
    assert len(clips) > 20
    for clip in clips:
        centres = clip.futures[:, 0, 0].reshape(-1, 2, 2).mean(1)
        carried = np.einsum("fij,fj->fi", clip.camera_motion[1:], np.c_[centres[:-1], np.ones(len(centres) - 1)])
        np.testing.assert_allclose(carried, centres[1:], atol=1.0)
