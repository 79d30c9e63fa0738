"""cleat's layers, and how a PyTorch tensor lies in the result of one.

cleat keeps the batch first and wants the other axes in an order that suits each layer. So a transpose only changes
how a value is read, and a `permute` layer is added when a later layer needs another order.
"""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from torch import Tensor

Shape = tuple[int, ...]

_MOST_JOINED = 8
_serials = itertools.count()


class Refusal(Exception):
    """Why an operation cannot be converted."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Refusal(reason)


def require_apart(condition: object) -> None:
    require(
        condition, "it mixes the examples of a batch; if those are not on the input's first axis, give `batch_axis`"
    )


@dataclass(eq=False)
class Layer:
    """An entry of a model file. The tracer fills in `scope` and `place`."""

    type: str
    example: Shape
    sources: tuple["Layer", ...] = ()
    keys: dict[str, Any] = field(default_factory=dict)
    tensors: dict[str, Tensor] = field(default_factory=dict)  # by their suffixes in cleat
    serial: int = field(default_factory=lambda: next(_serials))
    stops_gradient: bool = False
    scope: str = ""
    place: str = ""


@dataclass(frozen=True)
class Value:
    """A tensor that depends on the input."""

    layer: Layer
    shape: Shape  # in PyTorch
    order: Shape  # PyTorch's axes, as cleat stores them
    parts: tuple["Value", ...] = ()  # if it is these stacked on axis 0

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def batch_axis(self) -> int:
        return self.order[0]

    def axis(self, dim: int) -> int:
        """An axis that an operation runs along."""
        require_apart(dim % self.rank != self.batch_axis)
        return dim % self.rank

    def then(
        self,
        type: str,
        keys: dict[str, Any] | None = None,
        tensors: dict[str, Tensor] | None = None,
        *,
        shape: Sequence[int] | None = None,
        order: Shape | None = None,
        others: Iterable["Value"] = (),
    ) -> "Value":
        """The result of a new layer, by default in this value's shape and order."""
        shape = self.shape if shape is None else tuple(shape)
        order = order or self.order
        sources = (self.layer, *(other.layer for other in others))
        return Value(Layer(type, _example(shape, order), sources, keys or {}, tensors or {}), shape, order)

    def permuted(self, dims: Sequence[int]) -> "Value":
        axes = [dim % self.rank for dim in dims]
        return Value(self.layer, tuple(self.shape[axis] for axis in axes), tuple(map(axes.index, self.order)))

    def arranged(self, order: Sequence[int]) -> "Value":
        """The same tensor, stored in that order."""
        require_apart(order[0] == self.batch_axis)
        if tuple(order) == self.order:
            return self
        return self.then("permute", {"axes": [self.order.index(axis) - 1 for axis in order[1:]]}, order=tuple(order))

    def in_own_order(self) -> "Value":
        return self.arranged(batch_first(self.batch_axis, self.rank))

    def with_last(self, dim: int) -> "Value":
        last = self.axis(dim)
        return self.arranged([*(axis for axis in self.order if axis != last), last])

    def with_channels(self) -> "Value":
        """For PyTorch's [B, C, ...]. cleat has the channels of a sequence last."""
        return self.arranged((0, 2, 1) if self.rank == 3 else range(self.rank))

    def reshaped(self, sizes: Sequence[int]) -> "Value":
        shape = tuple(sizes)
        if shape == self.shape:
            return self
        if self._becomes_columns(shape):
            return self.then("columns", shape=shape, order=(0, 2, 1))
        order = batch_first(self._batch_axis_in(shape), len(shape))
        if self.order != batch_first(self.batch_axis, self.rank) and _without_ones(shape) == _without_ones(self.shape):
            return self._relabelled(shape, self._order_kept_in(shape))
        return self.in_own_order()._relabelled(shape, order)

    def _becomes_columns(self, shape: Shape) -> bool:
        """Unlike `reshape`, that layer keeps the lengths of images."""
        if self.order != (0, 1, 2, 3):
            return False
        batch, channels, height, width = self.shape
        return width > 1 and shape == (batch, channels * height, width)

    def _batch_axis_in(self, shape: Shape) -> int:
        before = math.prod(self.shape[: self.batch_axis])
        batch = self.shape[self.batch_axis]
        found = [axis for axis, size in enumerate(shape) if size == batch and math.prod(shape[:axis]) == before]
        require(found, "it does not leave the batch an axis of its own")
        return found[0]

    def _order_kept_in(self, shape: Shape) -> Shape:
        """For a shape that differs only in its axes of size 1."""
        before = [axis for axis, size in enumerate(self.shape) if size > 1]
        after = [axis for axis, size in enumerate(shape) if size > 1]
        ones = [axis for axis, size in enumerate(shape) if size == 1]
        return (*(after[before.index(axis)] for axis in self.order if axis in before), *ones)

    def _relabelled(self, shape: Shape, order: Shape) -> "Value":
        """The stored elements as they lie."""
        is_undone = self.layer.type == "reshape" and not self.layer.stops_gradient
        source = self.layer.sources[0] if is_undone else self.layer
        example = _example(shape, order)
        if example == source.example:
            return Value(source, shape, order)
        if len(example) == 1:
            return Value(Layer("flatten", example, (source,)), shape, order)
        first = -1 if example[0] == source.example[0] else example[0]  # so that it may be time
        return Value(Layer("reshape", example, (source,), {"shape": [first, *example[1:]]}), shape, order)

    def unsqueezed(self, dim: int) -> "Value":
        axis = dim % (self.rank + 1)
        return self.reshaped((*self.shape[:axis], 1, *self.shape[axis:]))

    def _is_time(self, axis: int) -> bool:
        return self.rank == 3 and self.order[1] == axis

    def detached(self) -> "Value":
        """Its layer is only a mark, which the listing takes out."""
        if self.layer.type == "input" or self.layer.stops_gradient:
            return self
        value = self.then("detach")
        value.layer.stops_gradient = True
        return value

    def sliced(self, dim: int, start: int, stop: int) -> "Value":
        size = self.shape[dim]
        if (start, stop) == (0, size):
            return self
        require(start < stop, "its result is empty")
        axis = self.axis(dim)
        if stop - start == 1 and self._is_time(axis):
            return self.selected(axis, start).unsqueezed(axis)
        keys = {"axis": self.order.index(axis) - 1, "start": start, "stop": 0 if stop == size else stop}
        return self.then("slice", keys, shape=with_size(self.shape, axis, stop - start))

    def selected(self, dim: int, index: int) -> "Value":
        axis = self.axis(dim)
        if axis == 0 and self.parts:
            return self.parts[index]
        shape = self.shape[:axis] + self.shape[axis + 1 :]
        if self._is_time(axis):
            order = (0, 1) if self.batch_axis < self.order[2] else (1, 0)
            return self.then(
                "frame", {"index": -1 if index == self.shape[axis] - 1 else index}, shape=shape, order=order
            )
        start = index % self.shape[axis]
        return self.sliced(axis, start, start + 1).reshaped(shape)


def batch_first(batch_axis: int, rank: int) -> Shape:
    return (batch_axis, *(axis for axis in range(rank) if axis != batch_axis))


def with_size(shape: Shape, axis: int, size: int) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])


def _without_ones(shape: Shape) -> Shape:
    return tuple(size for size in shape if size > 1)


def _example(shape: Shape, order: Shape) -> Shape:
    """A lone number is one feature."""
    return tuple(shape[axis] for axis in order[1:]) or (1,)


def input_value(shape: Sequence[int], batch_axis: int) -> Value:
    order = batch_first(batch_axis, len(shape))
    return Value(Layer("input", _example(tuple(shape), order), place="the input"), tuple(shape), order)


def concatenated(values: Sequence[Value], dim: int) -> Value:
    require(all(isinstance(value, Value) for value in values), "one of its parts does not depend on the input")
    if len(values) > _MOST_JOINED:
        return concatenated([concatenated(values[:_MOST_JOINED], dim), *values[_MOST_JOINED:]], dim)
    first = values[0]
    if len(values) == 1:
        return first
    axis = first.axis(dim)
    rest = [other for other in first.order[1:] if other != axis]
    order = (first.batch_axis, axis, *rest) if first.rank == 4 else (first.batch_axis, *rest, axis)
    first, *others = (value.arranged(order) for value in values)
    size = sum(value.shape[axis] for value in values)
    return first.then("concat", shape=with_size(first.shape, axis, size), others=others)


def stacked(values: Sequence[Value], dim: int) -> Value:
    require(all(isinstance(value, Value) for value in values), "one of its parts does not depend on the input")
    whole = concatenated([value.unsqueezed(dim) for value in values], dim)
    return replace(whole, parts=tuple(values) if dim == 0 else ())
