"""Texts, running text, recordings and photographs, from Python and through ONNX."""

import subprocess
import wave
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest

import cleat

TEXTS, MOODS = ["a good film", 'a "bad"\nfilm'], ["up", "down"]
FRAME = pd.DataFrame({"text": TEXTS * 5, "mood": MOODS * 5})
EMBEDDING = {"type": "embedding", "units": 8}


def train(data, layers):
    config = {"data": {"train": data}, "model": layers, "loss": "cross_entropy", "optimizer": {"lr": 0.1}, "epochs": 30}
    return cleat.train(config, "run", progress=False).model


def run_onnx(model, **inputs):
    model.export_onnx("model.onnx")
    return onnxruntime.InferenceSession("model.onnx").run(None, inputs)[0]


def test_texts_come_as_frames_lists_or_files():
    model = train({"texts": FRAME, "text": "text", "target": "mood"}, [EMBEDDING, "global_avgpool", "dense"])
    FRAME[:2].to_csv("t.csv")
    for given in TEXTS, np.array(TEXTS), FRAME["text"][:2], FRAME[:2], "t.csv", ["t.csv"], [Path("t.csv")]:
        assert model.predict(given) == MOODS
    assert model.evaluate(TEXTS, MOODS[::-1])["accuracy"] == 0
    assert model.evaluate(FRAME) == model.evaluate(FRAME["text"], FRAME["mood"])
    for missing in None, pd.NA, np.nan, np.float32("nan"):
        with pytest.warns(cleat.Notice, match="texts:1: the text is empty"):
            assert model.predict([missing, "good"], strict=False) == [None, "up"]
    with pytest.raises(cleat.Error, match="a list of texts needs them"):
        model.evaluate(TEXTS)
    with pytest.raises(cleat.Error, match="element 1 is 3"):
        model.predict(["good", 3])

    tokens = [[model.description["texts"]["vocabulary"].index(word) for word in TEXTS[0].split()]]
    exported = run_onnx(model, input=np.array(tokens), lengths=np.array([3]))
    np.testing.assert_allclose(exported, model.outputs(TEXTS[:1]), atol=1e-4)


def test_a_corpus_generates_as_the_command_does(command):
    Path("c.txt").write_text("abé\n" * 200)
    model = train({"corpus": "c.txt", "window": 16}, [EMBEDDING, {"type": "gru", "units": 8}, "dense"])
    assert model.generate("b", 6, temperature=0) == "bé\nabé\n"
    drawn = command("generate", "run/model.safetensors", "--temperature", 9, "--top-k", 3, "--seed", 4)
    assert model.generate(temperature=9, top_k=3, seed=4) + "\n" == drawn
    assert model.evaluate("c.txt")["bits_per_token"] < 0.1
    with pytest.raises(cleat.Error, match="count must be at least 0"):
        model.generate(count=-1)

    Path("short.txt").write_text("ab")
    tokens = [[model.description["corpus"]["vocabulary"].index(letter) for letter in "ab"]]
    np.testing.assert_allclose(run_onnx(model, input=np.array(tokens)), model.outputs("short.txt"), atol=1e-4)


def test_recordings_are_answered_by_their_class():
    for name, step in ("low", 0.2), ("high", 2):
        Path("tones", name).mkdir(parents=True)
        with wave.open(f"tones/{name}/1.wav", "wb") as file:
            file.setparams((1, 2, 8000, 0, "NONE", ""))
            file.writeframes((9000 * np.sin(step * np.arange(2000))).astype("<i2").tobytes())
    model = train({"audio": "tones"}, ["global_avgpool", "dense"])
    assert model.predict(["tones/low/1.wav", "tones/high"]) == ["low", "high"]
    assert model.evaluate("tones")["accuracy"] == 1
    with pytest.raises(cleat.Error, match="recordings are read from files"):
        model.predict(np.zeros((1, 2000)))

    frames = np.ones((2, 5, 40), np.float32)
    frames[1, 3:] = np.nan
    whole, padded = run_onnx(model, input=frames, lengths=np.array([5, 3]))
    np.testing.assert_allclose(padded, whole, atol=1e-4, equal_nan=False)


def test_photographs_are_normalised_as_the_description_says():
    for colour in "red", "blue":
        Path("pets", colour).mkdir(parents=True)
        subprocess.run(["convert", "-size", "9x7", f"xc:{colour}", f"pets/{colour}/1.png"], check=True)
    model = train({"images": "pets", "size": [2, 3], "mean": [0.5, 0.25, 0], "std": 0.5}, ["flatten", "dense"])
    assert model.predict("pets") == ["blue", "red"]
    red = np.broadcast_to(np.float32([1, -0.5, 0])[:, None, None], (1, 3, 2, 3))
    np.testing.assert_allclose(run_onnx(model, input=red), model.outputs("pets/red"), atol=1e-4)
