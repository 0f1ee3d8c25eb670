from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import COLOURS, ENCODINGS, encoded, picture

from noougat_ros.formats.images import decode_image
from noougat_ros.formats.messages.cdr import MessageError

BARS = np.s_[100, 40::80]
JPEG = cv2.imencode(".jpg", picture())[1].tobytes()


@pytest.mark.parametrize("options", [{}, {"padding": 7}, {"big_endian": True}])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_gives_the_same_colours(encoding, options):
    image = decode_image(SimpleNamespace(**encoded(encoding, **options)))
    grey = cv2.cvtColor(picture(), cv2.COLOR_BGR2GRAY)[BARS][:, None].repeat(3, 1)
    assert (image.shape, image.dtype) == ((240, 320, 3), np.uint8)
    np.testing.assert_allclose(image[BARS], grey if "mono" in encoding else COLOURS, atol=2)


def test_compressed_colour_grey_and_bayer_pictures_become_bgr():
    mosaic = np.frombuffer(encoded("bayer_rggb8")["data"], np.uint8).reshape(240, 320)
    png = cv2.imencode(".png", mosaic)[1].tobytes()
    for kind, data in {"rgb8; jpeg compressed bgr8": JPEG, "bayer_rggb8; png compressed bayer_rggb8": png}.items():
        np.testing.assert_allclose(decode_image(SimpleNamespace(format=kind, data=data))[BARS], COLOURS, atol=3)
    assert decode_image(SimpleNamespace(format="png", data=png)).shape == (240, 320, 3)


def test_the_word_after_compressed_says_what_the_picture_holds():
    def decoded(kind, pixels):
        return decode_image(SimpleNamespace(format=kind, data=cv2.imencode(".jpg", pixels)[1].tobytes()))

    for kind in ("rgb8; jpeg compressed rgb8", "bgr8; jpeg compressed rgb8"):
        np.testing.assert_allclose(decoded(kind, picture()[..., ::-1])[BARS], COLOURS, atol=3)
    np.testing.assert_allclose(decoded("bayer_rggb8; jpeg compressed bgr8", picture())[BARS], COLOURS, atol=3)
    grey = cv2.cvtColor(picture(), cv2.COLOR_BGR2GRAY)
    image = decoded("bayer_rggb8; jpeg compressed mono8", grey)
    assert not np.ptp(image, axis=2).any()  # a mosaic's reading would colour the edges
    np.testing.assert_allclose(image[BARS][:, 0], grey[BARS], atol=3)
    mosaic = np.frombuffer(encoded("bayer_rggb8")["data"], np.uint8).reshape(240, 320)
    unconverted = SimpleNamespace(format="bayer_rggb8; png compressed ", data=cv2.imencode(".png", mosaic)[1].tobytes())
    np.testing.assert_allclose(decode_image(unconverted)[BARS], COLOURS, atol=3)


@pytest.mark.parametrize("data", [b"", b"not a picture", JPEG[:200], JPEG[: len(JPEG) // 2]], ids=len)
def test_a_corrupt_jpeg_is_refused(data):
    with pytest.raises(MessageError, match="not a whole JPEG"):
        decode_image(SimpleNamespace(format="jpeg", data=data))


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(
    st.sampled_from([*ENCODINGS, "32FC1", "16SC3", "8UC2", "8UC0", "nv12", "jpeg", ""]),
    *[st.integers(0, 8) | st.just(2**32 - 1)] * 2,
    st.integers(0, 64),
    st.integers(0, 600),
)
def test_any_image_is_decoded_or_refused(encoding, width, height, step, size):
    fields = {"encoding": encoding, "width": width, "height": height, "step": step}
    try:
        image = decode_image(SimpleNamespace(**fields, is_bigendian=0, data=bytes(size)))
    except MessageError:
        return
    assert (image.shape[1:], image.dtype) == ((width, 3), np.uint8)


@pytest.mark.parametrize("encoding", [name for name in ENCODINGS if name not in ("nv21", "8UC3")])
def test_it_agrees_with_cv_bridge(encoding):
    bridge = pytest.importorskip("cv_bridge", exc_type=ImportError).CvBridge()
    from sensor_msgs.msg import Image

    message = Image(**encoded(encoding))
    np.testing.assert_allclose(decode_image(message), bridge.imgmsg_to_cv2(message, "bgr8"), atol=1)
