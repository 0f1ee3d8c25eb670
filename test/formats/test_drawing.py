import numpy as np

from noougat_ros.formats.drawing import Painter, colour_of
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
