import argparse
import dataclasses

import numpy as np
import pytest
import shapes
import torch
from safetensors.torch import save_file
from shapes import GREEN, RED, box, draw
from torchvision import models
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone

from noougat_ros.vision.detectors import files, published
from noougat_ros.vision.detectors.blueprint import Blueprint
from noougat_ros.vision.detectors.faster_rcnn import FasterRcnn, resized

BOTH = np.arange(2)
IMAGE = draw(("disc", 80, 60, RED), ("square", 220, 120, GREEN))
TRUTH = np.array([box(80, 60), box(220, 120)])


def sure(found):
    found = found.rows(found.scores > 0.5)
    return found.rows(np.argsort(found.boxes[:, 0]))


@pytest.mark.parametrize("zoom", [1, 3])
def test_finds_objects_in_the_pixels_of_the_image_given(zoom):
    found = sure(shapes.detector().look(resized(IMAGE, (320 * zoom, 192 * zoom))).detect(BOTH))
    assert found.classes.tolist() == [0, 1]
    assert found.boxes / zoom == pytest.approx(TRUTH, abs=4)


def test_detects_what_torchvision_itself_does():
    small = resized(IMAGE, (160, 96))
    with torch.no_grad():
        (theirs,) = files.load(str(shapes.weights()))[0]([torch.tensor(small[..., ::-1].copy()).permute(2, 0, 1) / 255])
    ours, rows = shapes.detector().look(small).detect(BOTH), theirs["scores"] > 0.5
    assert ours.boxes[ours.scores > 0.5] == pytest.approx(theirs["boxes"][rows].numpy(), abs=0.01)
    assert ours.scores[ours.scores > 0.5] == pytest.approx(theirs["scores"][rows].numpy(), abs=1e-3)


def test_regression_pulls_boxes_onto_objects_and_scores_the_rest_low():
    boxes = np.array([*(TRUTH + np.array([7, -5, 7, -5])), box(150, 40), box(-100, 60), TRUTH[0]])
    found = shapes.detector().look(IMAGE).regress(boxes, np.array([0, 1, 0, 0, 1]))
    assert found.boxes[:2] == pytest.approx(TRUTH, abs=4)
    assert (found.scores > 0.5).tolist() == [True, True, False, False, False]


def test_detecting_and_regressing_share_one_backbone_pass():
    detector, passes = shapes.detector(), []
    with detector.model.backbone.register_forward_hook(lambda *_: passes.append(1)):
        view = detector.look(IMAGE)
        view.regress(TRUTH, BOTH), view.detect(BOTH), view.detect(BOTH, TRUTH)
    assert len(passes) == 1


def test_outside_proposals_and_wanted_classes_limit_what_is_found():
    view = shapes.detector().look(IMAGE)
    assert sure(view.detect(BOTH, TRUTH[1:] + 4)).classes.tolist() == [1]
    assert sure(view.detect(BOTH[:1])).classes.tolist() == [0]
    assert not len(view.detect(BOTH, TRUTH[:0]).boxes)


def test_the_likeliest_proposals_are_those_kept():
    assert len(sure(FasterRcnn(str(shapes.weights()), "cpu", max_proposals=1).look(IMAGE).detect(BOTH)).boxes) == 1


def test_half_precision_finds_the_same():
    found = sure(FasterRcnn(str(shapes.weights()), "cpu", precision="half").look(IMAGE).detect(BOTH))
    assert found.boxes == pytest.approx(TRUTH, abs=4)


@pytest.mark.parametrize("name", [published.MOBILENET_320, published.RESNET50, published.RESNET50_V2])
def test_a_published_architecture_loads_by_name_and_computes_as_in_torchvision(name, tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    torch.manual_seed(0)
    theirs = models.get_model(name, weights=None, weights_backbone=None, min_size=64).eval()
    for layer in theirs.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.running_mean.normal_(0, 0.1), layer.running_var.uniform_(1, 2)
    published.location(name).parent.mkdir(parents=True)
    torch.save({k: v for k, v in theirs.state_dict().items() if "num_batches" not in k}, published.location(name))
    detector = FasterRcnn(name, "cpu", input_size=64)
    published.location(name).unlink()
    image, regions = resized(IMAGE, (96, 64)), torch.tensor([[10.0, 10, 50, 40]])
    with torch.no_grad():
        images, _ = theirs.transform([torch.tensor(image[..., ::-1].copy()).permute(2, 0, 1) / 255])
        heads = theirs.roi_heads
        pooled = heads.box_roi_pool(theirs.backbone(images.tensors), [regions], images.image_sizes)
        logits, steps = heads.box_predictor(heads.box_head(pooled))
    found = detector.look(image).regress(regions.numpy(), np.array([detector.classes.index("car")]))
    assert found.scores[0] == pytest.approx(logits.softmax(1)[0, 3].item(), rel=1e-3)
    assert found.boxes[0] == pytest.approx(heads.box_coder.decode_single(steps, regions)[0, 12:16].numpy(), abs=0.01)


def test_a_training_checkpoint_is_recognised_by_its_tensors(tmp_path):
    model = models.detection.FasterRCNN(resnet_fpn_backbone(backbone_name="resnet18", weights=None), num_classes=3)
    tensors = {f"module.{name}": tensor for name, tensor in model.state_dict().items()}
    torch.save({"model": tensors, "epoch": 3, "args": argparse.Namespace(lr=0.1)}, tmp_path / "checkpoint.pth")
    loaded, blueprint = files.load(str(tmp_path / "checkpoint.pth"))
    assert blueprint == Blueprint("resnet18", ("1", "2"))
    assert torch.equal(loaded.rpn.head.cls_logits.weight, model.rpn.head.cls_logits.weight)


class Touching:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_code_in_a_file_is_not_run(tmp_path):
    torch.save({"model": Touching(tmp_path / "touched")}, tmp_path / "model.pth")
    with pytest.raises(ValueError, match="holds more than tensors"):
        FasterRcnn(str(tmp_path / "model.pth"))
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("empty.pth", lambda path: path.touch()),
        ("page.pth", lambda path: path.write_text("<html>Not found</html>")),
        ("list.pth", lambda path: torch.save([1], path)),
        ("other.safetensors", lambda path: save_file({"weight": torch.ones(2)}, path)),
        ("cut.safetensors", lambda path: path.write_bytes(shapes.weights().read_bytes()[:-100])),
        (
            "unlike.safetensors",
            lambda path: files.save(shapes.BLUEPRINT.build(), dataclasses.replace(shapes.BLUEPRINT, channels=8), path),
        ),
    ],
)
def test_a_file_that_is_no_detector_is_named(name, write, tmp_path):
    write(tmp_path / name)
    with pytest.raises(ValueError, match=f"{name} cannot be used as a detector"):
        FasterRcnn(str(tmp_path / name))


def test_an_absent_device_is_refused():
    with pytest.raises(ValueError, match="CUDA devices"):
        FasterRcnn(str(shapes.weights()), "cuda:99")
