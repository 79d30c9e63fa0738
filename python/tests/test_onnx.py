"""ONNX Runtime gives cleat's outputs, at other batch sizes and lengths than the model was trained on."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import yaml

import cleat

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.filterwarnings("ignore::cleat.Notice")

IMAGES, SEQUENCES, TOKENS = (4, 6, 12), (12, 4), (12,)
GRAPHS = {
    "windows": (
        IMAGES,
        """[{type: conv2d, filters: 6, kernel: [3, 2], stride: [1, 2], padding: [1, 2], dilation: [1, 2], groups: 2},
        {type: batchnorm, activation: tanh}, {type: maxpool, kernel: 3, stride: 1, padding: 1},
        {type: conv_transpose2d, filters: 4, stride: 2, padding: 1, bias: false}, {type: groupnorm, groups: 2},
        {type: avgpool, kernel: 3, stride: 2, padding: 1}, {type: upsample, scale: [2, 3]}, columns, dense]""",
    ),
    "gates": (
        IMAGES,
        """[{type: conv2d, name: a, filters: 4, padding: 1}, {type: batchnorm, scale: exp}, {type: relu6, name: b},
        global_avgpool, {type: hardsigmoid, name: gate}, {type: multiply, name: c, from: [gate, a]},
        {type: concat, from: [b, c, input]}, {type: slice, axis: 0, start: 2, stop: -1},
        {type: batchnorm, scale: none}, hardswish, dropout, global_maxpool, dense]""",
    ),
    "attention": (
        SEQUENCES,
        """[positions, {type: dense, name: a, units: 6}, {type: positions, kind: learned, length: 40}, layernorm,
        {type: attention, heads: 2, causal: true}, gelu, {type: attention, name: b, heads: 3, bias: false},
        {type: global_avgpool, name: mean}, {type: add, from: [a, b, mean]}, silu, softmax,
        {type: scale, factor: 3, offset: -1}, dense]""",
    ),
    "frames": (
        SEQUENCES,
        """[{type: conv1d, filters: 6, stride: 2, padding: 2, dilation: 2, groups: 2}, batchnorm,
        {type: leaky_relu, slope: 0.2}, {type: groupnorm, name: a, groups: 3}, {type: frame, name: last},
        {type: frame, name: first, index: 0, from: a}, {type: global_maxpool, name: largest, from: a},
        {type: concat, from: [first, last, largest]}, {type: groupnorm, groups: 2}, sigmoid, dense]""",
    ),
    "lstm": (
        TOKENS,
        """[{type: embedding, rows: 9, units: 3}, {type: lstm, units: 5, direction: reverse, cell_activation: identity},
        {type: lstm, units: 4, direction: both, layers: 2, peepholes: true, learn_init: true, output: last,
         cell_activation: identity}, relu, dense]""",
    ),
    "gru": (
        SEQUENCES,
        "[{type: lstm, units: 3, peepholes: true}, {type: gru, units: 5, direction: both, layers: 2}, tanh, dense]",
    ),
    "shapes": (
        SEQUENCES,
        """[{type: gru, units: 6}, {type: reshape, shape: [-1, 2, 3]}, {type: permute, axes: [1, 2, 0]},
        {type: conv2d, filters: 2, padding: 1}, global_avgpool, flatten, dense]""",
    ),
}


def exported(model):
    model.export_onnx("model.onnx")
    onnx.checker.check_model("model.onnx", full_check=True)
    return onnxruntime.InferenceSession("model.onnx")


def assert_agree(session, model, x, lengths=None, fed=None):
    expected = model.outputs(x, lengths=lengths)
    feeds = {"input": x if fed is None else fed} | ({} if lengths is None else {"lengths": np.array(lengths)})
    (got,) = session.run(None, feeds)
    assert np.ptp(expected) > 1e-2
    np.testing.assert_allclose(got[:, : expected.shape[1]], expected, rtol=0, atol=1e-4)
    assert not got[:, expected.shape[1] :].any()


def draw(random, count, example, length):
    if example == TOKENS:
        return random.integers(9, size=(count, length))
    shape = (*example[:2], length) if example == IMAGES else (length, example[1])
    return random.normal(size=(count, *shape)).astype(np.float32)


def test_the_graphs_have_every_layer():
    listed = re.search(r"define LAYER_TYPES(.*?)/\*", (ROOT / "src/nn/layer.h").read_text(), re.DOTALL)[1]
    layers = [layer for _, text in GRAPHS.values() for layer in yaml.safe_load(text)]
    assert {layer if isinstance(layer, str) else layer["type"] for layer in layers} == set(
        re.findall(r"X\((\w\w+)\)", listed)
    )


@pytest.mark.parametrize("has_lengths", [False, True])
@pytest.mark.parametrize("name", GRAPHS)
def test_layers(name, has_lengths, random):
    example, text = GRAPHS[name]
    layers = yaml.safe_load(text)
    frames = {"windows": 21, "attention": 12, "gru": 12}.get(name)
    targets = random.integers(3, size=(8, frames) if frames else 8)
    entry = {"inputs": draw(random, 8, example, 12), "targets": targets}
    if has_lengths:
        entry["lengths"] = [12, 5, 7, 9, 3, 12, 8, 6]
    config = {
        "data": {"train": entry},
        "model": layers,
        "loss": "cross_entropy",
        "optimizer": {"lr": 0.05},
        "epochs": 3,
    }
    model = cleat.train(config, "run", progress=False).model
    session = exported(model)
    assert [value.name for value in session.get_inputs()] == ["input", "lengths"][: 1 + has_lengths]
    for length, lengths in [(12, [12]), (31, [31, 0, 1, 18, 30]), (7, [4, 6])]:
        x = draw(random, len(lengths), example, length)
        for one, filled in zip(x, lengths if has_lengths else [], strict=False):
            padding = one[..., filled:] if example == IMAGES else one[filled:]
            padding[...] = 99 if example == TOKENS else np.nan
        assert_agree(session, model, x, lengths if has_lengths else None)
    if name in ("lstm", "gru"):
        assert name.upper() in {node.op_type for node in onnx.load("model.onnx").graph.node}


def examples_with(key):
    paths = sorted((ROOT / "examples").glob("*.yaml"))
    return [path.name for path in paths if set(key) & set(yaml.safe_load(path.read_text())["data"]["train"])]


def train_example(name, train):
    overrides = {"data.train": train, "data.valid": 0, "optimizer": "adam", "epochs": 1, "batch_size": 4}
    return cleat.train(ROOT / "examples" / name, "run", overrides=overrides, progress=False).model


def metadata(session):
    return session.get_modelmeta().custom_metadata_map


@pytest.mark.parametrize("name", examples_with(["inputs"]))
def test_examples_of_arrays(name, random):
    x = random.integers(256, size=(8, 28, 28), dtype=np.uint8)
    model = train_example(name, {"inputs": x, "targets": np.arange(8)})
    session = exported(model)
    assert json.loads(metadata(session)["preprocessing"])["input"]["bytes"] == "true"
    shape = session.get_inputs()[0].shape
    assert ("length" in shape) == {"flatten", "reshape"}.isdisjoint(
        layer["type"] for layer in model.description["model"]
    )
    for count, length in [(1, 28), (5, 41)]:
        sizes = [{"batch": count, "length": length}.get(size, size) for size in shape]
        x = random.integers(256, size=sizes, dtype=np.uint8)
        assert_agree(session, model, x, fed=x / np.float32(255))


@pytest.mark.parametrize("name", examples_with(["lines", "pages"]))
def test_examples_of_lines(name, random):
    Path("text").write_text("one line\nand another\nthe third\nlast\n")
    subprocess.run([ROOT / "examples/make-lines.sh", "lines", "text"], check=True)
    height = yaml.safe_load((ROOT / "examples" / name).read_text())["data"]["train"]["height"]
    model = train_example(name, {"lines": "lines", "height": height})
    session = exported(model)
    alphabet = json.loads(metadata(session)["alphabet"])
    assert alphabet == ["", *sorted(set(Path("text").read_text()) - {"\n"})]

    lines = [random.integers(100, 256, size=(height, width), dtype=np.uint8) for width in (90, 301, 57)]
    batch = np.full((len(lines), 1, height, 301), np.nan, np.float32)
    for padded, line in zip(batch, lines, strict=True):
        padded[0, :, : line.shape[1]] = 1 - line / 255
    (got,) = session.run(None, {"input": batch, "lengths": np.array([line.shape[1] for line in lines])})
    np.testing.assert_allclose(got, model.outputs(lines), rtol=0, atol=1e-4)


@pytest.mark.parametrize("name", examples_with(["table"]))
def test_examples_of_tables_by_the_manuals_code(name, random):
    frame = pd.DataFrame({"mass": random.normal(50, 9, 12), "island": list("xyz") * 4, "species": list("ab") * 6})
    model = train_example(name, {"table": frame, "target": "species"})
    exported(model)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/onnx.md").read_text(), re.DOTALL)
    shown = {}
    exec("".join(blocks[:2]), shown)
    rows = frame.to_dict("records")
    assert [shown["classify"](row) for row in rows] == model.predict(frame)
    x = np.array([shown["features"](row) for row in rows], np.float32)
    assert_agree(shown["session"], model, frame, fed=x)


def test_channels_stay_last_and_no_other_file_is_replaced(random, command):
    x = random.normal(size=(4, 6, 7, 3)).astype(np.float32)
    entry = {"inputs": x, "targets": ["b", "a"] * 2, "channels_last": True}
    layers = [{"type": "conv2d", "filters": 2}, "global_avgpool", "dense"]
    model = cleat.train(
        {"data": {"train": entry}, "model": layers, "loss": "cross_entropy"}, "run", progress=False
    ).model
    session = exported(model)
    assert session.get_inputs()[0].shape == ["batch", 6, "length", 3]
    assert json.loads(metadata(session)["classes"]) == ["a", "b"]
    assert_agree(session, model, x[:, :, 2:].copy())
    command("export", "run/model.safetensors", "--onnx", "same.onnx")
    assert Path("same.onnx").read_bytes() == Path("model.onnx").read_bytes()
    with pytest.raises(cleat.Error, match="would replace run/model.safetensors"):
        model.export_onnx("run/model.safetensors")
