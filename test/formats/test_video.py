import av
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


def test_an_mp4_is_what_browsers_play_and_keeps_its_colours(tmp_path):
    image = np.full((720, 1280, 3), (30, 200, 90), np.uint8)
    with VideoWriter(tmp_path / "a:b.mp4", 29.97) as video:
        for _ in range(3):
            video.write(image)
    data = (tmp_path / "a:b.mp4").read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")
    with av.open(tmp_path / "a:b.mp4") as container:
        stream, frame = container.streams.video[0], next(container.decode())
        assert (stream.name, stream.pix_fmt, float(stream.average_rate)) == ("h264", "yuv420p", 29.97)
        assert frame.colorspace == 6  # SMPTE 170M, stated so that players do not guess
        np.testing.assert_allclose(frame.to_ndarray(format="bgr24")[9, 9], image[9, 9], atol=4)
