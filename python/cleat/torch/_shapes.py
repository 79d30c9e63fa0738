"""Operations that rearrange, cut and join tensors."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from cleat.torch._operations import converts
from cleat.torch._values import Value, concatenated, require, stacked


@converts("contiguous", "clone", "to", "type", "type_as", "float", "double", "long", "int", "cpu")
def _cast(result: Tensor, input: Value, *_: object, **__: object) -> Value:
    require(result.is_floating_point() or input.layer.type == "input", "cleat's layers give only floats")
    return input


@converts("expand", "expand_as")
def _expand(result: Tensor, input: Value, *_: object) -> Value:
    """It is left to the sum or product that follows, and the tracer refuses any other reader."""
    return input


@converts("view", "view_as", "reshape", "reshape_as", "flatten", "unflatten", "squeeze", "unsqueeze")
def _reshape(result: Tensor, input: Value, *_: object, **__: object) -> Value:
    """The rows [T B, C] of all the frames stay as they are, for readers that treat each row alone."""
    are_rows = input.rank > 2 and result.shape[1:] == input.shape[-1:] and input.batch_axis < input.rank - 1
    return input if are_rows and len(result) != input.shape[input.batch_axis] else input.reshaped(result.shape)


@converts("detach", "data")
def _detach(result: Tensor, input: Value) -> Value:
    return input.detached()


@converts("pad")
def _pad(result: Tensor, input: Value, pad: Sequence[int], *_: object, **__: object) -> Value:
    require(not any(pad), "cleat pads only within a convolution or a pooling")
    return input


@converts("permute")
def _permute(result: Tensor, input: Value, *axes: Any, dims: Sequence[int] = ()) -> Value:
    return input.permuted(dims or (axes if isinstance(axes[0], int) else axes[0]))


@converts("transpose", "swapaxes", "swapdims", "t", "mT")
def _transpose(result: Tensor, input: Value, dim0: int = -2, dim1: int = -1) -> Value:
    dims = list(range(input.rank))
    dims[dim0], dims[dim1] = dims[dim1], dims[dim0]
    return input.permuted(dims)


@converts("T")
def _reverse_axes(result: Tensor, input: Value) -> Value:
    return input.permuted(range(input.rank)[::-1])


@converts("movedim", "moveaxis")
def _move_axis(result: Tensor, input: Value, source: int, destination: int) -> Value:
    require(isinstance(source, int), "it moves several axes; use permute")
    dims = list(range(input.rank))
    dims.insert(destination % input.rank, dims.pop(source))
    return input.permuted(dims)


@converts("cat", "concat", "concatenate")
def _concatenate(result: Tensor, tensors: Sequence[Value], dim: int = 0, *, axis: int | None = None) -> Value:
    return concatenated(tensors, dim if axis is None else axis)


@converts("stack")
def _stack(result: Tensor, tensors: Sequence[Value], dim: int = 0) -> Value:
    return stacked(tensors, dim)


@converts("select")
def _select(result: Tensor, input: Value, dim: int, index: int) -> Value:
    return input.selected(dim, index)


@converts("narrow")
def _narrow(result: Tensor, input: Value, dim: int, start: int, length: int) -> Value:
    start %= input.shape[dim]
    return input.sliced(dim, start, start + length)


@converts("unbind")
def _unbind(result: Sequence[Tensor], input: Value, dim: int = 0) -> list[Value]:
    return [input.selected(dim, index) for index in range(len(result))]


@converts("chunk", "split")
def _split(
    result: Sequence[Tensor], input: Value, sizes: object = None, dim: int = 0, *, chunks: int = 0
) -> list[Value]:
    parts = []
    start = 0
    for part in result:
        parts.append(input.sliced(dim, start, start + part.shape[dim]))
        start += part.shape[dim]
    return parts


@converts("getitem")
def _index(result: Tensor, input: Value, index: object) -> Value:
    steps = index if isinstance(index, tuple) else (index,)
    are_plain = all(step is None or step is ... or type(step) in (int, slice) for step in steps)
    require(isinstance(input, Value) and are_plain, "only numbers and slices can be its indices")
    skipped = input.rank - sum(isinstance(step, int | slice) for step in steps)
    axis = 0
    for step in steps:
        if isinstance(step, int):
            input = input.selected(axis, step)
        elif isinstance(step, slice):
            start, stop, stride = step.indices(input.shape[axis])
            require(stride == 1, "a slice cannot have a step")
            input = input.sliced(axis, start, stop)
            axis += 1
        elif step is ...:
            axis += skipped
    return input.reshaped(result.shape)
