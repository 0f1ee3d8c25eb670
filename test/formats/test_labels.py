"""Mask and keypoint files, as programs and people save them."""

import io

import numpy as np
import pytest
from PIL import Image

from noougat_ros.formats.errors import InputError
from noougat_ros.formats.keypoints import KeypointWriter, read_keypoints
from noougat_ros.formats.masks import read_mask

SHAPE = np.arange(48).reshape(6, 8) % 5 == 0
ROWS = "frame,joint,x,y\n3,nose,10.5,20\n3,8,30,40.25\n7,nose,11,21\n"


def painted(inside, outside):
    return Image.fromarray(np.array([outside, inside], np.uint8)[SHAPE.astype(int)])


def with_palette(ids, palette):
    picture = Image.fromarray(ids.astype(np.uint8))
    picture.putpalette(palette)
    return picture


@pytest.mark.parametrize(
    ("picture", "value"),
    [
        (painted(255, 0), 255),
        (painted(1, 0), 1),
        (Image.fromarray(SHAPE), 255),
        (Image.fromarray(SHAPE.astype(np.uint16) * 1000), 1000),
        (painted((255, 255, 255), (0, 0, 0)), 255),
        (painted((128, 0, 1, 255), (0, 0, 0, 255)), 0x800001),
        (painted((0, 0, 0, 255), (9, 9, 9, 0)), 255),
        (with_palette(SHAPE * 2, [0, 0, 0, 128, 0, 0, 0, 128, 0]), 2),
        (with_palette(~SHAPE, [255, 255, 255, 0, 0, 0]), 255),
        (with_palette(np.where(SHAPE, 1, np.eye(6, 8) * 255), [0, 0, 0, *[200] * 765]), 1),
    ],
)
def test_every_kind_of_png_gives_the_same_object_and_is_written_back_alike(picture, value, tmp_path):
    picture.save(tmp_path / "in.png")
    ids, style = read_mask(tmp_path / "in.png")
    assert (ids == SHAPE * value).all()
    style.write(tmp_path / "out.png", ids)
    again, same = read_mask(tmp_path / "out.png")
    assert (again == ids).all()
    assert same == style


def test_a_jpeg_or_a_cut_png_is_refused(tmp_path):
    painted(255, 0).save(tmp_path / "jpeg.png", "JPEG")
    painted(255, 0).save(tmp_path / "cut.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "cut.png").read_bytes()[:50])
    for name in ("jpeg.png", "cut.png"):
        with pytest.raises(InputError, match=f"{name} is not a whole PNG"):
            read_mask(tmp_path / name)


def read(tmp_path, text):
    (tmp_path / "first.csv").write_bytes(text.encode())
    poses = read_keypoints(tmp_path / "first.csv")
    return [(f, i, j, *xy) for f, objects in poses.items() for i, pose in objects.items() for j, xy in pose.items()]


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        "\ufeff" + ROWS.replace("\n", "\r\n\r\n"),
        ROWS.partition("\n")[2],
        ROWS.replace(",", ";").replace(".", ","),
        ROWS.replace(",", "\t").replace("\t8", "\t8.0"),
        "Y (px), X (px), Note, Frame, Joint\n21,11,,7,nose\n20,10.5,sure,3,nose\n40.25,30,,3,8\n",
        "joint,frame,x,y\nnose,3,10.5,20\n8,3,30,40.25\nnose,7,11,21\n",
        ROWS + "7,8,,\n7,tail,nan,nan\n",
    ],
)
def test_keypoints_read_the_same_however_they_were_saved(tmp_path, text):
    assert read(tmp_path, text) == [(3, 1, "nose", 10.5, 20), (3, 1, "8", 30, 40.25), (7, 1, "nose", 11, 21)]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "has no rows"),
        ("frame,joint,x,y\n", "expected a row of numbers"),
        ("frame,joint,x,y\n3,nose,5\n", "line 2: expected frame"),
        (ROWS + "7,nose,1,2\n", "line 5: joint nose is in this frame twice"),
        (ROWS + "7.5,ear,1,2\n", "line 5: the frame must be a whole number"),
        (ROWS + "7,ear,1,\n", "line 5: "),
        (ROWS + "7,=1+1,1,2\n", "line 5: a joint must be"),
        ("3,1,10,20,1\n", "5 columns and no header"),
        ("frame,joint,y,z\n3,1,10,20\n", "the header frame, joint, y, z"),
    ],
)
def test_doubtful_keypoints_are_refused_with_their_line(tmp_path, text, said):
    with pytest.raises(InputError, match=said):
        read(tmp_path, text)


def test_written_keypoints_read_back_without_the_missing_ones(tmp_path):
    rng, file = np.random.default_rng(0), io.StringIO()
    writer, expected = KeypointWriter(file, with_ids=True), []
    for frame, identity in np.ndindex(20, 2):
        points = np.where(rng.random((3, 1)) < 0.3, np.nan, rng.uniform(0, 4000, (3, 2)).round(2))
        writer.write(frame, identity + 1, ["0", "left eye", "öra"], points, rng.random(3))
        named = zip(["0", "left eye", "öra"], points, strict=True)
        expected += [(frame, identity + 1, joint, *point) for joint, point in named if np.isfinite(point[0])]
    assert read(tmp_path, file.getvalue()) == expected
