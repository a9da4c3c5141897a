"""Writes an image classifier and an object detector in the layout that transformers.js loads."""

import re
import shutil
import sys
import warnings
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.torch import load_file
from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig, ViTForImageClassification

# timm's names for the parts of a ResNet, and transformers' names for the same parts.
RESNET_NAMES = [
    (r"model\.conv1", "model.embedder.embedder.convolution"),
    (r"model\.bn1", "model.embedder.embedder.normalization"),
    (r"model\.layer(\d)", lambda match: f"model.encoder.stages.{int(match[1]) - 1}.layers"),
    (r"\.conv(\d)", lambda match: f".layer.{int(match[1]) - 1}.convolution"),
    (r"\.bn(\d)", lambda match: f".layer.{int(match[1]) - 1}.normalization"),
    (r"downsample\.0", "shortcut.convolution"),
    (r"downsample\.1", "shortcut.normalization"),
]


def load_detr(hub_id):
    """The checkpoint's backbone is timm's, which needs torchvision. This one is the same network."""
    config = DetrConfig.from_pretrained(hub_id, attn_implementation="eager")
    config.use_timm_backbone = config.use_pretrained_backbone = False
    config.backbone = config.backbone_kwargs = None
    config.backbone_config = ResNetConfig(out_features=["stage4"])
    weights = {}
    for name, tensor in load_file(hf_hub_download(hub_id, "model.safetensors")).items():
        for pattern, replacement in RESNET_NAMES:
            name = re.sub(pattern, replacement, name)
        weights[name] = tensor
    model = DetrForObjectDetection(config)
    model.load_state_dict(weights)
    return model


def export(hub_id, model, outputs, side, root):
    folder = root / hub_id.split("/")[1]
    (folder / "onnx").mkdir(parents=True, exist_ok=True)
    for name in ["config.json", "preprocessor_config.json"]:
        shutil.copyfile(hf_hub_download(hub_id, name), folder / name)
    axes = {0: "batch"} if side == 224 else {0: "batch", 2: "height", 3: "width"}
    full = folder / "onnx" / "model.onnx"
    torch.onnx.export(
        model.eval(),
        (torch.rand(1, 3, side, side),),
        full,
        input_names=["pixel_values"],
        output_names=outputs,
        dynamic_axes={"pixel_values": axes},
        opset_version=17,
        dynamo=False,
    )
    return full


def main(root):
    vit_id = "google/vit-base-patch16-224"
    vit = ViTForImageClassification.from_pretrained(vit_id, attn_implementation="eager")
    full = export(vit_id, vit, ["logits"], 224, root)
    quantize_dynamic(
        full,
        full.with_name("model_quantized.onnx"),
        op_types_to_quantize=["MatMul"],
        weight_type=QuantType.QInt8,
        per_channel=True,
        reduce_range=True,  # x86-64 without VNNI overflows on full 8-bit weights
    )
    full.unlink()

    # Left at full precision: its time goes on convolutions, and the tests cover both kinds of folder.
    detr_id = "facebook/detr-resnet-50"
    export(detr_id, load_detr(detr_id), ["logits", "pred_boxes"], 320, root)


warnings.simplefilter("ignore")  # the tracer warns about every check of a shape
main(Path(sys.argv[1]))
