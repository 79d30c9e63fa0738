"""Activations, dropout and arithmetic."""

from typing import TypeAlias

import torch
from torch import Tensor

from cleat.torch._operations import CONVERTERS, Converter, converts
from cleat.torch._values import Refusal, Value, require

Operand: TypeAlias = Value | Tensor | float


def _activation(type: str) -> Converter:
    def convert(result: Tensor, input: Value, inplace: bool = False) -> Value:
        return input.then(type)

    return convert


for _name in ("relu", "relu6", "sigmoid", "tanh", "silu", "hardswish", "hardsigmoid"):
    CONVERTERS[_name] = _activation(_name)


@converts("gelu")
def _gelu(result: Tensor, input: Value, approximate: str = "none") -> Value:
    require(approximate == "none", "cleat's GELU is the exact one")
    return input.then("gelu")


@converts("glu")
def _glu(result: Tensor, input: Value, dim: int = -1) -> Value:
    half = input.shape[dim] // 2
    return _joined("multiply", result, input.sliced(dim, 0, half), input.sliced(dim, half, 2 * half).then("sigmoid"))


@converts("stochastic_depth")
def _stochastic_depth(result: Tensor, input: Value, p: float, mode: str, training: bool = True) -> Value:
    require(not (p and training), "cleat has no such layer; set its probability to 0")
    return input


@converts("leaky_relu")
def _leaky_relu(result: Tensor, input: Value, negative_slope: float = 0.01, inplace: bool = False) -> Value:
    return input.then("leaky_relu", {"slope": negative_slope})


@converts("clamp", "clip", "clamp_min")
def _clamp(result: Tensor, input: Value, min: float | None = None, max: float | None = None) -> Value:
    require(isinstance(min, int | float) and min == 0 and max in (None, 6), "only relu's and relu6's limits are known")
    return input.then("relu" if max is None else "relu6")


@converts("hardtanh")
def _hardtanh(result: Tensor, input: Value, min_val: float = -1, max_val: float = 1, inplace: bool = False) -> Value:
    return _clamp(result, input, min_val, max_val)


def _softmax(type: str) -> Converter:
    def convert(
        result: Tensor, input: Value, dim: int | None = None, _stacklevel: int = 3, dtype: object = None
    ) -> Value:
        if dim is None:
            dim = 0 if input.rank in (1, 3) else 1  # as PyTorch guesses
        return input.with_last(dim).then(type)

    return convert


CONVERTERS["softmax"] = _softmax("softmax")
CONVERTERS["log_softmax"] = _softmax("log_softmax")  # which is no layer, but can be left to the loss


@converts("dropout")
def _dropout(
    result: Tensor, input: Value, p: float = 0.5, training: bool = True, inplace: bool = False, *, train: bool = True
) -> Value:
    return input.then("dropout", {"rate": p}) if p and training and train else input


@converts("dropout1d", "dropout2d")
def _channel_dropout(
    result: Tensor, input: Value, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Value:
    return input.with_channels().then("dropout", {"rate": p, "channels": True}) if p and training else input


def _joined(type: str, result: Tensor, first: Value, second: Value) -> Value:
    first, second = (value.reshaped((1,) * (result.ndim - value.rank) + value.shape) for value in (first, second))
    shape = tuple(map(max, first.shape, second.shape))
    order = first.order if first.shape == shape else second.order
    return first.arranged(order).then(type, shape=shape, others=[second.arranged(order)])


def _is_number(operand: Operand) -> bool:
    if isinstance(operand, Tensor):
        return operand.numel() == 1 and not operand.requires_grad
    return not isinstance(operand, Value)


def _leaves(tensor: Tensor) -> set[Tensor]:
    found = {tensor} if tensor.is_leaf else set()
    steps = [tensor.grad_fn]
    while steps:
        step = steps.pop()
        if hasattr(step, "variable"):
            found.add(step.variable)
        elif step:
            steps += [earlier for earlier, _ in step.next_functions]
    return found


def _stored_whole(part: Tensor) -> Tensor:
    """The parameter that `part` is the beginning of, by any views or look-ups; or `part`, if it is not trained."""
    if not part.requires_grad:
        return part
    whole, *others = _leaves(part)
    count = part.numel()
    marks = torch.arange(1, count + 1).to(part)
    (moved,) = torch.autograd.grad(part, whole, marks.view(part.shape), retain_graph=True)
    begins_it = torch.equal(moved.flatten()[:count], marks) and torch.equal(whole.flatten()[:count], part.flatten())
    require(begins_it and not others, "its other operand is computed from parameters")
    return whole


def _for_one_example(x: Value, constant: Tensor) -> Tensor:
    """With as many axes as `x`."""
    require(constant.ndim <= x.rank, "its other operand has more axes")
    constant = constant.reshape((1,) * (x.rank - constant.ndim) + constant.shape)
    first = constant.narrow(x.batch_axis, 0, 1)
    require(torch.equal(first.expand_as(constant), constant), "its other operand differs between examples")
    require(
        all(size in (1, own) for size, own in zip(first.shape, x.shape, strict=True)), "its other operand is larger"
    )
    return first


def _with_constant(x: Value, constant: Tensor, role: str) -> Value:
    """Adds it, if `role` is "bias", or multiplies by it, if that is "weight"."""
    constant = _for_one_example(x, constant)
    varying = [axis for axis, size in enumerate(constant.shape) if size > 1]
    if role == "bias" and x.rank == 3 and len(varying) == 2:
        table = _stored_whole(constant.squeeze(x.batch_axis))
        keys = {"kind": "learned", "length": table.numel() // x.shape[varying[1]]}
        return x.in_own_order().then("positions", keys, {"weight": table})
    require(len(varying) == 1, "its other operand is neither a number, a value for each channel, nor positions to add")
    values = _stored_whole(constant)
    require(values.numel() == constant.numel(), "its other operand is only a part of a parameter")
    # With its initial statistics, batch norm is a factor and an offset for each channel.
    tensors = {"weight": torch.ones(values.numel()), "bias": torch.zeros(values.numel()), role: values}
    return x.then("batchnorm", {"stats": "given", "eps": 1e-12, "channel_axis": x.order.index(varying[0])}, tensors)


def _scaled(x: Value, factor: float = 1, offset: float = 0) -> Value:
    return x if (factor, offset) == (1, 0) else x.then("scale", {"factor": factor, "offset": offset})


def _value_first(input: Operand, other: Operand) -> tuple[Value, Operand]:
    if isinstance(input, Value):
        return input, other
    assert isinstance(other, Value)
    return other, input


def _times(operand: Operand, factor: float) -> Operand:
    if isinstance(operand, Value):
        return _scaled(operand, factor)
    return operand if factor == 1 else operand * factor


@converts("add", "radd", "iadd")
def _add(result: Tensor, input: Operand, other: Operand, *, alpha: float = 1) -> Value:
    x, term = _value_first(input, _times(other, alpha))
    if isinstance(term, Value):
        return _joined("add", result, x, term)
    return _scaled(x, offset=float(term)) if _is_number(term) else _with_constant(x, term, "bias")


@converts("sub", "subtract")
def _subtract(result: Tensor, input: Operand, other: Operand, *, alpha: float = 1) -> Value:
    return _add(result, input, other, alpha=-alpha)


@converts("neg", "negative")
def _negate(result: Tensor, input: Value) -> Value:
    return _scaled(input, -1)


@converts("mul", "multiply", "rmul", "imul")
def _multiply(result: Tensor, input: Operand, other: Operand) -> Value:
    x, factor = _value_first(input, other)
    if isinstance(factor, Value):
        return _joined("multiply", result, x, factor)
    return _scaled(x, float(factor)) if _is_number(factor) else _with_constant(x, factor, "weight")


@converts("truediv", "div", "divide", "true_divide")
def _divide(result: Tensor, input: Operand, other: Operand) -> Value:
    if isinstance(other, Value):
        raise Refusal("cleat divides only by constants")
    return _multiply(result, input, 1 / other)
