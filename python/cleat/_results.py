"""The library's answers and figures, as Python's values."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cleat._library import Evaluation, Prediction
from cleat._messages import Error

_COMMONEST_SHOWN = 10


def _text(utf8: bytes) -> str:
    return utf8.decode(errors="replace")


def answer(prediction: Prediction, classes: Sequence[str] | None) -> Any:
    """`classes` are the names of a model of arrays, which may give several for an example."""
    if prediction.is_named and classes is None:
        return _text(prediction.text)
    values = prediction.values[: prediction.count]
    if prediction.confidences or prediction.transcript:
        values = [int(value) if classes is None else classes[int(value)] for value in values]
    is_single = prediction.count == 1 and prediction.output_rank == 1
    return values[0] if is_single else values


def outputs(prediction: Prediction) -> NDArray[np.float32]:
    shape = prediction.output_dims[: prediction.output_rank]
    return np.ctypeslib.as_array(prediction.outputs, shape).copy()


def stack(examples: Sequence[NDArray[np.float32]]) -> NDArray[np.float32]:
    """Pads sequences with zeros to the longest."""
    if len({example.shape[1:] for example in examples}) != 1:
        raise Error("the outputs differ in shape" if examples else "there are no examples")
    longest = max(len(example) for example in examples)
    stacked = np.zeros((len(examples), longest, *examples[0].shape[1:]), np.float32)
    for row, example in zip(stacked, examples, strict=True):
        row[: len(example)] = example
    return stacked


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def figures(result: Evaluation) -> dict[str, Any]:
    """As `cleat eval --json` prints them."""
    found: dict[str, Any] = {"examples": result.examples, "skipped": result.skipped, "loss": _finite(result.loss)}
    found[_text(result.metric_name)] = _finite(result.metric)
    if not math.isnan(result.word_error_rate):
        found["wer"] = result.word_error_rate
    if result.classes:
        found["classes"] = {
            _text(one.name): {"precision": one.precision, "recall": one.recall, "count": one.count}
            for one in result.classes[: result.class_count]
        }
    if result.confusions:
        shown = result.confusion_count if result.classes else min(result.confusion_count, _COMMONEST_SHOWN)
        found["confusions"] = [
            {"count": one.count, "wanted": _text(one.wanted), "got": _text(one.got)}
            for one in result.confusions[:shown]
        ]
    return found
