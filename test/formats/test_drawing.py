import cv2
import numpy as np
import pytest

from noougat_ros.formats.drawing import Painter, colour_of, draw
from noougat_ros.formats.lettering import draw_text
from noougat_ros.tracking.tracks import Tracks

BLACK = np.zeros((300, 400, 3), np.uint8)


def one(stamp, box, stddev=1.0, label="person", existence=1.0):
    columns = [7], [box], [0.9], [label], [[0.0] * 4], [[stddev] * 4], [0], [False], [existence], [np.inf]
    return Tracks(stamp, *map(np.array, columns))


def test_draws_a_box_its_trail_and_its_uncertain_forecast_on_a_copy():
    painter = Painter()
    painter.draw(BLACK, one(0.0, [10, 100, 50, 200]))
    drawn = painter.draw(BLACK, one(0.5, [110, 100, 150, 200]), [one(1.0, [250, 100, 330, 200], stddev=10)])
    assert tuple(drawn[180, 110]) == tuple(drawn[180, 250]) == colour_of(7)
    assert drawn[150, 70].any()
    assert [drawn[180, x].any() for x in (235, 243, 257, 265)] == [False, True, True, False]
    assert not BLACK.any()


def test_a_doubtful_object_is_drawn_thin_with_its_existence():
    def drawn(existence, **options):
        return Painter(**options).draw(BLACK, one(0.0, [110, 100, 150, 200], existence=existence))

    sure, doubtful = drawn(0.5), drawn(0.2)
    assert 0 < doubtful[180].any(axis=1).sum() < sure[180].any(axis=1).sum()
    assert doubtful[:95].any(axis=2).sum() > sure[:95].any(axis=2).sum()
    assert (drawn(0.2, min_existence=0.1) == sure).all()


def test_old_trails_fade_and_a_rewind_clears_them():
    for stamp in (20.0, 5.0):
        painter = Painter()
        painter.draw(BLACK, one(10.0, [10, 100, 50, 200]))
        assert not painter.draw(BLACK, one(stamp, [110, 100, 150, 200]))[150, 70].any()


def test_far_boxes_and_odd_labels_are_harmless():
    tracks = one(0.0, [-1e30, 20, 1e30, 1e12], stddev=1e20, label="行人\0\n" * 500)
    assert Painter().draw(BLACK, tracks, [tracks], "caption").any()


def many(stamp, boxes, stddev=1.0):
    count = len(boxes)
    columns = np.arange(1, count + 1), np.array(boxes, float), np.ones(count), np.zeros(count, int)
    rest = np.zeros((count, 4)), np.full((count, 4), stddev), np.arange(count), np.zeros(count, bool), np.ones(count)
    return Tracks(stamp, *columns, *rest, np.full(count, np.inf))


@pytest.mark.parametrize("height", [240, 720, 2160])
def test_an_id_can_be_read_at_any_resolution(height):
    top = height // 2
    drawn = draw(np.zeros((height, height * 16 // 9, 3), np.uint8), one(0.0, [top, top, top + 9, top + 9], label=0))
    label_height = drawn[: top - 9 * height // 2160 - 1].any(axis=(1, 2)).sum()
    assert label_height >= max(11, height / 50)


def test_neighbours_labels_do_not_hide_each_other():
    drawn = draw(BLACK, many(0.0, [[100 + 3 * i, 100, 140 + 3 * i, 200] for i in range(5)]))
    for key in range(1, 6):
        alone = BLACK.copy()
        width, height = draw_text(alone, str(key), (0, 0), colour_of(key))
        x, y = cv2.minMaxLoc(cv2.matchTemplate(drawn, alone[:height, :width], cv2.TM_SQDIFF))[2]
        assert (drawn[y : y + height, x : x + width] == alone[:height, :width]).all()


def test_forecasts_do_not_smear_a_crowd():
    boxes = np.array([[x, y, x + 30, y + 60] for x in range(20, 360, 35) for y in (60, 150)])
    now, later = many(0.0, boxes), many(0.5, boxes + np.array([20, 0, 20, 0]), stddev=15)
    changed = (draw(BLACK, now, later) != draw(BLACK, now)).any(axis=2)
    assert 0 < changed.sum() < 0.1 * len(boxes) * 30 * 60


def test_a_video_frame_has_its_stamp_and_a_legend_and_a_single_drawing_has_neither():
    nothing = many(0.0, np.zeros((0, 4)))
    first, second = (Painter().draw(BLACK, many(stamp, np.zeros((0, 4)))) for stamp in (1.0, 2.0))
    assert (first[:20] != second[:20]).any()
    assert first[-10:].any()
    assert not draw(BLACK, nothing, nothing).any()


def test_grey_images_are_taken_and_wrong_input_is_named():
    tracks = many(0.0, [[10, 50, 40, 90], [60, 50, 90, 90]])
    assert (draw(BLACK[..., 0], tracks) == draw(BLACK, tracks)).all()
    with pytest.raises(ValueError, match="uint8"):
        draw(BLACK / 255, tracks)
    with pytest.raises(ValueError, match="same rows"):
        draw(BLACK, tracks[1:], tracks)
