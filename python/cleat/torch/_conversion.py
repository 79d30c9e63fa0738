"""A module as a cleat model: its layers, its weights both ways, and the check that the two agree."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from cleat._description import Description
from cleat._library import lib
from cleat._messages import Error
from cleat._model import Model
from cleat.torch._listing import list_layers
from cleat.torch._tracer import first_output, trace
from cleat.torch._values import Layer, Value, batch_first

# More than one, so that the batch cannot be squeezed away.
_SAMPLE_SIZE = 3
# Another, to show up code that takes the size for a constant.
_CHECKED_SIZE = 2
_TOLERANCE = 1e-3

# By a module's last layer, the losses that apply it themselves, and how.
_ENDINGS: dict[str, tuple[tuple[str | None, ...], Callable[[Tensor], Tensor]]] = {
    "log_softmax": (("cross_entropy", "ctc", None), lambda logits: logits.log_softmax(-1)),
    "sigmoid": (("binary_cross_entropy",), torch.sigmoid),
}


def to_numpy(tensor: Tensor) -> NDArray[Any]:
    tensor = tensor.detach().cpu()
    return np.asarray((tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy())


@contextmanager
def _undisturbed(module: nn.Module) -> Iterator[None]:
    """Puts back the modes, statistics and random state."""
    if any(map(nn.parameter.is_lazy, [*module.parameters(), *module.buffers()])):
        raise Error(f"{type(module).__name__} has lazy layers; call it once first")
    modes = {part: part.training for part in module.modules()}
    buffers = [(buffer, buffer.clone()) for buffer in module.buffers()]
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        for part, training in modes.items():
            part.training = training
        for buffer, before in buffers:
            buffer.data.copy_(before)


def _sample_for(module: nn.Module, examples: NDArray[Any]) -> Tensor:
    first = examples[np.arange(_SAMPLE_SIZE) % len(examples)]
    if first.dtype.kind not in "biuf":
        raise Error(f"x: it holds {first.dtype}, and real numbers are needed; convert it with astype")
    sample = torch.tensor(first.astype(first.dtype.newbyteorder("=")))
    like = next(module.parameters(), torch.zeros(()))
    return sample.to(like) if sample.is_floating_point() else sample.to(like.device)


def _class_axis(output: Value, targets: NDArray[Any]) -> int:
    """PyTorch's losses take the first axis after the batch, but a module often leaves the classes last."""
    axes = sorted(output.order[1:])
    sizes = tuple(output.shape[axis] for axis in axes)
    if targets.shape[1:] == sizes:  # probabilities
        fit_first, fit_last = (np.allclose(targets[:_SAMPLE_SIZE].sum(axis), 1, atol=1e-3) for axis in (1, -1))
    else:
        fit_first, fit_last = targets.shape[1:] == sizes[1:], targets.shape[1:] == sizes[:-1]
    if fit_first != fit_last:
        return axes[0] if fit_first else axes[-1]
    if fit_first and output.layer.type in ("reshape", "concat"):
        raise Error(f"{output.layer.place}: the classes could be on either of two axes; end with log_softmax(dim)")
    are_images = output.rank == 4 and output.layer.type != "dense"
    return output.order[1] if are_images else output.order[-1]


def _last_to_compute(output: Layer) -> list[Layer]:
    """That layer, after those that only move its values, from the output back."""
    layers = [output]
    while layers[-1].type in ("reshape", "flatten", "columns", "permute", "slice", "frame"):
        layers.append(layers[-1].sources[0])
    return layers


class Conversion:
    """`examples` has them on its first axis, wherever the module takes them."""

    def __init__(self, module: nn.Module, examples: NDArray[Any], batch_axis: int, loss: str | None) -> None:
        if not isinstance(module, nn.Module):
            raise Error(f"module: it must be a torch.nn.Module, not a {type(module).__name__}")
        self._module = module
        self._batch_axis = batch_axis
        self._sample = _sample_for(module, examples)
        with _undisturbed(module):
            if not module.training:
                module.train()
            self.output = trace(module, self._sample.movedim(0, batch_axis), batch_axis)
        *movers, last = _last_to_compute(self.output.layer)
        losses, ending = _ENDINGS.get(last.type, ((), None))
        self._ending = ending if loss in losses else None
        self._classes_are_last = last.type == "log_softmax"
        if self._ending and movers:
            movers[-1].sources = last.sources
        elif self._ending:
            self.output = replace(self.output, layer=last.sources[0])

    def finish(self, class_targets: NDArray[Any] | None = None) -> None:
        """Lists the layers. Given targets for cross_entropy, it moves the classes last."""
        order = list(batch_first(self.output.batch_axis, self.output.rank))
        if self._classes_are_last:
            order.append(order.pop(order.index(self.output.order[-1])))
        elif class_targets is not None and self.output.rank > 2:
            order.append(order.pop(order.index(_class_axis(self.output, class_targets))))
        self.output = self.output.arranged(order)
        self.listing = list_layers(self.output.layer)

    def open_model(self, device: str | int | None) -> Model:
        """With the module's weights."""
        self._description = Description(self.listing.places)
        shape = list(self._sample.shape[1:]) or [1]
        text = self._description.text({"input": {"shape": shape}, "model": self.listing.entries, "loss": "mse"})
        with self._description.explaining():
            model = Model(device, lambda context: lib.cleat_model_create(context.handle, text))
        model._assign({name: to_numpy(tensor) for name, tensor in self.listing.tensors.items()})
        return model

    def check(self, model: Model, length: int | None = None) -> None:
        """With a length, the module gets only so much of each example, and the model all of it."""
        inputs = self._sample[:_CHECKED_SIZE]
        filled = inputs if length is None else inputs.narrow(-1 if inputs.ndim == 4 else 1, 0, length)
        name = type(self._module).__name__
        with _undisturbed(self._module), torch.no_grad():
            self._module.eval()
            try:
                given = first_output(self._module(filled.movedim(0, self._batch_axis).clone()))
            except Exception as cause:
                raise Error(f"{name}: it fails on examples of the shape {list(filled.shape)}: {cause}") from cause
        if given.ndim < self.output.rank and self.output.batch_axis == 0:  # its frames are rows of the batch
            given = given.reshape(_CHECKED_SIZE, -1, *self.output.shape[2:])
        if given.ndim != self.output.rank:
            raise Error(f"{name}: its output {list(given.shape)} does not keep the batch apart")
        expected = given.permute(self.output.order).cpu().double()
        if not expected.isfinite().all():
            raise Error(f"{name}: its own outputs for the first examples are not finite")
        lengths = None if length is None else [length] * _CHECKED_SIZE
        with self._description.explaining():
            got = torch.from_numpy(model.outputs(without_bytes(to_numpy(inputs)), lengths=lengths)).double()
        if self._ending:
            got = self._ending(got)
        tolerance = max(_TOLERANCE, 10 * torch.finfo(given.dtype).eps) * float(expected.abs().max())
        if got.numel() != expected.numel():
            problem = f"have the shape {list(got.shape)}, not {list(expected.shape)}"
        elif (difference := float((got.view(expected.shape) - expected).abs().max())) > tolerance:
            problem = f"differ from the module's by {difference:.3g}"
        else:
            return
        causes = "have a hook, change a view in place, drop out in eval mode, or use the batch's size"
        if length is not None:
            causes = "sum along an example's length, or use it as a number"
        raise Error(f"{name}: the converted model's outputs {problem}. The module may {causes}")

    def put_back(self, model: Model) -> None:
        weights = model.weights()
        with torch.no_grad():
            for name in self.listing.changing:
                tensor = self.listing.tensors[name]
                tensor.copy_(torch.from_numpy(weights[name]).view(tensor.shape))


def without_bytes(inputs: NDArray[Any]) -> NDArray[Any]:
    """cleat would divide them by 255, which is the module's own business."""
    return inputs.astype(np.float32) if inputs.dtype == np.uint8 else inputs
