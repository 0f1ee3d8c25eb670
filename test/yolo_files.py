"""ONNX files in each of Ultralytics' export formats, whose network finds the red and the blue patch in its input.

Each patch gives two candidates that nearly coincide, unless the format has suppressed one itself.
"""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

NAMES = {0: "red thing", 1: "blue"}
PADDING = 120  # candidates that score 0


class Graph:
    def __init__(self):
        self.nodes, self.constants = [], []

    def __getattr__(self, operator):
        def add(*inputs, **attributes):
            names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
            self.nodes.append(helper.make_node(operator, names, [f"n{len(self.nodes)}"], **attributes))
            return self.nodes[-1].output[0]

        return add

    def _constant(self, value):
        array = np.array(value)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name


def patch(g, image, channel):
    """Centre x, y, width, height and 1 of where only this channel is bright; zeros if nowhere."""
    bright = g.Sub(g.Gather(image, channel, axis=0), g.Gather(image, 1, axis=0))
    mask, centres, sizes = g.Cast(g.Greater(bright, 0.4), to=TensorProto.FLOAT), [], []
    for axis in (0, 1):
        line = g.ReduceMax(mask, [axis], keepdims=0)
        sizes.append(g.ReduceSum(line))
        start = g.Cast(g.ArgMax(line), to=TensorProto.FLOAT)
        centres.append(g.Add(start, g.Mul(sizes[-1], 0.5)))
    return g.Concat(*centres, *sizes, g.Min(sizes[0], [1.0]), axis=0)


def candidate(layout, label, score, shift, extras):
    """The matrix from a patch's five values to a row of the output."""
    corners = layout == "final" and extras != [np.pi / 2]
    box = np.eye(5, 4)
    if corners:
        box[:4] = [[1, 0, 1, 0], [0, 1, 0, 1], [-0.5, 0, 0.5, 0], [0, -0.5, 0, 0.5]]
    elif extras == [np.pi / 2]:  # on its side
        box[2:4] = box[3:1:-1]
    box[4, 0] = shift
    scores = {
        "objectness": [score / 0.9, *0.9 * np.eye(2)[label]],
        "final": [score, label],
        "final queries": [score, label],
    }.get(layout, score * np.eye(2)[label])
    return np.hstack([box, np.outer(np.eye(5)[4], [*scores, *extras])])


def write_yolo(path, layout="anchors", task="detect", shape=(1, 3, 96, 128), half=False, **metadata):
    """`metadata` adds to what the ultralytics package states, or with None takes a key away."""
    g, number = Graph(), TensorProto.FLOAT16 if half else TensorProto.FLOAT
    image = g.Gather(g.Cast("images", to=TensorProto.FLOAT), 0, axis=0)
    extras = {"segment": [3.0] * 4, "pose": [50.0] * 6, "obb": [np.pi / 2]}.get(task, [])
    twins = [(0.9, 0), (0.6, 0.5)] if layout in ("anchors", "objectness") else [(0.9, 0)]
    rows = [
        g.MatMul(g.Unsqueeze(patch(g, image, 2 * label), [0]), candidate(layout, label, *twin, extras))
        for label in NAMES
        for twin in twins
    ]
    width = candidate(layout, 0, 1, 0, extras).shape[1]
    padding = np.zeros((PADDING, width))
    padding[:, :4] = 20
    padding[:, 5] = 0.001 * (not layout.startswith("final"))
    table = g.Concat(*rows, padding, axis=0)
    if "queries" in layout:
        table = g.Div(table, np.array([shape[3], shape[2]] * 2 + [1.0, 1.0]))
    table = g.Unsqueeze(g.Transpose(table) if layout == "anchors" else table, [0])
    outputs = [g.Cast(table, to=number), *([g.Identity(np.zeros((1, 4, 8, 8)))] if task == "segment" else [])]
    kinds = [number, TensorProto.FLOAT]
    graph = helper.make_graph(
        g.nodes,
        "patches",
        [helper.make_tensor_value_info("images", number, shape)],
        [helper.make_tensor_value_info(name, kind, None) for name, kind in zip(outputs, kinds, strict=False)],
        g.constants,
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    stated = {"stride": 32, "task": task, "imgsz": [96, 128], "names": NAMES}
    stated |= ({"kpt_shape": [2, 3]} if task == "pose" else {}) | metadata
    helper.set_model_props(model, {key: str(value) for key, value in stated.items() if value is not None})
    onnx.save(model, path)
    return path


def picture(red=(40, 60, 80, 160), blue=(200, 20, 300, 80), size=(320, 180)):
    image = np.full((size[1], size[0], 3), 60, np.uint8)
    for (left, top, right, bottom), colour in ((red, (0, 0, 255)), (blue, (255, 0, 0))):
        image[top:bottom, left:right] = colour
    return image
