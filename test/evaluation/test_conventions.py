"""Files that follow different conventions give the right score, or a message that names the cause."""

import numpy as np
import pytest
from commands import noougat
from walkers import boxes_at, write_sequence

from noougat_ros.formats.sequence import read_sequence


def text(first=1, frames=range(20), classes=(1, 1, 1), box=lambda b: [*b[:2], *(b[2:] - b[:2])], tail="-1,-1"):
    return "".join(
        f"{frame + first},{lane + 1},{','.join(map(str, box(corners)))},1,{classes[lane]},{tail}\n"
        for frame in frames
        for lane, corners in enumerate(boxes_at(frame, len(classes)))
    )


@pytest.fixture
def scored(tmp_path, evaluate, capsys):
    """The figures on time of results against ground truth, and what was said."""

    def scored(results, truth, *flags, status=0):
        (tmp_path / "results.txt").write_text(results)
        (tmp_path / "gt.txt").write_text(truth)
        figures = evaluate(tmp_path / "results.txt", "--truth", tmp_path / "gt.txt", *flags, status=status)
        return figures and figures["overall"]["on_time"], "".join(capsys.readouterr())

    return scored


@pytest.mark.parametrize(
    ("results", "truth", "wrong"),
    [
        (text(0, range(2, 20)), text(0), (0, 6)),
        (text(1, range(2, 20)), text(0), (0, 6)),
        (text(0), text(1), (0, 0)),
        (text(0), text(0, range(2, 20)), (6, 0)),
        (text(0), text(1, range(2, 20)), (6, 0)),
    ],
    ids=range(5),
)
def test_files_are_numbered_together(scored, results, truth, wrong):
    figures, _ = scored(results, truth)
    assert (figures["MOTP"], figures["FP"], figures["FN"]) == pytest.approx((100, *wrong))


def test_detections_are_numbered_with_their_ground_truth(tmp_path):
    folder = write_sequence(tmp_path / "walk", 20)
    (folder / "gt/gt.txt").write_text(text(0))
    (folder / "det/det.txt").write_text(text(0, range(2, 20)))
    assert read_sequence(folder).detections.frames[0] == 2


def test_an_offset_that_no_frame_0_betrays_is_named_and_can_be_stated(scored):
    files = text(0, range(2, 20)), text(1)
    assert "fit the ground truth better 1 frame later" in scored(*files)[1]
    figures, said = scored(*files, "--first-frame", 0)
    assert (figures["MOTP"], "fit the ground truth better" in said) == (pytest.approx(100), False)


@pytest.mark.parametrize(
    ("box", "cause"),
    [
        (lambda b: b, "right and bottom where width and height belong"),
        (lambda b: [*(b[:2] + b[2:]) / 2, *(b[2:] - b[:2])], "centre where the top left corner belongs"),
        (lambda b: np.array([*b[:2], *(b[2:] - b[:2])]) / 2, "on another scale"),
        (lambda b: np.array([*b[:2], *(b[2:] - b[:2])]) / [640, 480, 640, 480], "on another scale"),
        (lambda b: np.array([*b[:2], *(b[2:] - b[:2])])[[1, 0, 3, 2]], "x and y swapped"),
    ],
)
def test_boxes_in_another_form_are_refused(scored, box, cause):
    assert cause in scored(text(box=box), text(), status=1)[1]
    assert "rows seem to" in scored(text(), text(box=box), status=1)[1] or "right and bottom" in cause


@pytest.mark.parametrize(("sized", "cause"), [(True, "overrun the 640x480 image"), (False, "grows with it")])
def test_corners_are_refused_without_ground_truth_too(tmp_path, sized, cause):
    folder = write_sequence(tmp_path / "walk", 20, truth=False)
    (folder / "det/det.txt").write_text(text(box=lambda b: b + np.array([400, 100] * 2)))
    if not sized:
        (folder / "seqinfo.ini").unlink()
    for words in (["eval"], ["track", "-o", tmp_path / "out.txt"]):
        status, said = noougat(*words, folder)
        assert (status, cause in said, "right and bottom" in said) == (1, True, True)


def test_class_numbers_that_disagree_are_refused_with_their_map(scored):
    files = text(classes=(0, 2)), text(classes=(2, 1))
    assert "--class-map 0=2 2=1" in scored(*files, status=1)[1]
    assert scored(*files, "--class-map", "0=2", "2=1")[0]["HOTA"] == pytest.approx(100)


def test_cvats_labels_name_its_class_numbers(scored, tmp_path):
    (tmp_path / "labels.txt").write_text("car\npedestrian\n")
    files = text(classes=(0, 2)), text(classes=(2, 1), tail="1.0")
    figures, said = scored(*files)
    assert (list(figures["classes"]), figures["HOTA"]) == (["all"], pytest.approx(100))
    assert "--class-map 0=pedestrian 2=car" in said
    figures, _ = scored(*files, "--class-names", "coco")
    assert (list(figures["classes"]), figures["HOTA"]) == (["car", "pedestrian"], pytest.approx(100))


def test_visdrones_regions_are_not_scored(scored):
    regions = "".join(f"{frame},0,0,130,640,100,0,0,0,0\n" for frame in range(1, 21))
    figures, _ = scored(text(classes=(4, 4, 4)), regions + text(classes=(4,), tail="0,0"))
    assert (figures["FP"], figures["FN"]) == (20, 0)  # the third lane lies outside them


def test_a_class_that_was_never_tracked_is_named_beside_the_headline(scored):
    files = text(classes=("car",)), text(classes=("car", "dog"))
    figures, said = scored(*files)
    assert (figures["HOTA"], figures["HOTA_tracked"], figures["untracked"]) == (50, 100, ["dog"])
    assert "never reports dog, and that 0 is averaged into the score" in said
    assert scored(*files, "--score-only", "Car")[0]["HOTA"] == 100


def test_results_are_filtered_by_class_and_short_ones_are_named(scored):
    figures, said = scored(text(classes=(0, 2), frames=range(8)), text(classes=(1,)), "--classes", 0)
    assert (figures["FP"], "cover frames 1 to 8, but the ground truth 1 to 20" in said) == (0, True)


def test_nothing_that_is_asked_for_is_ignored_in_silence(tmp_path):
    folder, empty = write_sequence(tmp_path / "walk", 5, truth=False), tmp_path / "empty.txt"
    empty.touch()
    for words, cause in [
        ([folder, "--results", empty], "empty.txt holds no boxes"),
        ([folder, "--truth", empty, "--truth", folder], "--truth is given twice"),
        ([folder, "--results", empty, "--results", empty], "is given twice"),
        ([folder / "det/det.txt", "--images", "/camera/image"], "--images must name a video or a folder"),
        ([folder / "det/det.txt", "--detections", "yolo"], "nothing for --detections to choose"),
        ([folder, "--rules", "kitti"], "--rules has no effect"),
        ([folder, "--results", empty, "--max-age", 1], "Add --retrack"),
    ]:
        assert cause in noougat("eval", *words, "-q").said
