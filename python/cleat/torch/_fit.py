"""The two public functions."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

from cleat._description import Description
from cleat._library import PathName, TrainOptions, encode_path
from cleat._messages import Error
from cleat._progress import Display
from cleat._sources import as_array, is_paths
from cleat._training import Training
from cleat.torch._conversion import Conversion, to_numpy, without_bytes
from cleat.torch._values import batch_first

Array = Any
"""A tensor, or anything that NumPy takes for an array."""


def _examples_first(name: str, value: Array, axis: int) -> NDArray[Any]:
    array = to_numpy(value) if isinstance(value, Tensor) else as_array(name, value)
    if not 0 <= axis < array.ndim or array.size == 0:
        raise Error(f"{name}: its shape {array.shape} has no examples on axis {axis}")
    return np.moveaxis(array, axis, 0)


def _middle_length(lengths: Array, inputs: NDArray[Any]) -> int:
    """A wrong one is left for training to report."""
    longest = inputs.shape[-1 if inputs.ndim == 4 else 1]
    return int(np.clip(np.median(as_array("lengths", lengths)), 1, longest))


def convert(
    module: nn.Module, x: Array, *, batch_axis: int = 0, device: str | int | None = None
) -> list[dict[str, Any]]:
    """Gives the `model` list of a model file. A final log_softmax is left to the loss.

    Args:
        module: It takes one tensor, and gives one.
        x: A few examples.
        batch_axis: The axis of `x` that they lie along.
        device: Where the converted model's outputs are checked against the module's.
    """
    conversion = Conversion(module, _examples_first("x", x, batch_axis), batch_axis, None)
    conversion.finish()
    with conversion.open_model(device) as model:
        conversion.check(model)
    return conversion.listing.entries


def fit(
    module: nn.Module,
    x: Array,
    y: Array,
    *,
    loss: str | Mapping[str, Any] = "cross_entropy",
    valid: float | tuple[Array, Array] | None = None,
    batch_axis: int = 0,
    out: PathName | None = None,
    resume: bool = False,
    overwrite: bool = False,
    device: str | int | None = None,
    progress: bool = True,
    **settings: Any,
) -> list[dict[str, Any]]:
    """Trains a module, and leaves the weights and statistics in it. So it does after Ctrl-C, which it then raises.

    Args:
        module: It takes one tensor, and gives one. Its outputs are first checked against the converted model's.
        x: The inputs.
        y: The targets.
        loss: As in a model file.
        valid: A fraction to hold out, or a pair like `x` and `y`.
        batch_axis: The axis of `x` that the examples lie along. If it is not 0, those of `y` lie as the output's do.
        out: A folder for the run's files, which are otherwise not kept.
        resume, overwrite, device, progress: As for `cleat.train`.
        settings: Any other keys of a model file, such as `optimizer`, `epochs` and `batch_size`. `data` adds to the
            arrays, as in `data={"train": {"lengths": lengths}}`.

    Returns:
        The figures of each epoch.
    """
    if "model" in settings:
        raise Error("model: the layers are the module's own")
    if resume and out is None:
        raise Error("resume=True needs the folder of the run, as out=")
    loss_name = loss.get("type") if isinstance(loss, Mapping) else loss
    conversion = Conversion(module, _examples_first("x", x, batch_axis), batch_axis, loss_name)
    data = _Data(conversion, batch_axis, loss_name)
    config = {**settings, "loss": loss, "data": data.section(x, y, valid, settings.get("data") or {})}
    config["model"] = conversion.listing.entries
    places = {**conversion.listing.places, "data.train.inputs": "x", "data.train.targets": "y"}

    with conversion.open_model(device) as model, tempfile.TemporaryDirectory(prefix="cleat-") as scratch:
        conversion.check(model)
        lengths = config["data"]["train"].get("lengths")
        if lengths is not None and not is_paths(lengths):
            conversion.check(model, _middle_length(lengths, config["data"]["train"]["inputs"]))
        start = Path(scratch, "start.safetensors")
        model.save(start)
        folder = Path(scratch, "run") if out is None else Path(out)
        options = TrainOptions(resume=resume, overwrite=overwrite, init=encode_path(start))
        training = Training(Description(places), options, Display(progress))
        try:
            return training.run(config, {}, folder, device).history
        finally:
            if training.has_saved:
                model._load_weights(folder / "checkpoint.safetensors")
                conversion.put_back(model)


class _Data:
    """Lays arrays out as cleat takes them. The training targets also decide where the model puts its classes."""

    def __init__(self, conversion: Conversion, batch_axis: int, loss: str | None) -> None:
        self._conversion = conversion
        self._batch_axis = batch_axis
        self._loss = loss

    def section(self, x: Array, y: Array, valid: object, given: Mapping[str, Any]) -> dict[str, Any]:
        has_classes = self._loss == "cross_entropy"
        self._conversion.finish(self._targets(y) if has_classes else None)
        section = {**given, "train": self._entry({"inputs": x, "targets": y, **given.get("train", {})})}
        valid = given.get("valid") if valid is None else valid
        if isinstance(valid, tuple | list):
            if len(valid) != 2:
                raise Error("valid: it must be a fraction, or a pair of inputs and targets")
            valid = {"inputs": valid[0], "targets": valid[1]}
        section["valid"] = self._entry(valid) if isinstance(valid, Mapping) else valid
        return section

    def _entry(self, given: Mapping[str, Any]) -> dict[str, Any]:
        entry = {key: to_numpy(value) if isinstance(value, Tensor) else value for key, value in given.items()}
        entry["inputs"] = without_bytes(_examples_first("x", entry.get("inputs"), self._batch_axis))
        targets = self._targets(entry.get("targets"))
        output = self._conversion.output
        if self._loss == "cross_entropy" and targets.ndim == output.rank:  # probabilities, which follow the classes
            axes = batch_first(output.batch_axis, output.rank)
            targets = targets.transpose([axes.index(axis) for axis in output.order])
        return {"channels_last": False, **entry, "targets": targets}

    def _targets(self, y: Array) -> NDArray[Any]:
        follows_output = self._batch_axis != 0 and self._loss != "ctc" and np.ndim(y) > 1
        return _examples_first("y", y, self._conversion.output.batch_axis if follows_output else 0)
