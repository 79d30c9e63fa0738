"""Convolution, pooling and upsampling."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from torch import Tensor

from cleat.torch._operations import CONVERTERS, Converter, converts, stored
from cleat.torch._values import Refusal, Value, require, with_size

Sizes = int | Sequence[int]


def _each(sizes: Sizes, count: int) -> list[int]:
    listed = [sizes] if isinstance(sizes, int) else list(sizes)
    return listed * count if len(listed) == 1 else listed


def _pair(sizes: Sizes, x: Value, neutral: int) -> list[int]:
    """A sequence is taken for an image one pixel high."""
    return _each(sizes, 2) if x.rank == 4 else [neutral, *_each(sizes, 1)]


def _on_images(x: Value, shape: Sequence[int], layer: Callable[[Value, Sequence[int]], Value]) -> Value:
    """`layer` takes images, and the shape of its result."""
    if x.rank == 4:
        return layer(x.with_channels(), shape)
    return layer(x.unsqueezed(2).with_channels(), (*shape[:2], 1, shape[2])).reshaped(shape)


def _check_batched(x: Value, axes: int) -> None:
    require(x.rank == axes + 2, f"its input must have a batch, channels and {axes} more axes")


def _named_padding(name: str, kernel: Sequence[int], dilation: Sequence[int]) -> list[int]:
    reaches = [(taps - 1) * gap if name == "same" else 0 for taps, gap in zip(kernel, dilation, strict=True)]
    require(all(reach % 2 == 0 for reach in reaches), "cleat pads both sides alike")
    return [reach // 2 for reach in reaches]


@converts("conv1d", "conv2d")
def _convolve(
    result: Tensor,
    input: Value,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Value:
    tensors = stored(weight=weight, bias=bias)
    filters, _, *kernel = weight.shape
    axes = len(kernel)
    _check_batched(input, axes)
    if isinstance(padding, str):
        padding = _named_padding(padding, kernel, _each(dilation, axes))
    window = {"kernel": kernel, "stride": stride, "padding": padding, "dilation": dilation}
    keys: dict[str, Any] = {"filters": filters, "groups": groups, "bias": bias is not None}
    keys |= {key: _each(sizes, 2) if axes == 2 else _each(sizes, 1)[0] for key, sizes in window.items()}
    return input.with_channels().then(f"conv{axes}d", keys, tensors, shape=result.shape)


@converts("conv_transpose1d", "conv_transpose2d")
def _convolve_transposed(
    result: Tensor,
    input: Value,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes = 0,
    output_padding: Sizes = 0,
    groups: int = 1,
    dilation: Sizes = 1,
) -> Value:
    tensors = stored(weight=weight, bias=bias)
    _check_batched(input, weight.ndim - 2)
    require(groups == 1, "cleat's has one group")
    # Output padding keeps more at the far end. So as much more is kept at both, and the near end is cut.
    extras = _pair(output_padding, input, 0)
    cuts = [cut - extra for cut, extra in zip(_pair(padding, input, 0), extras, strict=True)]
    require(min(cuts) >= 0, "its output_padding is more than its padding")
    keys = {
        "filters": weight.shape[1],
        "kernel": _pair(weight.shape[2:], input, 1),
        "stride": _pair(stride, input, 1),
        "padding": cuts,
        "dilation": _pair(dilation, input, 1),
        "bias": bias is not None,
    }

    def layer(images: Value, shape: Sequence[int]) -> Value:
        height, width = shape[2] + extras[0], shape[3] + extras[1]
        whole = images.then("conv_transpose2d", keys, tensors, shape=(*shape[:2], height, width))
        return whole.sliced(2, extras[0], height).sliced(3, extras[1], width)

    return _on_images(input, result.shape, layer)


def _pooled(type: str, x: Value, shape: Sequence[int], kernel: Sizes, stride: Sizes | None, padding: Sizes) -> Value:
    keys = {"kernel": _pair(kernel, x, 1), "stride": _pair(stride or kernel, x, 1), "padding": _pair(padding, x, 0)}
    if (
        list(shape[2:]) == [1] * (x.rank - 2)
        and _each(kernel, x.rank - 2) == list(x.shape[2:])
        and not any(keys["padding"])
    ):
        return _reduced(f"global_{type}", x, range(2, x.rank), keeps_axes=True)

    def layer(images: Value, pooled: Sequence[int]) -> Value:
        axes = zip(images.shape[2:], *keys.values(), strict=True)
        whole_windows = [(size + 2 * pad - taps) // step + 1 for size, taps, step, pad in axes]
        require(whole_windows == list(pooled[2:]), "cleat's has no ceil_mode")
        return images.then(type, keys, shape=pooled)

    return _on_images(x, shape, layer)


def _max_pool(axes: int) -> Converter:
    def convert(
        result: Tensor,
        input: Value,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        ceil_mode: bool = False,
        return_indices: bool = False,
    ) -> Value:
        _check_batched(input, axes)
        require(set(_each(dilation, axes)) == {1}, "cleat's has no dilation")
        return _pooled("maxpool", input, result.shape, kernel_size, stride, padding)

    return convert


def _average_pool(axes: int) -> Converter:
    def convert(
        result: Tensor,
        input: Value,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> Value:
        _check_batched(input, axes)
        counts_padding = count_include_pad or not any(_each(padding, axes))
        require(counts_padding and divisor_override is None, "cleat's always divides by the window's size")
        return _pooled("avgpool", input, result.shape, kernel_size, stride, padding)

    return convert


def _whole_ratios(larger: Sequence[int], smaller: Sequence[int]) -> list[int]:
    pairs = list(zip(larger[2:], smaller[2:], strict=True))
    require(all(large % small == 0 for large, small in pairs), "its sizes are not whole multiples of each other")
    return [large // small for large, small in pairs]


def _adaptive_pool(type: str, axes: int) -> Converter:
    def convert(result: Tensor, input: Value, output_size: object, return_indices: bool = False) -> Value:
        _check_batched(input, axes)
        kernel = _whole_ratios(input.shape, result.shape)
        is_global = math.prod(result.shape[2:]) == 1
        return _pooled(type, input, result.shape, kernel, kernel, 0) if is_global or max(kernel) > 1 else input

    return convert


for _axes in (1, 2):
    CONVERTERS[f"max_pool{_axes}d"] = _max_pool(_axes)
    CONVERTERS[f"avg_pool{_axes}d"] = _average_pool(_axes)
    CONVERTERS[f"adaptive_max_pool{_axes}d"] = _adaptive_pool("maxpool", _axes)
    CONVERTERS[f"adaptive_avg_pool{_axes}d"] = _adaptive_pool("avgpool", _axes)


@converts("interpolate")
def _interpolate(
    result: Tensor,
    input: Value,
    size: object = None,
    scale_factor: object = None,
    mode: str = "nearest",
    *_: object,
    **__: object,
) -> Value:
    require(mode in ("nearest", "nearest-exact") and input.rank <= 4, "cleat repeats the nearest pixel or frame")
    keys = {"scale": _pair(_whole_ratios(result.shape, input.shape), input, 1)}
    return _on_images(input, result.shape, lambda images, shape: images.then("upsample", keys, shape=shape))


def _reduced(type: str, x: Value, dims: Sizes, keeps_axes: bool) -> Value:
    reduced = sorted(x.axis(dim) for dim in ([dims] if isinstance(dims, int) else dims))
    kept = [x.batch_axis, *(axis for axis in range(x.rank) if axis != x.batch_axis and axis not in reduced)]
    batch, *sizes = (x.shape[axis] for axis in kept)
    channels = math.prod(sizes)

    planes = x.permuted(kept + reduced)
    if len(sizes) != 1 or len(reduced) > 2:
        planes = planes.reshaped((batch, channels, math.prod(x.shape[axis] for axis in reduced)))
    pooled = planes.with_channels().then(type, shape=(batch, channels), order=(0, 1))
    y = pooled.reshaped((batch, *sizes)).permuted([kept.index(axis) for axis in sorted(kept)])

    shape = x.shape
    for axis in reduced:
        shape = with_size(shape, axis, 1)
    return y.reshaped(shape) if keeps_axes else y


@converts("mean")
def _mean(
    result: Tensor,
    input: Value,
    dim: Sizes | None = None,
    keepdim: bool = False,
    *,
    axis: Sizes | None = None,
    keepdims: bool = False,
) -> Value:
    dims = axis if dim is None else dim
    return _reduced("global_avgpool", input, range(input.rank) if dims is None else dims, keepdim or keepdims)


@converts("sum")
def _sum(
    result: Tensor,
    input: Value,
    dim: Sizes | None = None,
    keepdim: bool = False,
    *,
    axis: Sizes | None = None,
    keepdims: bool = False,
) -> Value:
    mean = _mean(result, input, dim, keepdim, axis=axis, keepdims=keepdims)
    return mean.then("scale", {"factor": math.prod(input.shape) // math.prod(mean.shape)})


@converts("amax")
def _largest(result: Tensor, input: Value, dim: Sizes, keepdim: bool = False) -> Value:
    return _reduced("global_maxpool", input, dim, keepdim)


@converts("max")
def _largest_and_where(result: object, input: Value, dim: int, keepdim: bool = False) -> tuple[Value, Refusal]:
    require(isinstance(dim, int), "cleat takes the largest only along an axis")
    return _reduced("global_maxpool", input, dim, keepdim), Refusal("cleat does not give the indices")
