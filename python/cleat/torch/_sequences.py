"""Recurrent layers and attention."""

from typing import Any

import torch
from torch import Tensor, nn

from cleat.torch._operations import converts, stored
from cleat.torch._values import Refusal, Value, require, require_apart, stacked


def _sequences(x: Value, batch_axis: int) -> Value:
    require(x.rank == 3, "its input must have a batch, frames and features")
    require_apart(x.batch_axis == batch_axis)
    return x.in_own_order()


def _is_zero(state: object) -> bool:
    if isinstance(state, tuple | list):
        return all(map(_is_zero, state))
    return state is None or (
        isinstance(state, Tensor) and not state.any() and not isinstance(state, nn.Parameter) and state.is_leaf
    )


def _tensors_at(module: nn.LSTM, depth: int) -> dict[str, Tensor]:
    """Under the names of a stack's first."""
    tensors = {}
    for direction in ("", "_reverse") if module.bidirectional else ("",):
        zeros = torch.zeros(len(module.weight_ih_l0))
        for kind in ("weight_ih", "weight_hh", "bias_ih", "bias_hh"):
            tensors[f"{kind}_l0{direction}"] = getattr(module, f"{kind}_l{depth}{direction}", zeros)
    return stored(**tensors)


def _last_states(outputs: Value, module: nn.LSTM) -> list[Value]:
    time = outputs.order[1]
    last = outputs.selected(time, -1)
    if not module.bidirectional:
        return [last]
    units = module.hidden_size
    return [last.sliced(1, 0, units), outputs.selected(time, 0).sliced(1, units, 2 * units)]


@converts("LSTM", "GRU")
def _recurrent(result: tuple[Tensor, Any], module: nn.LSTM, input: Value, hx: object = None) -> tuple[Value, object]:
    """A layer for each of the stack, so that any state can be read. The listing joins them again where it can."""
    require(not module.proj_size, "cleat's has no projection")
    require(_is_zero(hx), "its initial state must be zeros")
    type = module.mode.lower()
    x = _sequences(input, 0 if module.batch_first else 1)
    keys = {"units": module.hidden_size, "direction": "both" if module.bidirectional else "forward"}
    states = []
    for depth in range(module.num_layers):
        if depth > 0 and module.dropout and module.training:
            x = x.then("dropout", {"rate": module.dropout})
        x = x.then(type, dict(keys), _tensors_at(module, depth), shape=result[0].shape)
        states += _last_states(x, module)
    h_n = stacked(states, 0)
    return x, h_n if type == "gru" else (h_n, Refusal("cleat does not give its last cell state, c_n"))


def _is_causal(mask: object, frames: int) -> bool:
    if mask is None:
        return False
    require(isinstance(mask, Tensor), "its mask depends on the input")
    assert isinstance(mask, Tensor)
    if not mask.any():
        return False
    later = torch.ones(frames, frames, dtype=torch.bool, device=mask.device).triu(1)
    hidden = mask if mask.dtype == torch.bool else mask <= -1e4
    require((hidden == later).all() and not mask[~hidden].any(), "its mask is not the causal one")
    return True


@converts("multi_head_attention_forward")
def _attention(
    result: object,
    query: Value,
    key: Value,
    value: Value,
    embed_dim_to_check: int,
    num_heads: int,
    in_proj_weight: Tensor | None,
    in_proj_bias: Tensor | None,
    bias_k: Tensor | None,
    bias_v: Tensor | None,
    add_zero_attn: bool,
    dropout_p: float,
    out_proj_weight: Tensor,
    out_proj_bias: Tensor | None,
    training: bool = True,
    key_padding_mask: object = None,
    need_weights: bool = True,
    attn_mask: object = None,
    **_: object,
) -> tuple[Value, Refusal]:
    require(isinstance(query, Value) and query == key == value, "cleat has only self-attention")
    require(
        in_proj_weight is not None and bias_k is None and not add_zero_attn, "cleat's has no kdim, vdim or added keys"
    )
    require(key_padding_mask is None, "cleat takes `lengths` in place of a key_padding_mask")
    keys = {
        "heads": num_heads,
        "causal": _is_causal(attn_mask, query.shape[0]),
        "dropout": dropout_p if training else 0,
        "bias": in_proj_bias is not None,
    }
    tensors = stored(in_proj_weight=in_proj_weight, in_proj_bias=in_proj_bias)
    tensors |= stored(**{"out_proj.weight": out_proj_weight, "out_proj.bias": out_proj_bias})
    return _sequences(query, 1).then("attention", keys, tensors), Refusal("cleat does not give its attention weights")
