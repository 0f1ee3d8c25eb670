import numpy as np
import pytest

from noougat_ros.formats.boxes import Boxes
from noougat_ros.learning.clips import draw_clip
from noougat_ros.learning.generated import generate
from noougat_ros.learning.rollouts import Recorder
from noougat_ros.learning.scenes import Scene


@pytest.mark.parametrize("seed", range(4))
def test_true_links_give_each_end_one_partner_at_most(seed):
    rng = np.random.default_rng(seed)
    recorder = Recorder(rng, None)
    for _ in range(6):
        clip = draw_clip(rng, generate(rng), 40, 0.1)
        recorder.run_online(clip)
        recorder.run_windows(clip, 16)
    assert sum((lesson.links == 1).sum() for lesson in recorder.lessons) > 100
    for graph, _, links, _, _ in recorder.lessons:
        assert np.isfinite(graph.edges).all()
        assert np.bincount(graph.ends[:, links == 1].ravel()).max(initial=0) <= 1


def test_a_clips_camera_motion_carries_still_objects_from_frame_to_frame():
    """Through mirroring, reversal, skipped frames and generated pans, on top of the scene's own."""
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
