"""Each public data set, from the layout in which it is published to folders of MOTChallenge sequences.

A converter takes the downloads and the folder to fill. It raises Missing for a download that is not there.
"""

import dataclasses
import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
from drone_detector import detect

from noougat_ros.formats.boxes import Boxes, class_number
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.masks import MaskStyle, read_mask
from noougat_ros.formats.sequence import read_sequence
from noougat_ros.formats.table import TextTable
from noougat_ros.formats.text import read_boxes, read_camera_motion

MOT17 = ("MOT17-02", "MOT17-04", "MOT17-05", "MOT17-09", "MOT17-10", "MOT17-11", "MOT17-13")
KITTI = {"train": (0, 3, 4, 5, 9, 12, 17, 19), "val": (1, 2, 6, 10, 11, 15, 16)}
KITTI_SIZES = {15: (1224, 370), 16: (1224, 370), 17: (1224, 370), 19: (1238, 374)}  # the others are 1242x375
UAVDT = {
    "train": (
        *(101, 201, 202, 204, 206, 207, 210, 301, 401, 402, 501, 603, 604, 605, 702),
        *(703, 704, 901, 902, 1002, 1003, 1005, 1006, 1008, 1102, 1201, 1202, 1304, 1305, 1306),
    ),
    "val": (203, 208, 403, 602, 801, 1001, 1007, 1301),
}
UAVDT_LENGTHS = {207: 885}  # the others end with their last label
DAVIS = ("bear", "blackswan", "bmx-trees", "camel", "car-roundabout", "dog", "horsejump-high", "libby")
BADJA, BADJA_SCALE = ("bear", "camel", "dog", "horsejump-high"), 480 / 1080


class Missing(Exception):
    pass


@dataclasses.dataclass
class Downloads:
    root: Path

    def one(self, *choices):
        for choice in choices:
            if (self.root / choice).exists():
                return self.root / choice
        raise Missing(f"no {' or '.join(choices)}")

    def every(self, pattern, count):
        """Fewer sequences would quietly give other figures."""
        if len(found := sorted(self.root.glob(pattern))) != count:
            raise Missing(f"{len(found)} of {pattern}, where there should be {count}" if found else f"no {pattern}")
        return found


def copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def write_info(folder, rate, length, size):
    folder.mkdir(parents=True, exist_ok=True)
    keys = {"name": folder.name, "frameRate": f"{rate:g}", "seqLength": length, "imWidth": size[0], "imHeight": size[1]}
    (folder / "seqinfo.ini").write_text("[Sequence]\n" + "".join(f"{key}={value}\n" for key, value in keys.items()))


def write_boxes(path, rows, first=0, length=None):
    """The frames from `first` on, numbered from 1."""
    rows = rows[(rows.frames >= first) & (rows.frames < first + (length or np.inf))]
    sized = np.c_[rows.boxes[:, :2], rows.boxes[:, 2:] - rows.boxes[:, :2]]
    table = np.c_[rows.frames - first + 1, rows.ids, sized, rows.scores, rows.classes, rows.visibility]
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, table[np.argsort(rows.frames, kind="stable")], "%.8g", ",")


def write_detections(path, source, first=0, length=None):
    """Some files number each frame's boxes in the id column. Those would be taken for tracks."""
    rows = read_boxes(source)
    write_boxes(path, Boxes.of(rows.boxes, frames=rows.frames, scores=rows.scores), first, length)


def write_motion(folder, source, length, first=0):
    """BoT-SORT's files count frames from 0."""
    maps = read_camera_motion(source, first + length)[first:]
    maps[0] = np.eye(2, 3)
    np.savetxt(folder / "gmc.txt", np.c_[np.arange(length) + 1, maps.reshape(-1, 6)], "%.10g", ",")


def labelled(source, folder):
    """A sequence that is published in MOTChallenge's layout."""
    sequence = read_sequence(source)
    if not (sequence.stated_rate and sequence.truth_file):
        raise InputError(f"{source} needs a seqinfo.ini with frameRate, and gt/gt.txt")
    write_info(folder, sequence.rate, sequence.length, sequence.image_size)
    copy(sequence.truth_file, folder / "gt/gt.txt")
    return sequence


def dance_train(raw, out):
    for source in raw.every("DanceTrack/train*/dancetrack*", 40):
        motion = raw.one(f"FusionSORT/tracker/gmc_files/DanceTrack/GMC-{source.name}.txt")
        write_motion(out / source.name, motion, labelled(source, out / source.name).length)


def dance_val(raw, out):
    for source in raw.every("DanceTrack/val/dancetrack*", 25):
        labelled(source, out / source.name)
        write_detections(
            out / source.name / "det/det.txt", raw.one(f"imm-jhse/det_results/dance/val/{source.name}.txt")
        )


def sports(raw, out):
    for source in raw.every("sportsmot_publish/dataset/train/v_*", 45):
        labelled(source, out / source.name)


def mot17_yolox(raw, name):
    return raw.one(f"UCMCTrack/det_results/mot17/yolox_x_ablation/{name}-SDP.txt")


def mot17(split, raw, out):
    """The halves are CenterTrack's and ByteTrack's: the first has n // 2 + 1 frames."""
    for name in MOT17:
        whole, folder = read_sequence(raw.one(f"MOT17/train/{name}-FRCNN/gt/gt.txt").parents[1]), out / name
        middle = whole.length // 2 + 1
        first, length = (0, middle) if split == "train" else (middle, whole.length - middle)
        write_info(folder, whole.rate, length, whole.image_size)
        write_boxes(folder / "gt/gt.txt", whole.truth, first, length)
        write_detections(folder / "det/det.txt", mot17_yolox(raw, name), first, length)
        write_detections(folder / "det/frcnn.txt", raw.one(f"MOT17/train/{name}-FRCNN/det/det.txt"), first, length)
        write_motion(folder, raw.one(f"UCMCTrack/gmc/mot17/GMC-{name}.txt"), length, first)


def mot15_sequence(name, raw, folder):
    sequence = labelled(raw.one(f"MOT15/train/{name}", f"2DMOT2015/train/{name}"), folder)
    write_detections(folder / "det/det.txt", raw.one(f"sort/data/train/{name}/det/det.txt"))
    return sequence


def mot15(raw, out):
    for name in ("ETH-Bahnhof", "TUD-Campus"):
        mot15_sequence(name, raw, out / name)


def link_images(sequence, folder):
    if not sequence.footage:
        raise Missing(f"no images in {sequence.path}")
    if len(sequence.footage) != sequence.length:
        raise InputError(f"{sequence.footage.path} has {len(sequence.footage)} images, not {sequence.length}")
    (folder / "img1").symlink_to(sequence.footage.path.resolve())


def mot15_video(name, raw, out):
    link_images(mot15_sequence(name, raw, out), out)


def mot17_video(name, raw, out):
    sequence = labelled(raw.one(f"MOT17/train/{name}-FRCNN"), out)
    write_detections(out / "det/det.txt", mot17_yolox(raw, name))
    write_motion(out, raw.one(f"UCMCTrack/gmc/mot17/GMC-{name}.txt"), sequence.length)
    link_images(sequence, out)


def numbers(path, columns):
    table = TextTable.read(path)
    values = table.numbers() if table.rows else np.empty((0, columns))
    if values.shape[1] != columns:
        raise table.error(0, f"expected {columns} columns, found {values.shape[1]}")
    return values


def kitti_detections(raw, name, folders, columns, start):
    """From a folder for each class, with rows of frame, ..., x1, y1, x2, y2, score, ... and x1 in column `start`.

    A drive in which a class was never found may have no file for it.
    """
    files = {kind: raw.one(folder) / f"{name}.txt" for kind, folder in folders.items()}
    tables = {kind: numbers(file, columns) for kind, file in files.items() if file.exists()}
    if not tables:
        raise Missing(f"no {name}.txt in {' or '.join(folders.values())}")
    rows = np.vstack(list(tables.values()))
    classes = np.repeat([class_number(kind) for kind in tables], [len(table) for table in tables.values()])
    return Boxes.of(rows[:, start : start + 4], frames=rows[:, 0], scores=rows[:, start + 4], classes=classes)


def kitti(split, raw, out):
    flat, lidar = "DeepFusionMOT/data/detections/2D", "AB3DMOT/data/KITTI/detection/pointrcnn"
    detectors = {  # the cars' folder is the one with "no threshold"
        "det": ({"Car": f"{flat}/yolox/train/Car_无阈值", "Pedestrian": f"{flat}/yolox/train/Pedestrian"}, 6, 1),
        "rrc": ({kind: f"{flat}/rrc/training/{kind}" for kind in ("Car", "Pedestrian")}, 6, 1),
    }
    if split == "train":
        detectors["yolov3"] = {"Car": f"{flat}/yolov3/train/Car"}, 7, 2
        detectors["pointrcnn"] = {kind: f"{lidar}_{kind}_val" for kind in ("Car", "Pedestrian", "Cyclist")}, 15, 2
    for number in KITTI[split]:
        name = f"{number:04d}"
        labels, folder = raw.one(f"KITTI/training/label_02/{name}.txt"), out / name
        length = read_sequence(labels).length
        write_info(folder, 10, length, KITTI_SIZES.get(number, (1242, 375)))
        copy(labels, folder / "gt/label_02.txt")
        write_motion(folder, raw.one(f"imm-jhse/gmc/kitti/train/GMC-{name}.txt"), length)
        for detector, layout in detectors.items():
            rows = kitti_detections(raw, name, *layout)
            if detector == "pointrcnn":  # its scores are logits
                rows = dataclasses.replace(rows, scores=1 / (1 + np.exp(-rows.scores)))
            write_boxes(folder / f"det/{detector}.txt", rows, 0, length)


def uavdt(split, raw, out):
    for number in UAVDT[split]:
        name, size = f"M{number:04d}", (960 if number == 901 else 1024, 540)
        labels, regions = (raw.one(f"UAV-benchmark-MOTD_v1.0/GT/{name}_{part}.txt") for part in ("gt", "gt_ignore"))
        truth = read_boxes(labels)
        length = UAVDT_LENGTHS.get(number) or int(max([*truth.frames[-1:], *read_boxes(regions).frames[-1:]])) + 1
        write_info(out / name, 30, length, size)
        copy(labels, out / name / "gt/gt.txt")
        copy(regions, out / name / "gt/ignore.txt")
        if split == "val":
            write_boxes(out / name / "det/det.txt", detect(truth, length, size, number))


def single_target(source, folder, size):
    """A row of left, top, width, height for each frame: NaN or zeros where the target is out of view."""
    rows = numbers(source, 4)
    frames = np.flatnonzero((rows[:, 2:] > 0).all(1))
    corners = np.c_[rows[frames, :2], rows[frames, :2] + rows[frames, 2:]]
    write_info(folder, 30, len(rows), size)
    write_boxes(folder / "gt/gt.txt", Boxes.of(corners, frames=frames, ids=np.ones(len(frames))))


def dtb70(raw, out):
    for source in raw.every("DTB70/*/groundtruth_rect.txt", 70):
        single_target(source, out / source.parent.name, (1280, 720))


def uav123(raw, out):
    for source in raw.every("UAV123/anno/UAV123/*.txt", 123):
        single_target(source, out / source.stem, (720, 480) if source.stem.startswith("uav") else (1280, 720))


def davis(raw, out):
    for name in DAVIS:
        (out / name / "Annotations").mkdir(parents=True)
        (out / name / "JPEGImages").symlink_to(raw.one(f"DAVIS/JPEGImages/480p/{name}").resolve())
        for mask in raw.one(f"DAVIS/Annotations/480p/{name}").glob("[0-9]*.png"):
            MaskStyle().write(out / name / "Annotations" / mask.name, np.uint8(255) * (read_mask(mask)[0] > 0))
        if name in BADJA:
            write_joints(raw.one(f"BADJA/joint_annotations/{name}.json"), out / name / "keypoints.csv")


WORLD = ("kitti-train", "kitti-val", "argoverse-train", "argoverse-val", "wildtrack-val", "paths-train")


def scenes(name, raw, out):
    """These are not converted: they must already be scene folders, or files of paths."""
    out.mkdir(exist_ok=True)
    for part in raw.one(f"world/{name}").iterdir():
        (out / part.name).symlink_to(part.resolve())


def write_joints(source, path):
    """BADJA gives row and column in the 1080p frames."""
    rows = [
        (int(Path(frame["image_path"]).stem), joint, x * BADJA_SCALE, y * BADJA_SCALE)
        for frame in json.loads(source.read_bytes())
        for joint, ((y, x), visible) in enumerate(zip(frame["joints"], frame["visibility"], strict=True))
        if visible
    ]
    np.savetxt(path, sorted(rows), "%d,%d,%.1f,%.1f", header="frame,joint,x,y", comments="")


PARTS = {
    "boxes/dance-train": dance_train,
    "boxes/dance-val": dance_val,
    **{
        f"boxes/{name}-{split}": partial(convert, split)
        for name, convert in (("mot17", mot17), ("kitti", kitti), ("drone", uavdt))
        for split in ("train", "val")
    },
    "boxes/mot15-train": mot15,
    "boxes/sports-train": sports,
    "boxes/uav123-train": uav123,
    "boxes/dtb70-val": dtb70,
    **{f"video/{name}": partial(mot17_video, name) for name in ("MOT17-09", "MOT17-11")},
    **{f"video/{name}": partial(mot15_video, name) for name in ("PETS09-S2L1", "TUD-Campus")},
    "davis": davis,
    **{f"world/{name}": partial(scenes, name) for name in WORLD},
}
