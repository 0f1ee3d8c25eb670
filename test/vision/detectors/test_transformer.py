import numpy as np
import pytest
import torch
from transformers import YolosConfig, YolosForObjectDetection, YolosImageProcessor, YolosModel
from yolo_files import picture

from noougat_ros.vision.detectors.models import load_detector
from noougat_ros.vision.detectors.settings import ModelSettings

CONFIG = YolosConfig(
    hidden_size=16,
    num_hidden_layers=1,
    num_attention_heads=2,
    intermediate_size=16,
    image_size=[64, 96],
    num_detection_tokens=5,
    initializer_range=0.3,
    id2label={0: "cat", 1: "dog"},
)


def saved(kind, folder):
    torch.manual_seed(0)
    model, processor = kind(CONFIG).eval(), YolosImageProcessor(size={"shortest_edge": 64, "longest_edge": 128})
    torch.nn.init.normal_(model.base_model.embeddings.detection_tokens)
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return model, processor


def test_a_folder_gives_what_transformers_gives_for_the_image_in_rgb(tmp_path):
    model, processor = saved(YolosForObjectDetection, tmp_path)
    detector = load_detector(ModelSettings(str(tmp_path), min_score=0.001, device="cpu"))
    found = detector.detect(picture())
    with torch.no_grad():
        outputs = model(**processor(images=picture()[..., ::-1].copy(), return_tensors="pt"))
    outputs.logits[..., -1] += np.log(10)  # "no object" had a tenth of the weight in training
    (expected,) = processor.post_process_object_detection(outputs, 0.001, [(180, 320)])
    order = expected["scores"].argsort(descending=True)
    assert detector.classes == ["cat", "dog"]
    assert len(found.boxes) == 5
    assert np.allclose(found.boxes, expected["boxes"][order].numpy().clip(0, [320, 180] * 2), atol=0.01)
    assert np.allclose(found.scores, expected["scores"][order], atol=1e-5)
    assert found.classes.tolist() == expected["labels"][order].tolist()
    for other in ({"precision": "half"}, {"input_size": 96}):
        changed = load_detector(ModelSettings(str(tmp_path), min_score=0.001, **other)).detect(picture())
        assert not np.array_equal(changed.scores, found.scores)


def test_a_model_without_a_trained_head_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"needs a config\.json"):
        load_detector(ModelSettings(str(tmp_path)))
    saved(YolosModel, tmp_path)
    with pytest.raises(ValueError, match=r"not an object detection model.*its weights lack"):
        load_detector(ModelSettings(str(tmp_path)))
