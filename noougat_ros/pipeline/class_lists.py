"""The classes of the datasets that most detectors are trained on, by number."""


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


_COCO_91 = _names("""
    background, person, bicycle, car, motorcycle, airplane, bus, train, truck, boat, traffic light, fire hydrant,
    unused, stop sign, parking meter, bench, bird, cat, dog, horse, sheep, cow, elephant, bear, zebra, giraffe,
    unused, backpack, umbrella, unused, unused, handbag, tie, suitcase, frisbee, skis, snowboard, sports ball, kite,
    baseball bat, baseball glove, skateboard, surfboard, tennis racket, bottle, unused, wine glass, cup, fork,
    knife, spoon, bowl, banana, apple, sandwich, orange, broccoli, carrot, hot dog, pizza, donut, cake, chair,
    couch, potted plant, bed, unused, dining table, unused, unused, toilet, unused, tv, laptop, mouse, remote,
    keyboard, cell phone, microwave, oven, toaster, sink, refrigerator, unused, book, clock, vase, scissors,
    teddy bear, hair drier, toothbrush
""")
_VOC = _names("""
    background, aeroplane, bicycle, bird, boat, bottle, bus, car, cat, chair, cow, diningtable, dog, horse,
    motorbike, person, pottedplant, sheep, sofa, train, tvmonitor
""")

CLASS_LISTS = {
    "coco": [name for name in _COCO_91[1:] if name != "unused"],  # 0 to 79, as YOLO counts
    "coco91": _COCO_91,  # the dataset's own numbers, as torchvision and DETR count
    "voc": _VOC,
}

SYNONYMS = (
    {"person", "pedestrian", "people", "human"},
    {"bicycle", "bike", "cyclist"},
    {"motorcycle", "motorbike", "motor"},
    {"car", "automobile", "vehicle"},
    {"truck", "lorry", "vehicle"},
    {"bus", "vehicle"},
    {"airplane", "aeroplane"},
)
"""Words that datasets use for one kind of obstacle. They serve only to spot a filter that would drop it by mistake."""
