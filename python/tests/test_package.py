"""Training and predicting from arrays, frames and paths."""

import ctypes
import json
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cleat
from cleat import _library

ROOT = Path(__file__).parents[2]
LABELS = np.arange(90) % 3
BLOBS = (4 * np.eye(4)[LABELS] + np.random.default_rng(0).normal(0, 0.3, (90, 4))).round(1).astype(np.float32)
NAMES = np.array(["oak", "silver birch", 'é"\\\n\u2028'])[LABELS]


def config(inputs=BLOBS, targets=LABELS, **keys):
    return {
        "data": {"train": {"inputs": inputs, "targets": targets}},
        "model": [{"type": "dense", "name": "out"}],
        "loss": "cross_entropy",
        "optimizer": {"lr": 0.2},
        "epochs": 4,
        **keys,
    }


def train(described, **options):
    return cleat.train(described, "run", **{"overwrite": True, "progress": False, **options})


def saved_bytes():
    return Path("run/model.safetensors").read_bytes()


def test_the_structs_are_laid_out_as_in_the_headers():
    names = {"Source": "source", "Progress": "progress", "TrainOptions": "train_options", "Prediction": "prediction"}
    names |= {"PredictOptions": "predict_options", "ClassFigures": "class_figures"}
    names |= {"Confusion": "confusion", "Evaluation": "evaluation"}
    checks = ["#include <cleat/cleat.h>"]
    for python_name, c_name in names.items():
        struct = getattr(_library, python_name)
        for field, kind in struct._fields_:
            checks.append(f'_Static_assert(offsetof(cleat_{c_name}, {field}) == {getattr(struct, field).offset}, "");')
            checks.append(f'_Static_assert(sizeof(cleat_{c_name}){{0}}.{field} == {ctypes.sizeof(kind)}, "");')
    compiler = ["cc", "-fsyntax-only", f"-I{ROOT}/include", "-xc", "-"]
    subprocess.run(compiler, input="\n".join(checks), text=True, check=True)


def test_a_dict_of_arrays_trains_as_the_command_does_on_files(command):
    np.save("x.npy", BLOBS)
    np.save("y.npy", LABELS)
    Path("model.yaml").write_text(json.dumps(config("x.npy", "y.npy")))
    command("train", "model.yaml", "--out", "run")
    expected = saved_bytes()
    for described in (config(), config(Path("x.npy"), ["y.npy"]), "model.yaml"):
        run = train(described)
        assert saved_bytes() == expected
    assert [epoch["epoch"] for epoch in run.history] == [1, 2, 3, 4]
    model = run.model
    train("model.yaml", overrides={"data.train": {"inputs": BLOBS[::-1], "targets": LABELS[::-1]}})
    assert saved_bytes() != expected

    assert model.predict(BLOBS) == model.predict("x.npy") == LABELS.tolist()
    assert type(model.predict(BLOBS)[0]) is int
    weights = model.weights()
    np.testing.assert_allclose(model.outputs(BLOBS), BLOBS @ weights["out.weight"].T + weights["out.bias"], atol=1e-5)

    wrong = np.roll(LABELS, 1)
    wrong[10:] = LABELS[10:]
    np.save("y.npy", wrong)
    model.save("model.safetensors")
    printed = json.loads(command("eval", "model.safetensors", "x.npy", "y.npy", "--json"))
    rounded = json.loads(json.dumps(model.evaluate(BLOBS, wrong)), parse_float=lambda text: float(f"{float(text):.9g}"))
    assert rounded == printed and printed["confusions"]


@pytest.mark.parametrize(
    "stored",
    [
        lambda x: x.astype(np.float64),
        lambda x: x.astype(np.float16),
        lambda x: x.astype(">f4"),
        lambda x: x.astype(np.int8),
        lambda x: x.astype(np.uint64),
        lambda x: x.astype(object),
        np.asfortranarray,
        lambda x: np.repeat(x, 2, axis=1)[:, ::2],
        lambda x: x[::-1].copy()[::-1],
        lambda x: np.frombuffer(b"." + x.tobytes(), x.dtype, offset=1).reshape(x.shape),
        lambda x: x.tolist(),
        pd.DataFrame,
    ],
)
def test_any_dtype_and_stride_gives_the_same_model(stored):
    whole = np.abs(BLOBS).round()
    train(config(whole))
    expected = saved_bytes()
    run = train(config(stored(whole), stored(LABELS[:, None].astype(np.float32))))
    assert saved_bytes() == expected
    assert run.model.predict(stored(whole)) == LABELS.tolist()


@pytest.mark.parametrize("names", [NAMES, NAMES.tolist(), pd.Series(NAMES, dtype="category")])
def test_classes_may_be_strings(names):
    described = config(targets=names)
    described["data"] = {"valid": {"inputs": BLOBS[1::3], "targets": NAMES[1::3]}, **described["data"]}
    run = train(described)
    assert run.history[-1]["valid_accuracy"] == 1
    assert run.model.predict(BLOBS) == NAMES.tolist()
    assert set(run.model.evaluate(BLOBS, names)["classes"]) == set(NAMES)
    with pytest.raises(cleat.Error, match="the class 'elm' is not among"):
        run.model.evaluate(BLOBS[:1], ["elm"])


def test_fine_tuning_follows_classes_by_name():
    train(config(targets=NAMES)).model.save("first.safetensors")
    more = NAMES.astype(object)
    more[0] = "ash"
    run = train(config(targets=more, optimizer={"lr": 1e-9}, epochs=1), init="first.safetensors")
    assert run.model.predict(BLOBS) == NAMES.tolist()


def test_answers_are_values_or_lists_as_the_model_gives():
    values = train(config(targets=BLOBS[:, 0], loss="mse")).model.predict(BLOBS)
    assert type(values[0]) is float
    assert len(train(config(targets=BLOBS[:, :2], loss="mse")).model.predict(BLOBS)[0]) == 2
    two = np.where(LABELS == 0, "yes", "no")
    assert train(config(targets=two, loss="binary_cross_entropy")).model.predict(BLOBS) == two.tolist()

    sequences = config(BLOBS.reshape(30, 3, 4), LABELS.reshape(30, 3), epochs=10)
    sequences["data"]["train"]["lengths"] = np.arange(30) % 3 + 1
    model = train(sequences).model
    assert model.predict(BLOBS[:6].reshape(2, 3, 4), lengths=[1, 3]) == [[0], [0, 1, 2]]
    assert not model.outputs(BLOBS[:6].reshape(2, 3, 4), lengths=[1, 3])[0, 1:].any()


def trees():
    return pd.DataFrame(
        {
            "height, m": BLOBS[:, 0].astype(float).round(1) + 1.001,
            "bark": np.array(['rough, "very"', "smooth;\tgrey"])[(LABELS == 1).astype(int)],
            "plot": pd.Categorical(LABELS * 10),
            "kind": np.array(["oak", "birch", "elm"])[LABELS],
        }
    )


def test_a_frame_is_a_table():
    frame = trees()
    frame.to_csv("trees.csv", index=False)
    run = train(config(data={"train": {"table": "trees.csv", "target": "kind", "categorical": "plot"}}))
    expected = run.model.outputs("trees.csv")
    model = train(config(data={"train": {"table": frame, "target": "kind"}})).model
    np.testing.assert_array_equal(model.outputs(frame), expected)
    features = frame[["plot", "bark", "height, m"]]
    assert model.predict(features) == frame.kind.tolist()
    assert model.evaluate(features, frame.kind) == model.evaluate(frame)
    with pytest.warns(cleat.Notice, match="missing values"):
        assert len(model.predict(pd.DataFrame([[None, None, None], ["", "", ""]], columns=features.columns))) == 2

    bad = features.astype(object)
    bad.iloc[1, 2] = "tall"
    with pytest.raises(cleat.Error, match='the frame:3: the column "height, m" holds numbers'):
        model.predict(bad)
    with pytest.warns(cleat.Notice, match="tall"):
        assert model.predict(bad, strict=False)[:3] == ["oak", None, "elm"]


def test_lines_come_from_paths_or_from_memory(command):
    saved, line = ROOT / "tests/released/format-1.safetensors", ROOT / "tests/released/line.png"
    expected = command("predict", saved, line).rstrip("\n")
    subprocess.run(["convert", line, "-depth", "8", "line.pgm"], check=True)
    _, sizes, _, pixels = Path("line.pgm").read_bytes().split(b"\n", 3)
    grey = np.frombuffer(pixels, np.uint8).reshape(-1, int(sizes.split()[0]))
    with cleat.load(saved) as model:
        assert model.predict([line, line]) == model.predict([grey, grey]) == 2 * model.predict(grey) == 2 * [expected]
        with pytest.raises(cleat.Error, match="line 0: a line must be a grey image"):
            model.predict(np.dstack([grey] * 3))
    with pytest.raises(cleat.Error, match="closed"):
        model.predict(line)


@pytest.mark.parametrize(
    "described, message",
    [
        (config(model=["relu", {"type": "dense", "unts": 3}]), 'model.1.unts: unknown key "unts"'),
        (config(epochs=0), "epochs: epochs must"),
        (config(epochs=print), "epochs: a model file has no value like"),
        (config(targets=LABELS[1:]), "data.train.targets has 89 examples, but data.train.inputs has 90"),
        (config([[1, 2], [3]], [0, 1]), "data.train.inputs: it is no array"),
        (config(BLOBS.astype(complex)), "data.train.inputs: it holds complex128"),
        (config(BLOBS[:0], LABELS[:0]), "it is empty"),
        (config(targets=np.array(["a", None] * 45)), "element 1 is None"),
        (config(targets=NAMES, loss="mse"), "mse has no classes to name"),
        (config(targets=NAMES, model=[{"type": "dense", "units": 4}]), "needs 3 for its 3 classes"),
        (config(data={"train": {"table": BLOBS, "target": "y"}}), "a table is a path or a pandas frame"),
        ("absent.yaml", "absent.yaml"),
        (3, "a path or a dict"),
    ],
)
def test_errors_name_the_cause_and_the_key(described, message):
    with pytest.raises(cleat.Error, match=message):
        train(described)


def test_a_run_does_not_give_a_later_runs_model():
    first = train(config())
    train(config(seed=1))
    with pytest.raises(cleat.Error, match="no longer holds"):
        first.model.predict(BLOBS)


def test_a_model_goes_on_after_an_error_and_serves_several_threads():
    model = train(config()).model
    with pytest.raises(cleat.Error, match="overwrite=True"):
        train(config(), overwrite=False)
    with pytest.raises(cleat.Error, match=r"its examples are \[3\]"):
        model.predict(BLOBS[:, :3])
    answers = []
    threads = [threading.Thread(target=lambda: answers.append(model.predict(BLOBS))) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert answers == 4 * [LABELS.tolist()]


def test_notices_are_warnings_at_the_callers_line_and_progress_is_printed(capsys):
    with pytest.warns(cleat.Notice, match="every target is the same") as heard:
        train(config(targets=np.zeros(90)), progress=True)
    assert heard[0].filename == __file__
    printed = capsys.readouterr().err
    assert "weights on 90 examples" in printed and "epoch 4/4" in printed and "\r" not in printed


def test_a_notebook_gets_a_bar(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    train(config(), progress=True)
    assert "\repoch 1/4" in capsys.readouterr().out


def test_ctrl_c_saves_a_checkpoint_from_which_the_run_resumes(ctrl_c_after_an_epoch):
    with pytest.raises(KeyboardInterrupt):
        train(config(epochs=5000))
    epochs = len(Path("run/metrics.jsonl").read_text().splitlines()) + 2
    train(config(epochs=epochs), overwrite=False, resume=True)
    resumed = saved_bytes()
    train(config(epochs=epochs))
    assert saved_bytes() == resumed


def test_only_numpy_is_imported():
    code = "import sys, cleat; assert not {'torch', 'pandas'} & set(sys.modules); print(cleat.__version__)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.count(".") == 2
