"""Dense layers, embeddings and normalization."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from cleat.torch._operations import converts, stored
from cleat.torch._values import Value, require


@converts("linear")
def _linear(result: Tensor, input: Value, weight: Tensor, bias: Tensor | None = None) -> Value:
    tensors = stored(weight=weight, bias=bias)
    require(weight.ndim == 2, "its weight is no matrix")
    keys = {"units": result.shape[-1], "bias": bias is not None}
    return input.with_last(-1).then("dense", keys, tensors, shape=(*input.shape[:-1], len(weight)))


@converts("matmul", "mm")
def _product(result: Tensor, input: Value, other: Tensor) -> Value:
    require(isinstance(other, Tensor) and other.ndim == 2, "cleat multiplies only by a stored matrix, on the right")
    return _linear(result, input, other.t())


@converts("embedding")
def _embedding(
    result: Tensor,
    input: Value,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Value:
    tensors = stored(weight=weight)
    require(max_norm is None and not scale_grad_by_freq, "cleat's has no max_norm or scale_grad_by_freq")
    require(input.layer.type == "input", "its indices must be the model's input, whole")
    require(input.rank > 1, "its input needs an axis besides the batch")
    rows, units = weight.shape
    keys = {"rows": rows, "units": units}
    if padding_idx is not None:
        keys["padding_index"] = padding_idx % rows
    return input.then("embedding", keys, tensors, shape=result.shape, order=(*input.order, input.rank))


def _affine(channels: int, weight: Tensor | None, bias: Tensor | None) -> dict[str, Tensor]:
    """cleat's layer always has both, so one that is absent is a constant."""
    return {"weight": torch.ones(channels), "bias": torch.zeros(channels), **stored(weight=weight, bias=bias)}


@converts("layer_norm")
def _layer_norm(
    result: Tensor,
    input: Value,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Value:
    channels = math.prod(normalized_shape)
    rows = input.reshaped((*input.shape[: -len(normalized_shape)], channels))
    return rows.with_last(-1).then("layernorm", {"eps": eps}, _affine(channels, weight, bias)).reshaped(input.shape)


@converts("group_norm")
def _group_norm(
    result: Tensor,
    input: Value,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Value:
    tensors = _affine(input.shape[1], weight, bias)
    return input.with_channels().then("groupnorm", {"groups": num_groups, "eps": eps}, tensors)


@converts("instance_norm")
def _instance_norm(
    result: Tensor,
    input: Value,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Value:
    require(running_mean is None, "cleat's keeps no running statistics")
    return _group_norm(result, input, input.shape[1], weight, bias, eps)


@converts("batch_norm")
def _batch_norm(
    result: Tensor,
    input: Value,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float | None = 0.1,
    eps: float = 1e-5,
) -> Value:
    require(running_mean is not None, "cleat's needs running statistics")
    keys: dict[str, Any] = {"update": "cumulative"} if momentum is None else {"momentum": momentum}
    keys["eps"] = eps
    if not training:
        keys["stats"] = "given"
    tensors = stored(running_mean=running_mean, running_var=running_var)
    if weight is None and bias is None:
        keys["scale"] = "none"
    else:
        tensors |= _affine(input.shape[1], weight, bias)
    return input.with_channels().then("batchnorm", keys, tensors)


@converts("BatchNorm")
def _batch_norm_module(result: Tensor, module: nn.BatchNorm2d, input: Value) -> Value:
    """Traced into, it would lose its count of batches."""
    statistics = module.running_mean, module.running_var
    y = _batch_norm(
        result, input, *statistics, module.weight, module.bias, module.training, module.momentum, module.eps
    )
    y.layer.tensors["num_batches_tracked"] = module.num_batches_tracked
    return y
