import numpy as np
import pytest

from noougat_ros.formats.errors import OutputError
from noougat_ros.formats.footage import VideoFile
from noougat_ros.formats.video import CODECS, VideoWriter


@pytest.mark.parametrize("ending", CODECS)
def test_frames_of_odd_and_changing_size_come_back_in_any_order(tmp_path, ending):
    with VideoWriter(tmp_path / f"a{ending}", 29.97) as video:
        for frame in range(5):
            video.write(np.full((47 + frame, 63, 3), 50 * frame, np.uint8))
    footage = VideoFile(tmp_path / f"a{ending}")
    np.testing.assert_allclose([footage.image(i).mean() for i in (3, 3, 4, 1)], [150, 150, 200, 50], atol=6)
    assert (footage.image_size(), footage.image(5)) == ((64, 48), None)


def test_a_video_without_frames_is_an_error(tmp_path):
    with pytest.raises(OutputError, match="no frame"), VideoWriter(tmp_path / "a.mp4", 30):
        pass
