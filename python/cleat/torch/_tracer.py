"""Following a module's forward pass with torch.fx.

Each operation also runs on a sample, so sizes are plain numbers, and code that branches on them is traced too. An
operation that cannot be converted is an error only if the output depends on it.
"""

import inspect
import math
import operator
import pickle
import random
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, fx, nn

from cleat._messages import Error
from cleat.torch import _features, _pointwise, _sequences, _shapes, _windows  # noqa: F401 - they fill the table
from cleat.torch._operations import CONVERTERS
from cleat.torch._values import Layer, Refusal, Value, input_value

_WHOLE_MODULES = {
    nn.LSTM.forward: "LSTM",
    nn.GRU.forward: "GRU",
    nn.RNN.forward: "RNN",
    nn.BatchNorm2d.forward: "BatchNorm",
}
# Their results do not depend on the input's values.
_OF_SHAPES = {"size", "dim", "ndimension", "numel", "nelement", "is_floating_point", "is_contiguous", "is_complex"}
_OF_SHAPES |= {"new_zeros", "new_ones", "new_full", "zeros_like", "ones_like", "full_like"}
_OF_THE_FIRST = {"to", "type_as", "expand_as", "view_as", "reshape_as"}  # which alone gives them values
# What may read a tensor that has been expanded, or whose batch is merged with its frames.
_BROADCASTING = {"add", "sub", "mul", "multiply"}
_BY_ROWS = {"view", "reshape", "unflatten", "contiguous", "linear", "dropout", "relu", "gelu", "tanh", "sigmoid"}
_LIBRARIES = (Path(torch.__file__).parent, Path(__file__).parents[1])


class _Traced(fx.Proxy):
    """A tensor that depends on the input."""

    def __init__(self, tracer: fx.Tracer, sample: Tensor, value: Value | Error) -> None:
        super().__init__(tracer.graph.placeholder("traced"), tracer)
        self.sample = sample
        self.value = value

    def __getattr__(self, name: str) -> Any:
        found = getattr(self.sample, name)
        if isinstance(found, Tensor):
            return self.tracer.record(name, operator.attrgetter(name), (self,), {})
        return super().__getattr__(name) if callable(found) else found

    def __len__(self) -> int:
        return len(self.sample)

    def __iter__(self) -> Iterator["_Traced"]:
        return iter(self.unbind(0))

    def __iadd__(self, other: object) -> Any:
        return self.add_(other)

    def __isub__(self, other: object) -> Any:
        return self.sub_(other)

    def __imul__(self, other: object) -> Any:
        return self.mul_(other)

    def __itruediv__(self, other: object) -> Any:
        return self.div_(other)

    def __bool__(self) -> bool:
        raise Refusal("the code branches on the input's values")


def _replace_traced(nested: Any, replace: Callable[[_Traced], object]) -> Any:
    return fx.node.map_aggregate(nested, lambda item: replace(item) if isinstance(item, _Traced) else item)


def _traced_among(nested: object) -> list[_Traced]:
    found: list[_Traced] = []
    _replace_traced(nested, found.append)
    return found


def _users_line(frames: Sequence[traceback.FrameSummary]) -> traceback.FrameSummary | None:
    own = (frame for frame in reversed(frames) if not any(map(Path(frame.filename).is_relative_to, _LIBRARIES)))
    return next(own, None)


def _random_state() -> bytes:
    return pickle.dumps((random.getstate(), np.random.get_state(), torch.get_rng_state().numpy()))


def _new_layers(values: Iterable[Value]) -> Iterator[Layer]:
    """Each must be given a place before the next is asked for."""
    layers = [value.layer for value in values]
    while layers:
        layer = layers.pop()
        if not layer.place:
            yield layer
            layers += layer.sources


class _Tracer(fx.Tracer):
    def __init__(self, module: nn.Module, sample: Tensor, batch_axis: int) -> None:
        super().__init__()
        self._sample = sample
        self._batch_axis = batch_axis
        self._names = {part: name for name, part in module.named_modules()}
        self._scopes = [module]
        self._random_state = _random_state()

    def getattr(self, attr: str, attr_val: object, parameter_proxy_cache: object) -> object:
        return attr_val

    def call_module(
        self, m: nn.Module, forward: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        self._scopes.append(m if m in self._names else self._scopes[-1])
        name = _WHOLE_MODULES.get(type(m).forward)
        if name and _traced_among((args, kwargs)):
            result = self.record(name, lambda _, *given, **named: forward(*given, **named), (m, *args), kwargs)
        else:
            result = forward(*args, **kwargs)
        self._scopes.pop()  # but not after an exception, whose place this is
        return result

    def create_proxy(
        self, kind: str, target: Any, args: tuple[Any, ...], kwargs: dict[str, Any], *_: object, **__: object
    ) -> Any:
        if kind == "placeholder":
            return _Traced(self, self._sample.clone(), input_value(self._sample.shape, self._batch_axis))
        if kind == "call_method":
            return self.record(target, getattr(Tensor, target), args, kwargs)
        return self.record(target.__name__, target, args, kwargs)

    def record(self, name: str, run: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Runs an operation on the samples, and converts it."""
        name = name.strip("_")
        operands = _traced_among((args, kwargs))
        versions = [operand.sample._version for operand in operands]
        sample_args, sample_kwargs = _replace_traced((args, kwargs), lambda operand: operand.sample)
        self.check_nothing_drawn()
        result = run(*sample_args, **sample_kwargs)
        self._random_state = _random_state()
        if name in _OF_SHAPES or (name in _OF_THE_FIRST and isinstance(args[0], Tensor)):
            return result
        traced = self._wrap(name, result, self._convert(name, result, args, kwargs))
        for operand, version in zip(operands, versions, strict=True):
            if operand.sample is result and result._version != version:
                operand.value = traced.value  # it was done in place
        return traced

    def check_nothing_drawn(self) -> None:
        """Since the last operation. One draw would stand for every step's."""
        if _random_state() != self._random_state:
            raise Refusal("the code draws random numbers, other than in dropout")

    def _convert(self, name: str, result: object, args: tuple[Any, ...], kwargs: dict[str, Any]) -> object:
        for operand in _traced_among((args, kwargs)):
            if isinstance(operand.value, Error):
                return operand.value
            if operand.value.shape == operand.sample.shape:
                continue
            is_merged = (
                math.prod(operand.value.shape) == operand.sample.numel() and operand.value.rank > operand.sample.ndim
            )
            if is_merged and name not in _BY_ROWS:
                return Refusal("its input's batch is merged with another axis")
            if not is_merged and name not in _BROADCASTING:
                return Refusal("only a sum or a product can read an expanded tensor")
        if name not in CONVERTERS:
            return Refusal("cleat has no such layer")
        values, named_values = _replace_traced((args, kwargs), lambda operand: operand.value)
        try:
            bound = inspect.signature(CONVERTERS[name]).bind(result, *values, **named_values)
        except TypeError as mismatch:
            return Refusal(f"cleat does not take these arguments ({mismatch})")
        try:
            return CONVERTERS[name](*bound.args, **bound.kwargs)
        except Refusal as refusal:
            return refusal

    def _wrap(self, name: str, result: Any, converted: Any) -> Any:
        """Pairs each tensor of a result with its value, or with the error that reading it would be."""
        if isinstance(converted, Refusal):
            converted = self.error(traceback.extract_stack(), f"cannot convert {name}", converted)
        if isinstance(result, tuple | list):
            parts = [converted] * len(result) if isinstance(converted, Error) else converted
            return type(result)([self._wrap(name, *pair) for pair in zip(result, parts, strict=True)])
        if isinstance(result, Tensor):
            if isinstance(converted, Value):
                self._mark_new_layers(converted)
            if isinstance(converted, Value) and not torch.is_grad_enabled():
                converted = converted.detached()
                self._mark_new_layers(converted)
            return _Traced(self, result, converted)
        if result is None and name != "setitem":
            return None
        raise converted

    def _mark_new_layers(self, value: Value) -> None:
        place = self._place(traceback.extract_stack())
        for layer in _new_layers([value, *value.parts]):
            layer.scope = self._names[self._scopes[-1]]
            layer.place = place
            layer.stops_gradient |= not torch.is_grad_enabled()

    def _place(self, frames: Sequence[traceback.FrameSummary]) -> str:
        module = self._scopes[-1]
        within = f"{self._names[module]} ({type(module).__name__})" if self._names[module] else type(module).__name__
        line = _users_line(frames)
        return f"{line.filename}:{line.lineno}, in {within}" if line else within

    def error(self, frames: Sequence[traceback.FrameSummary], what: str, cause: Exception) -> Error:
        line = _users_line(frames)
        source = f"\n    {line.line}" if line and line.line else ""
        return Error(f"{self._place(frames)}: {what}: {cause}{source}")


def trace(module: nn.Module, sample: Tensor, batch_axis: int) -> Value:
    """The module's output. Of a tuple, such as a recurrent layer gives, that is the first."""
    tracer = _Tracer(module, sample, batch_axis)
    outputs = []

    def forward(x: _Traced) -> None:
        outputs.append(module(x))
        tracer.check_nothing_drawn()

    try:
        with torch.enable_grad():
            tracer.trace(forward)
    except Error:
        raise
    except Exception as cause:
        raise tracer.error(traceback.extract_tb(cause.__traceback__), "cannot trace the module", cause) from cause
    output = first_output(outputs[0])
    if not isinstance(output, _Traced):
        raise Error(
            f"{type(module).__name__} must give a tensor that depends on its input, not a {type(output).__name__}"
        )
    if isinstance(output.value, Error):
        raise output.value
    return output.value


def first_output(output: Any) -> Any:
    return output[0] if isinstance(output, tuple | list) and output else output
